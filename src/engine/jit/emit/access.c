/* Loads and stores. Where the lanes' offsets are constants and lie close together, a window of memory moves as one
 * vector and is shuffled into place. Inactive lanes are read too, since the check covers them, but never written. */
#include <inttypes.h>

#include "base/cpu.h"
#include "engine/jit/emit/emitter.h"

/* A window may be this many times as large as the data in it, or else this many bytes. */
enum { SPARSEST_WINDOW = 4, SMALL_WINDOW = 128 };
/* As many as a matrix's fragment has lines. More than there are rows are used only in place of a gather. */
enum { MOST_WINDOWS = 8 };
enum { PREFETCH_BYTES = 2048, PREFETCH_BYTES_IN_ROWS = 512, PREFETCH_TURNS = 6 };

struct access {
    struct emitter *emitter;
    ir_value instruction;
    const struct ir_access *memory;
    const struct checked_site *checked;
    const struct shape *shape; /* Of the address. */
    enum ir_type address_type;
    int64_t offset;       /* From the site's lowest. */
    const char *element;  /* In memory. */
    const char *strength; /* Keeps LLVM from merging loads that poll. */
};

struct window {
    unsigned first, count; /* Lanes. */
    unsigned width;        /* Elements. */
    int64_t lowest;
};

static struct window window_at(const struct access *access, unsigned piece, unsigned pieces)
{
    struct window window = {.count = WARP_SIZE / pieces, .first = piece * (WARP_SIZE / pieces)};
    struct spread spread = shape_spread(access->shape, access->address_type, window.first, window.count);
    window.lowest = spread.lowest;
    window.width = (spread.highest - spread.lowest) / access->memory->size + access->memory->count;
    return window;
}

static int64_t place_in(const struct access *access, const struct window *window, unsigned lane)
{
    return (shape_offset(access->shape, access->address_type, lane) - window->lowest) / access->memory->size;
}

static term window_pointer(const struct access *access, const struct window *window)
{
    return emit_pointer(access->emitter, access->checked->rows[window->first / (WARP_SIZE / access->shape->rows)],
                        access->offset + window->lowest);
}

/* How many windows the warp's access takes, with the least memory moved; or 0 if its lanes lie too far apart. */
static unsigned count_windows(const struct access *access)
{
    unsigned best = 0;
    uint64_t least =
        MAXIMUM(SPARSEST_WINDOW * WARP_SIZE * access->memory->count, SMALL_WINDOW / access->memory->size) + 1;
    for (unsigned pieces = access->shape->rows; access->checked->route == ROUTE_ROWS && pieces <= MOST_WINDOWS;
         pieces *= 2) {
        if (pieces > MOST_ROWS && (best || access->memory->space == IR_LOCAL))
            break;
        uint64_t total = 0;
        for (unsigned piece = 0; piece < pieces; piece++)
            total += window_at(access, piece, pieces).width;
        if (total < least) {
            least = total;
            best = pieces;
        }
    }
    return best;
}

/* Between the element in memory and the value's type, which may be wider. */
static term resize(const struct access *access, term value, unsigned count, bool to_memory)
{
    struct emitter *emitter = access->emitter;
    if (access->memory->size >= 4)
        return value;
    const char *narrow = type_name(emitter, access->element, count), *wide = type_name(emitter, "i32", count);
    return to_memory ? emit(emitter, "trunc %s %s to %s", wide, value, narrow)
                     : emit(emitter, "zext %s %s to %s", narrow, value, wide);
}

static void load_scalars(const struct access *access, ir_value result)
{
    struct emitter *emitter = access->emitter;
    unsigned rows = emitter->shapes[result->index].rows;
    term scalars[MOST_ROWS];
    for (unsigned row = 0; row < rows; row++) {
        struct window window = window_at(access, row, rows);
        term pointer =
            emit_pointer(emitter, window_pointer(access, &window), (int64_t)result->constant * access->memory->size);
        scalars[row] = resize(
            access, emit(emitter, "load %s%s, ptr %s, align 1", access->strength, access->element, pointer), 0, false);
    }
    define_rows(emitter, result, scalars);
}

static void load_windows(const struct access *access, unsigned pieces, term *elements)
{
    struct emitter *emitter = access->emitter;
    term parts[IR_MAXIMUM_ELEMENTS][MOST_WINDOWS];
    for (unsigned piece = 0; piece < pieces; piece++) {
        struct window window = window_at(access, piece, pieces);
        term data = emit(emitter, "load %s<%u x %s>, ptr %s, align 1", access->strength, window.width, access->element,
                         window_pointer(access, &window));
        for (unsigned element = 0; element < access->memory->count; element++) {
            int64_t indexes[WARP_SIZE];
            for (unsigned lane = 0; lane < window.count; lane++)
                indexes[lane] = place_in(access, &window, window.first + lane) + element;
            parts[element][piece] =
                emit_shuffle(emitter, access->element, window.width, data, NULL, window.count, indexes);
        }
    }
    for (unsigned element = 0; element < access->memory->count; element++)
        elements[element] = resize(
            access, emit_join(emitter, access->element, WARP_SIZE / pieces, parts[element], pieces), WARP_SIZE, false);
}

/* Which lane each element of the window takes, the last one winning. False if lanes share one. */
static bool assign_lanes(const struct access *access, const struct window *window, int64_t *lanes, int64_t *sources)
{
    bool distinct = true;
    for (unsigned index = 0; index < window->width; index++) {
        lanes[index] = WARP_SIZE; /* Into the second vector of a shuffle, which is all false. */
        sources[index] = -1;
    }
    for (unsigned lane = window->first; lane < window->first + window->count; lane++) {
        for (unsigned element = 0; element < access->memory->count; element++) {
            int64_t index = place_in(access, window, lane) + element;
            distinct &= sources[index] < 0;
            lanes[index] = lane;
            sources[index] = element * WARP_SIZE + lane;
        }
    }
    return distinct;
}

void emit_masked_store(struct emitter *emitter, const char *type, unsigned width, term data, term pointer, term mask,
                       bool is_dense)
{
    bool tests_mask = is_dense && cpu_level() < CPU_AVX512; /* Before that, a masked store can be very slow. */
    uint32_t name = emitter->names++;
    if (tests_mask) {
        emit_line(emitter, "br i1 %1$s, label %%all%2$u, label %%some%2$u\nall%2$u:",
                  emit(emitter, "icmp eq i32 %s, -1", emitter->lanes), name);
        emit_line(emitter, "store %1$s %2$s, ptr %3$s, align 1\nbr label %%stored%4$u\nsome%4$u:", type, data, pointer,
                  name);
    }
    emit_line(emitter, "call void @llvm.masked.store(%s %s, ptr %s, i32 1, <%u x i1> %s)", type, data, pointer, width,
              mask);
    if (tests_mask)
        emit_line(emitter, "br label %%stored%1$u\nstored%1$u:", name);
}

static bool store_windows(const struct access *access, unsigned pieces)
{
    enum { WIDEST = SPARSEST_WINDOW * WARP_SIZE * IR_MAXIMUM_ELEMENTS };
    struct emitter *emitter = access->emitter;
    int64_t lanes[WIDEST], sources[WIDEST];
    bool is_shared = access->memory->space >= IR_SHARED, is_dense = true;
    for (unsigned piece = 0; piece < pieces; piece++) {
        struct window window = window_at(access, piece, pieces);
        if (!assign_lanes(access, &window, lanes, sources) && emitter->masked)
            return false;
        for (unsigned index = 0; index < window.width; index++)
            is_dense &= sources[index] >= 0;
    }
    bool whole = is_dense && !emitter->masked;
    if (!whole && !is_shared && cpu_level() < (access->memory->size < 4 ? CPU_AVX512 : CPU_AVX2))
        return false;

    term elements[IR_MAXIMUM_ELEMENTS];
    for (unsigned element = 0; element < access->memory->count; element++)
        elements[element] =
            resize(access, vector_of(emitter, access->instruction->operands[1 + element], true), WARP_SIZE, true);
    term all = emit_join(emitter, access->element, WARP_SIZE, elements, access->memory->count);
    for (unsigned piece = 0; piece < pieces; piece++) {
        struct window window = window_at(access, piece, pieces);
        assign_lanes(access, &window, lanes, sources);
        const char *type = type_name(emitter, access->element, window.width);
        term pointer = window_pointer(access, &window);
        term data =
            emit_shuffle(emitter, access->element, WARP_SIZE * access->memory->count, all, NULL, window.width, sources);
        term mask = whole
                        ? NULL
                        : emit_shuffle(emitter, "i1", WARP_SIZE, emitter->mask, "zeroinitializer", window.width, lanes);
        if (mask && !is_shared) {
            emit_masked_store(emitter, type, window.width, data, pointer, mask, is_dense);
            continue;
        }
        /* No other worker writes this memory, and some CPUs are slow at masked stores. */
        if (mask)
            data = emit(emitter, "select <%u x i1> %s, %s %s, %s %s", window.width, mask, type, data, type,
                        emit(emitter, "load %s, ptr %s, align 1", type, pointer));
        emit_line(emitter, "store %s %s, ptr %s, align 1", type, data, pointer);
    }
    return true;
}

static void store_last_lane(const struct access *access)
{
    struct emitter *emitter = access->emitter;
    term lane = emit(emitter, "sub i32 31, %s", emit(emitter, "call i32 @llvm.ctlz(i32 %s, i1 true)", emitter->lanes));
    for (unsigned element = 0; element < access->memory->count; element++) {
        ir_value value = access->instruction->operands[1 + element];
        term scalar = shape_is_uniform(shape_of(emitter, value))
                          ? lane_of(emitter, value, 0, true)
                          : emit(emitter, "extractelement %s %s, i32 %s", integer_type(emitter, value->type, WARP_SIZE),
                                 vector_of(emitter, value, true), lane);
        term pointer =
            emit_pointer(emitter, access->checked->rows[0], access->offset + (int64_t)element * access->memory->size);
        emit_line(emitter, "store %s %s, ptr %s, align 1", access->element, resize(access, scalar, 0, true), pointer);
    }
}

/* Outside a loop, the next warps and blocks tend to want what follows. In one, the warp's own next turns may lie far
 * apart, as in a grid-stride loop, where the CPU's prefetchers do not follow. */
static term prefetch_distance(const struct access *access, const struct site *site)
{
    struct emitter *emitter = access->emitter;
    if (emitter->plan->loops[emitter->block->index].latch == NO_BLOCK)
        return arena_format(emitter->arena, "%d",
                            emitter->version->specialization.block[1] > 1 ? PREFETCH_BYTES_IN_ROWS : PREFETCH_BYTES);
    size_t trail = emitter->version->kernel->layout.trails + site->index * sizeof(uint64_t);
    term place = emit(emitter, "ptrtoint ptr %s to i64", access->checked->rows[0]);
    term stride = emit(emitter, "sub i64 %s, %s", place, emit_field(emitter, "i64", "%block", trail));
    emit_set_field(emitter, "i64", "%block", trail, place);
    return emit(emitter, "mul i64 %s, %d", stride, PREFETCH_TURNS);
}

/* A warp's work is too long for the CPU to run ahead to the next access by itself. */
static void prefetch(const struct access *access, const struct site *site)
{
    struct emitter *emitter = access->emitter;
    unsigned pieces = count_windows(access);
    term distance = pieces ? prefetch_distance(access, site) : NULL;
    for (unsigned piece = 0; piece < pieces; piece++) {
        struct window window = window_at(access, piece, pieces);
        term ahead = emit(emitter, "getelementptr i8, ptr %s, i64 %s", window_pointer(access, &window), distance);
        for (int64_t line = 0; line < (int64_t)window.width * access->memory->size; line += CACHE_LINE)
            emit_prefetch(emitter, emit_pointer(emitter, ahead, line));
    }
}

static void emit_load(const struct access *access, const ir_value *results)
{
    struct emitter *emitter = access->emitter;
    term elements[IR_MAXIMUM_ELEMENTS];
    if (emitter->shapes[access->instruction->index].form == FORM_SCALAR) {
        for (; (*results)->operation == IR_RESULT; results++)
            load_scalars(access, *results);
        return;
    }
    unsigned pieces = count_windows(access);
    if (pieces && access->memory->space == IR_LOCAL)
        emit_local_load(emitter, access->instruction, elements);
    else if (pieces)
        load_windows(access, pieces, elements);

    for (; (*results)->operation == IR_RESULT; results++) {
        unsigned element = (*results)->constant;
        define_vector(emitter, *results,
                      pieces ? elements[element] : emit_gather(emitter, access->instruction, element));
    }
}

static void emit_store(const struct access *access)
{
    struct emitter *emitter = access->emitter;
    if (access->checked->route == ROUTE_ROWS && shape_is_uniform(access->shape)) {
        if (access->memory->space == IR_LOCAL)
            emit_local_store(emitter, access->instruction);
        else
            store_last_lane(access);
        return;
    }
    unsigned pieces = count_windows(access);
    if (pieces && store_windows(access, pieces))
        return;
    for (unsigned element = 0; element < access->memory->count; element++)
        emit_scatter(emitter, access->instruction, element);
}

bool emit_access(struct emitter *emitter, const ir_value *at)
{
    ir_value instruction = *at;
    const struct site *site = emitter->plan->site_of[instruction->index];
    struct access access = {
        .emitter = emitter,
        .instruction = instruction,
        .memory = &instruction->access,
        .checked = emit_site_check(emitter, instruction),
        .shape = shape_of(emitter, instruction->operands[0]),
        .address_type = instruction->operands[0]->type,
        .offset = instruction->access.offset - site->lowest,
        .element = arena_format(emitter->arena, "i%d", 8 * instruction->access.size),
        .strength = instruction->access.order == IR_WEAK ? "" : "volatile ",
    };
    if (access.checked->route == ROUTE_INTERPRETER || support_tears(access.memory))
        return false;
    if (access.memory->order >= IR_RELEASE)
        emit_line(emitter, "fence release");
    if (site->first == instruction && access.memory->space <= IR_GLOBAL && !shape_flat_rows(access.shape))
        prefetch(&access, site);
    if (instruction->operation == IR_LOAD)
        emit_load(&access, at + 1);
    else
        emit_store(&access);
    if (access.memory->order == IR_ACQUIRE)
        emit_line(emitter, "fence acquire");
    return true;
}
