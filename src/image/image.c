#include "image/image.h"

#include <elf.h>

#include "base/host_access.h"
#include "image/embedded.h"
#include "image/fat_binary.h"

enum { MAGIC_SIZE = 4, MOST_TARGETS_LISTED = 256 };

struct job {
    struct reader reader;
    struct bytes bytes;
    const struct fat_wrapper *wrapper; /* In place of the bytes, if its headers have been read. */
    uint32_t architecture;
    struct image_choice *choice;
    struct cubin cubin; /* That which the device would take, if it takes one. */
};

enum image_format image_identify(const void *bytes, size_t size)
{
    if (size < MAGIC_SIZE || !host_can_access(bytes, MAGIC_SIZE, false))
        return IMAGE_FORMAT_TEXT;
    /* No magic holds a NUL, so a short text is not read past its end. */
    if (!strncmp(bytes, ELFMAG, MAGIC_SIZE))
        return IMAGE_FORMAT_CUBIN;
    if (!strncmp(bytes, FAT_BINARY_MAGIC, MAGIC_SIZE))
        return IMAGE_FORMAT_FAT_BINARY;
    if (!strncmp(bytes, WRAPPER_MAGIC, MAGIC_SIZE) && size == IMAGE_SIZE_UNKNOWN)
        return IMAGE_FORMAT_WRAPPER;
    return IMAGE_FORMAT_TEXT;
}

static void measure(void *data)
{
    struct job *job = data;
    size_t size = 0;
    switch (image_identify(job->bytes.start, IMAGE_SIZE_UNKNOWN)) {
    case IMAGE_FORMAT_TEXT: size = reader_text(&job->reader, job->bytes).size + 1; break;
    case IMAGE_FORMAT_CUBIN: size = cubin_measure(&job->reader, job->bytes); break;
    case IMAGE_FORMAT_FAT_BINARY: size = fat_binary_read(&job->reader, job->bytes).bytes.size; break;
    case IMAGE_FORMAT_WRAPPER: break;
    }
    job->bytes.size = host_can_access(job->bytes.start, size, false) ? size : 0;
}

size_t image_measure(const void *bytes)
{
    struct arena arena = {0};
    struct text log = {0};
    struct job job = {.reader = {.arena = &arena, .log = &log}, .bytes = {bytes, IMAGE_SIZE_UNKNOWN}};
    bool measured = bytes && arena_try(&arena, measure, &job) == ARENA_DONE;
    arena_release(&arena);
    text_release(&log);
    return measured ? job.bytes.size : 0;
}

bool image_runs_on(struct image_target target, uint32_t architecture)
{
    if (target.kind == IMAGE_LTO || target.architecture > architecture)
        return false;
    if (target.variant == 'a')
        return target.architecture == architecture;
    return (target.kind == IMAGE_PTX && !target.variant) || target.architecture / 10 == architecture / 10;
}

void image_spell_target(struct image_target target, struct text *text)
{
    static const char *const prefixes[] = {[IMAGE_PTX] = "compute", [IMAGE_CUBIN] = "sm", [IMAGE_LTO] = "lto"};
    text_format(text, "%s_%u%.1s", prefixes[target.kind], target.architecture, &target.variant);
}

static bool is_same_target(struct image_target a, struct image_target b)
{
    return a.kind == b.kind && a.architecture == b.architecture && a.variant == b.variant;
}

/* Machine code goes before PTX, then the newest architecture, then the most specific variant. */
static uint64_t preference(struct image_target target)
{
    unsigned specificity = target.variant == 'a' ? 2 : target.variant == 'f';
    return (uint64_t)(target.kind == IMAGE_CUBIN) << 34 | (uint64_t)target.architecture << 2 | specificity;
}

static const struct fat_entry *best_entry(const struct job *job, const struct fat_binary *binary, bool only_ptx)
{
    const struct fat_entry *best = NULL;
    for (uint32_t i = 0; i < binary->entries.count; i++) {
        const struct fat_entry *entry = &binary->entries.items[i];
        if (image_runs_on(entry->target, job->architecture) && (!only_ptx || entry->target.kind == IMAGE_PTX) &&
            (!best || preference(entry->target) > preference(best->target)))
            best = entry;
    }
    return best;
}

static void offer(struct job *job, struct image_target target)
{
    FOR_EACH (known, job->choice->offered)
        if (is_same_target(known, target))
            return;
    if (job->choice->offered.count < MOST_TARGETS_LISTED)
        APPEND(job->reader.arena, job->choice->offered, target);
}

static _Noreturn void refuse(struct job *job, enum image_status status)
{
    struct text *log = job->reader.log;
    text_format(log, "it holds %s", job->choice->offered.count ? "code for " : "no code");
    for (uint32_t i = 0; i < job->choice->offered.count; i++) {
        text_format(log, "%s", !i ? "" : i + 1 < job->choice->offered.count ? ", " : " and ");
        image_spell_target(job->choice->offered.items[i], log);
    }
    reader_fail(&job->reader, status,
                status == IMAGE_NO_PTX ? ", but no PTX for sm_%u" : ", and nothing that sm_%u can run",
                job->architecture);
}

static void add_text(struct job *job, const char *name, struct bytes bytes)
{
    struct bytes text = reader_text(&job->reader, bytes);
    APPEND(job->reader.arena, job->choice->units, (struct image_unit){name, text.start, text.size});
}

static const char *unit_name(struct job *job, const char *source)
{
    return source ? arena_format(job->reader.arena, "PTX of %s", source) : "PTX";
}

static void add_entry(struct job *job, const struct fat_entry *entry)
{
    add_text(job, unit_name(job, entry->source), fat_entry_contents(&job->reader, entry));
}

static const struct fat_entry *oldest_portable_ptx(const struct fat_binary *binary)
{
    const struct fat_entry *oldest = NULL;
    for (uint32_t i = 0; i < binary->entries.count; i++) {
        const struct fat_entry *entry = &binary->entries.items[i];
        if (entry->target.kind == IMAGE_PTX && !entry->target.variant &&
            (!oldest || entry->target.architecture < oldest->target.architecture))
            oldest = entry;
    }
    return oldest;
}

/* The PTX that is closest to what the device would take from this container: that beside its cubin for the same
 * target, or that inside it, or the newest that would run, or the oldest for a later GPU. `cubin` is NULL if it has not
 * been read yet. */
static void add_closest_ptx(struct job *job, const struct fat_binary *binary, const struct cubin *cubin)
{
    const struct fat_entry *taken = best_entry(job, binary, false), *newest = best_entry(job, binary, true);
    if (taken && taken->target.kind == IMAGE_CUBIN) {
        struct image_target twin = {IMAGE_PTX, taken->target.architecture, taken->target.variant};
        FOR_EACH (entry, binary->entries) {
            if (is_same_target(entry.target, twin)) {
                add_entry(job, &entry);
                return;
            }
        }
        uint32_t before = job->choice->units.count;
        struct cubin carrier = cubin ? *cubin : cubin_read(&job->reader, fat_entry_contents(&job->reader, taken));
        embedded_add_units(job->reader.arena, &carrier, unit_name(job, taken->source), job->choice);
        if (job->choice->units.count > before)
            return;
        newest = newest ? newest : oldest_portable_ptx(binary);
    }
    if (newest)
        add_entry(job, newest);
}

static void consider(struct job *job, const struct fat_binary *binary)
{
    FOR_EACH (entry, binary->entries)
        offer(job, entry.target);
    const struct fat_entry *best = best_entry(job, binary, false);
    if (best && !job->choice->taken.architecture)
        job->choice->taken = best->target;
}

/* The device runtime is left out, since its functions are built in. So is an object without PTX: a kernel that needs
 * it then fails by name, and the others run. */
static void choose_from_wrapper(struct job *job, const struct fat_wrapper *wrapper)
{
    consider(job, &wrapper->linked);
    if (job->choice->taken.kind == IMAGE_CUBIN)
        job->cubin =
            cubin_read(&job->reader, fat_entry_contents(&job->reader, best_entry(job, &wrapper->linked, false)));
    FOR_EACH (object, wrapper->objects) {
        consider(job, &object);
        uint32_t before = job->choice->units.count;
        add_closest_ptx(job, &object, NULL);
        const struct image_unit *unit = job->choice->units.count > before ? &job->choice->units.items[before] : NULL;
        if (unit && is_device_runtime((struct bytes){unit->text, unit->length}))
            job->choice->units.count = before;
    }
    if (!job->choice->units.count)
        add_closest_ptx(job, &wrapper->linked, &job->cubin);
}

static void choose_from_cubin(struct job *job)
{
    struct cubin cubin = cubin_read(&job->reader, job->bytes);
    offer(job, cubin.target);
    if (!image_runs_on(cubin.target, job->architecture))
        return;
    job->cubin = cubin;
    job->choice->taken = cubin.target;
    embedded_add_units(job->reader.arena, &cubin, "PTX in the cubin", job->choice);
}

static void choose(void *data)
{
    struct job *job = data;
    struct fat_wrapper wrapper = {0};
    if (!job->bytes.start && !job->wrapper)
        reader_fail(&job->reader, IMAGE_DAMAGED, "it is a null pointer");
    switch (job->choice->format) {
    case IMAGE_FORMAT_TEXT: add_text(job, "PTX", job->bytes); return;
    case IMAGE_FORMAT_CUBIN: choose_from_cubin(job); break;
    case IMAGE_FORMAT_FAT_BINARY:
        wrapper.linked = fat_binary_read(&job->reader, job->bytes);
        choose_from_wrapper(job, &wrapper);
        break;
    case IMAGE_FORMAT_WRAPPER:
        wrapper = job->wrapper ? *job->wrapper : fat_wrapper_read(&job->reader, job->bytes);
        choose_from_wrapper(job, &wrapper);
        break;
    }
    bool has_machine_code = job->cubin.sections.count;
    if (!job->choice->units.count && !(has_machine_code && cubin_is_empty(&job->cubin)))
        refuse(job, has_machine_code ? IMAGE_NO_PTX : IMAGE_NO_MATCH);
    if (has_machine_code)
        job->choice->cubin = arena_copy(job->reader.arena, &job->cubin, sizeof job->cubin);
}

/* Moves what outlives the units out of their arena. */
static void keep(void *data)
{
    struct job *job = data;
    struct image_choice *choice = job->choice;
    if (choice->offered.count)
        choice->offered.items =
            arena_copy(&choice->arena, choice->offered.items, choice->offered.count * sizeof *choice->offered.items);
    cubin_list_kernels(&job->cubin, &choice->arena, &choice->kernels);
}

static enum image_status run_choice(struct job job, struct text *log)
{
    job.reader = (struct reader){.arena = &job.choice->text_arena, .log = log};
    if (reader_try(&job.reader, choose, &job) == IMAGE_OUT_OF_MEMORY)
        return IMAGE_OUT_OF_MEMORY;
    job.reader.arena = &job.choice->arena;
    return reader_try(&job.reader, keep, &job);
}

enum image_status image_choose(const void *bytes, size_t size, uint32_t architecture, struct image_choice *choice,
                               struct text *log)
{
    *choice = (struct image_choice){.format = image_identify(bytes, size)};
    return run_choice((struct job){.bytes = {bytes, size}, .architecture = architecture, .choice = choice}, log);
}

enum image_status image_choose_among(const struct fat_wrapper *wrapper, uint32_t architecture,
                                     struct image_choice *choice, struct text *log)
{
    *choice = (struct image_choice){.format = IMAGE_FORMAT_WRAPPER};
    return run_choice((struct job){.wrapper = wrapper, .architecture = architecture, .choice = choice}, log);
}

const struct image_kernel *image_find_kernel(const struct image_choice *choice, const char *name)
{
    return map_find(&choice->kernels, name, strlen(name));
}

void image_release_units(struct image_choice *choice)
{
    arena_release(&choice->text_arena);
    memset(&choice->units, 0, sizeof choice->units);
    choice->cubin = NULL;
}

void image_release(struct image_choice *choice)
{
    arena_release(&choice->text_arena);
    arena_release(&choice->arena);
    *choice = (struct image_choice){0};
}
