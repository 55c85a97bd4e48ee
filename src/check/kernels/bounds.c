#include "check/kernels/bounds.h"

#include <inttypes.h>

#include "base/host_access.h"

enum { NEAR_BYTES = 4096, FAR_BYTES = 1 << 30, NULL_BYTES = 1 << 20, MOST_LOCAL_BYTES = 512 << 10 };

struct attempt {
    struct watched_launch *launch;
    struct site site;
    uint64_t address, size;
    bool write;
};

/* Starts the sentence, unless the finding is only to be counted. */
static bool is_new(const struct attempt *attempt, enum finding_kind kind, const struct memory_object *object,
                   struct text *sentence)
{
    attempt->launch->has_bad_address = true;
    if (!attempt->launch->kernel->is_chosen ||
        finding_repeats(kind, attempt->site.place, object ? object->allocated_at : NULL, 1))
        return false;
    describe_access(attempt->write, attempt->size, sentence);
    return true;
}

static void report(const struct attempt *attempt, enum finding_kind kind, const struct memory_object *object,
                   struct text *sentence, const char *advice)
{
    struct finding finding = {kind, .advice = advice, attempt->site, .other = object ? object->allocated_at : NULL};
    if (object)
        object_relate(object, &finding);
    launch_report(attempt->launch, &finding, sentence);
}

static void report_overrun(const struct attempt *attempt, const struct target *target)
{
    struct text sentence = {0};
    if (!is_new(attempt, FINDING_OUT_OF_BOUNDS, target->object, &sentence))
        return;
    int64_t offset = (int64_t)(attempt->address - target->start);
    offset = target->object ? offset : (int32_t)offset;
    text_format(&sentence, "at ");
    target_describe(target, attempt->address, &sentence);
    if (offset < 0)
        text_format(&sentence, ", before its start");
    else
        text_format(&sentence, ", %" PRIu64 " past its end", offset + attempt->size - target->size);
    report(attempt, FINDING_OUT_OF_BOUNDS, target->object, &sentence,
           target->array && target->array->is_dynamic
               ? "check the index, and the launch's third argument, which counts bytes"
               : "compare the index with the count of elements first; a grid often has more threads than that");
}

static void report_freed(const struct attempt *attempt, struct memory_object *object)
{
    struct text sentence = {0};
    if (!is_new(attempt, FINDING_USE_AFTER_FREE, object, &sentence))
        return;
    struct target target = target_of_object(object);
    text_format(&sentence, "at ");
    target_describe(&target, attempt->address, &sentence);
    text_format(&sentence, " that was freed");
    report(
        attempt, FINDING_USE_AFTER_FREE, object, &sentence,
        "free it after its last use, in the same stream or behind an event; a graph keeps the addresses it was given");
}

static void report_address(const struct attempt *attempt, enum finding_kind kind, const char *what, const char *advice)
{
    struct text sentence = {0};
    if (!is_new(attempt, kind, NULL, &sentence))
        return;
    text_format(&sentence, "%s", what);
    report(attempt, kind, NULL, &sentence, advice);
}

/* The address is in no object. `root` is the one that its pointer came from, or NULL. */
static void report_stray(const struct attempt *attempt, struct memory_object *root)
{
    struct memory_object *near = object_near(attempt->address, NEAR_BYTES);
    near = near && near->kind != MEMORY_REGISTERED ? near : root;
    if (!near && host_can_access((const void *)attempt->address, 1, false)) {
        report_address(attempt, FINDING_HOST_POINTER_ON_DEVICE, "of the host's ordinary memory",
                       "copy the data to memory from cudaMalloc, or use cudaMallocManaged; check pointers inside "
                       "structures too");
        return;
    }
    near = near ? near : object_near(attempt->address, FAR_BYTES);
    if (near) {
        struct target target = target_of_object(near);
        report_overrun(attempt, &target);
    } else if (attempt->address < NULL_BYTES) {
        report_address(attempt, FINDING_OUT_OF_BOUNDS, "through a null pointer",
                       "check that the allocation succeeded, and that the pointer reaches the kernel");
    } else {
        report_address(attempt, FINDING_OUT_OF_BOUNDS, "outside every allocation", "check the pointer and the index");
    }
}

static struct attempt attempt_of(const struct warp_access *access, unsigned lane)
{
    return (struct attempt){access->block->launch, site_of_lane(access, lane), address_of(access, lane), access->size,
                            touch_writes(access->touch)};
}

/* Neighbours of these kinds may well be one buffer. */
static bool has_own_bounds(const struct memory_object *object)
{
    return object->kind != MEMORY_MAPPED && object->kind != MEMORY_REGISTERED;
}

/* Only a pointer to the start of an object is bound to it. Any other may have been shifted there from elsewhere. */
static struct memory_object *find_object(const struct warp_access *access, unsigned lane)
{
    uint64_t address = address_of(access, lane), origin = access->origins[lane];
    struct memory_object *object = object_at(address), *root = origin ? object_at(origin) : NULL;
    root = root && root->kind != MEMORY_INTERNAL ? root : NULL;
    if (root && root->range.start == origin && has_own_bounds(root) && !(object && range_end(&object->range) == origin))
        object = root;
    if (root && object && object->kind == MEMORY_INTERNAL)
        object = NULL;
    if (object && !object->is_freed && range_holds(&object->range, address, access->size))
        return object;

    struct attempt attempt = attempt_of(access, lane);
    if (!object) {
        report_stray(&attempt, root);
    } else if (object->is_freed) {
        report_freed(&attempt, object);
    } else if (has_own_bounds(object)) {
        struct target target = target_of_object(object);
        report_overrun(&attempt, &target);
    }
    return NULL;
}

static bool find_global(const struct warp_access *access, unsigned lane, struct target *target)
{
    struct cached_object *cached = &access->block->objects[access->site->number % CACHED_OBJECTS];
    struct memory_object *object = cached->object;
    uint64_t origin = access->origins[lane];
    if (!object || object->is_freed || !range_holds(&object->range, address_of(access, lane), access->size) ||
        (origin != cached->origin && !range_holds(&object->range, origin, 1))) {
        if (!(object = find_object(access, lane)))
            return false;
        if (object->kind != MEMORY_INTERNAL)
            *cached = (struct cached_object){object, origin};
    }
    *target = target_of_object(object);
    return true;
}

static const struct array *array_of(const struct checked_kernel *kernel, uint64_t origin, enum ir_space space)
{
    uint64_t number = (origin ^ ARRAY_TAG) >> ARRAY_NUMBER_SHIFT;
    bool is_intact =
        number < kernel->arrays.count && (origin ^ origin >> ARRAY_START_BITS) % (1 << ARRAY_START_BITS) == 0;
    const struct array *array = is_intact ? &kernel->arrays.items[number] : NULL;
    return array && (array->space == IR_LOCAL) == (space == IR_LOCAL) ? array : NULL;
}

bool bounds_find(const struct warp_access *access, unsigned lane, struct target *target)
{
    const struct watched_launch *launch = access->block->launch;
    uint64_t address = address_of(access, lane);
    enum ir_space space = ir_window_of(address);
    if (space == IR_GLOBAL || space == IR_PARAMETERS)
        return space == IR_GLOBAL && find_global(access, lane, target);

    const struct array *array = array_of(launch->kernel, access->origins[lane], space);
    uint64_t start = array ? access->origins[lane] % (1 << ARRAY_START_BITS) : 0;
    uint64_t room = space == IR_LOCAL ? MOST_LOCAL_BYTES : launch->shared_size;
    room -= MINIMUM(start, room);
    if (space == IR_LOCAL)
        start += IR_LOCAL_WINDOW;
    else
        start += block_owning(access->block, address) ? address - shared_offset(address) : IR_SHARED_WINDOW;
    *target =
        (struct target){space, start, array && !array->is_dynamic ? MINIMUM(array->size, room) : room, NULL, array};
    if (address - start < target->size && access->size <= target->size - (address - start))
        return true;
    struct attempt attempt = attempt_of(access, lane);
    if (array || space != IR_LOCAL)
        report_overrun(&attempt, target);
    return false;
}

void bounds_explain(struct watched_launch *launch, struct site site, const struct fault *fault)
{
    struct attempt attempt = {launch, site, fault->address, fault->size, fault->write};
    enum ir_space space = fault->space == IR_GENERIC ? ir_window_of(fault->address) : fault->space;
    struct memory_object *object = space < IR_SHARED ? object_at(fault->address) : NULL;
    if (space >= IR_SHARED)
        report_address(&attempt, FINDING_OUT_OF_BOUNDS,
                       space == IR_LOCAL        ? "outside the thread's local memory"
                       : space == IR_PARAMETERS ? "outside the kernel's parameters"
                                                : "outside the shared memory of the block and its cluster",
                       "check the index");
    else if (!object)
        report_stray(&attempt, NULL);
    else if (object->is_freed)
        report_freed(&attempt, object);
    else
        report_address(&attempt, FINDING_OUT_OF_BOUNDS, "of memory that this device has no such access to",
                       "enable peer access, or give the device access to the mapping or the pool");
}
