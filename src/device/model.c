#include "device/model.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/conventions.h"
#include "base/settings.h"
#include "base/user_file.h"

enum { LARGEST_FILE = 64 << 10, LONGEST_LINE = 1024 };

static const struct built_in {
    const char *name, *text;
} built_ins[] = {
#include "built_in_models.inc"
};

static const char *const attribute_names[ATTRIBUTE_COUNT] = {
#define ATTRIBUTE(name) [ATTRIBUTE_##name] = #name,
#include "device/attributes.def"
#undef ATTRIBUTE
};

static const char *const timing_names[TIMING_COUNT] = {
#define TIMING(name) #name,
#include "device/timing.def"
#undef TIMING
};

/* What the engine and the occupancy rules can work with. Other attributes are only reported or compared. */
static const struct bound {
    enum attribute attribute;
    int least, most;
} bounds[] = {
    {ATTRIBUTE_WARP_SIZE, 32, 32},
    {ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 5, 12},
    {ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0, 9},
    {ATTRIBUTE_MULTIPROCESSOR_COUNT, 1, MAXIMUM_MULTIPROCESSORS},
    {ATTRIBUTE_CLOCK_RATE, 1000, INT_MAX},
    {ATTRIBUTE_MAX_THREADS_PER_BLOCK, 32, 1024},
    {ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 32, 4096},
    {ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 1, 128},
    {ATTRIBUTE_MAX_GRID_DIM_Y, 1, 65535},
    {ATTRIBUTE_MAX_GRID_DIM_Z, 1, 65535},
    {ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 1024, 1 << 20},
    {ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 1024, 1 << 20},
    {ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 0, 1 << 20},
    {ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 0, 1 << 20},
    {ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 0, 1 << 20},
    {ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 0, 1 << 16},
    {ATTRIBUTE_TEXTURE_ALIGNMENT, 1, 512},
    {ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, 1, 512},
    {ATTRIBUTE_SURFACE_ALIGNMENT, 1, 512},
    {ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 0, 0},
    {ATTRIBUTE_UNIFIED_ADDRESSING, 1, 1},
    {ATTRIBUTE_NUMA_ID, -1, INT_MAX},
    {ATTRIBUTE_HOST_NUMA_ID, -1, INT_MAX},
};

struct reader {
    const char *source;
    unsigned line;
    bool has_base; /* Every attribute has a value. */
    struct model *model;
    struct text *error;
};

static bool read_text(struct reader *reader, const char *text);

const char *model_name(size_t index)
{
    return index < COUNT_OF(built_ins) ? built_ins[index].name : NULL;
}

static const struct built_in *find_built_in(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(built_ins); i++)
        if (!strcasecmp(name, built_ins[i].name))
            return &built_ins[i];
    return NULL;
}

static void list_built_ins(struct text *text)
{
    for (size_t i = 0; i < COUNT_OF(built_ins); i++)
        text_format(text, "%s%s", i ? ", " : "", built_ins[i].name);
}

PRINTF_LIKE(2, 3) static bool refuse(const struct reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_format(reader->error, "%s:%u: ", reader->source, MAXIMUM(reader->line, 1));
    text_format_list(reader->error, format, arguments);
    va_end(arguments);
    return false;
}

static bool read_number(const struct reader *reader, const char *key, const char *value, int64_t least, int64_t most,
                        int64_t *number)
{
    static const char suffixes[] = "KMGT";
    char *end;
    errno = 0;
    *number = strtoll(value, &end, strncasecmp(value, "0x", 2) ? 10 : 16);
    const char *suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;
    if (end == value || end[suffix != NULL])
        return refuse(reader, "%s needs a whole number, which may end in K, M, G or T, and not '%s'", key, value);
    int64_t scale = suffix ? INT64_C(1) << 10 * (suffix - suffixes + 1) : 1;
    if (errno || __builtin_mul_overflow(*number, scale, number) || *number < least || *number > most)
        return refuse(reader, "%s must be from %lld to %lld, and not %s", key, (long long)least, (long long)most,
                      value);
    return true;
}

static bool read_timing(const struct reader *reader, enum timing timing, const char *value, const char *key)
{
    bool may_be_zero =
        timing == TIMING_L1_HOLDS_SHARED || timing == TIMING_LAUNCH_DRAM_BYTES || timing == TIMING_LAUNCH_L2_SECTORS;
    int64_t number;
    if (!read_number(reader, key, value, !may_be_zero, INT_MAX, &number))
        return false;
    reader->model->timing[timing] = (int)number;
    return true;
}

static bool read_attribute(const struct reader *reader, const char *key, const char *value)
{
    for (enum timing timing = 0; timing < TIMING_COUNT; timing++)
        if (!strcasecmp(key, timing_names[timing]))
            return read_timing(reader, timing, value, key);
    struct bound bound = {ATTRIBUTE_NONE + 1, 0, INT_MAX};
    while (bound.attribute < ATTRIBUTE_COUNT && strcasecmp(key, attribute_names[bound.attribute]) != 0)
        bound.attribute++;
    if (bound.attribute == ATTRIBUTE_COUNT)
        return refuse(reader,
                      "unknown key '%s'; use name, memory, peer_access, a timing figure, or the name of a "
                      "CU_DEVICE_ATTRIBUTE_ without that prefix",
                      key);
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        if (bounds[i].attribute == bound.attribute)
            bound = bounds[i];
    int64_t number;
    if (!read_number(reader, key, value, bound.least, bound.most, &number))
        return false;
    reader->model->attributes[bound.attribute] = (int)number;
    return true;
}

static bool read_built_in(const struct built_in *built_in, struct model *model, struct text *error)
{
    return read_text(&(struct reader){built_in->name, .has_base = true, model, error}, built_in->text);
}

static bool read_base(struct reader *reader, const char *name)
{
    const struct built_in *base = find_built_in(name);
    if (!base) {
        refuse(reader, "no model is named '%s'; choose one of ", name);
        list_built_ins(reader->error);
        return false;
    }
    reader->has_base = read_built_in(base, reader->model, reader->error);
    reader->model->recorded = reader->model->calibrated = false;
    return reader->has_base;
}

static bool read_setting(struct reader *reader, const char *key, const char *value)
{
    struct model *model = reader->model;
    int64_t number = 0;
    bool valid;
    if (!strcasecmp(key, "like"))
        return *model->name ? refuse(reader, "'like' must be the first setting") : read_base(reader, value);
    if (!reader->has_base)
        return refuse(reader, "begin with the model to start from, such as 'like = a100'");
    if (!strcasecmp(key, "name")) {
        valid = (*value && snprintf(model->name, sizeof model->name, "%s", value) < (int)sizeof model->name) ||
                refuse(reader, "a name has from 1 to %zu bytes", sizeof model->name - 1);
    } else if (!strcasecmp(key, "memory")) {
        valid = read_number(reader, key, value, INT64_C(1) << 21, MAXIMUM_MEMORY, &number);
        model->memory = number;
    } else if (!strcasecmp(key, "recorded")) {
        valid = read_number(reader, key, value, 0, 1, &number);
        model->recorded = number;
    } else if (!strcasecmp(key, "calibrated")) {
        valid = read_number(reader, key, value, 0, 1, &number);
        model->calibrated = number;
    } else if (!strcasecmp(key, "peer_access")) {
        valid = read_number(reader, key, value, 0, 1, &number);
        model->peer_access = number;
    } else {
        valid = read_attribute(reader, key, value);
    }
    return valid;
}

static bool read_text(struct reader *reader, const char *text)
{
    while (*text) {
        reader->line++;
        char line[LONGEST_LINE];
        size_t length = strcspn(text, "#\r\n");
        if (length >= sizeof line)
            return refuse(reader, "the line is longer than %d bytes", LONGEST_LINE - 1);
        *(char *)mempcpy(line, text, length) = '\0';
        text += strcspn(text, "\r\n");
        text += *text == '\r';
        text += *text == '\n';

        char *value = line, *key = trim_blanks(strsep(&value, "="));
        if (!value && *key)
            return refuse(reader, "expected 'key = value', and not '%s'", key);
        if (value && !read_setting(reader, key, trim_blanks(value)))
            return false;
    }
    return reader->has_base || refuse(reader, "the file holds no setting; begin with a line such as 'like = a100'");
}

static bool read_file(const char *path, struct text *text, struct model *model, struct text *error)
{
    enum user_file_outcome outcome = user_file_read(path, LARGEST_FILE, text);
    if (outcome == USER_FILE_READ)
        return read_text(&(struct reader){path, .model = model, error}, skip_byte_order_mark(text->characters));
    if (outcome == USER_FILE_UNREADABLE) {
        text_format(error, "'%s' is neither a GPU model nor a readable device file (%m); the models are ", path);
        list_built_ins(error);
    } else {
        text_format(error, "%s: a device file is UTF-8 text of at most %d KiB; this one is %s", path,
                    LARGEST_FILE >> 10, outcome == USER_FILE_TOO_LARGE ? "larger" : "binary or UTF-16");
    }
    return false;
}

bool model_load(const char *name_or_path, struct model *model, struct text *error)
{
    USE_PLAIN_CONVENTIONS;
    *model = (struct model){0};
    const struct built_in *built_in = find_built_in(name_or_path);
    if (built_in)
        return read_built_in(built_in, model, error);
    struct text text = {0};
    bool loaded = read_file(name_or_path, &text, model, error);
    text_release(&text);
    return loaded;
}

int model_card_attribute(const struct model *model, unsigned card, enum attribute attribute)
{
    unsigned value = model->attributes[attribute];
    return (int)(attribute == ATTRIBUTE_PCI_BUS_ID ? (value + card) % 256 : value);
}

void model_card_uuid(const struct model *model, unsigned card, uint8_t uuid[16])
{
    XXH128_canonical_t digest;
    XXH128_canonicalFromHash(&digest, XXH3_128bits_withSeed(model->name, strlen(model->name), card));
    memcpy(uuid, digest.digest, sizeof digest.digest);
}

void model_card_uuid_text(const struct model *model, unsigned card, char text[UUID_TEXT_SIZE])
{
    uint8_t uuid[16];
    model_card_uuid(model, card, uuid);
    text = stpcpy(text, "GPU");
    for (size_t i = 0; i < sizeof uuid; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        text += snprintf(text, sizeof "-00", "%s%02x", starts_group ? "-" : "", uuid[i]);
    }
}
