/* The linker. It gathers PTX, and what it hands out as a cubin is that PTX (struct linked_header). */
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "driver/library.h"
#include "driver/memory.h"
#include "image/binary.h"
#include "image/fat_binary.h"

struct linker {
    struct object object;
    struct jit_options options;
    struct text image;
    struct arena arena;
    LIST(struct ptx_source) units;
    struct map names; /* That any input defined as visible, even one that failed. */
    bool names_clash; /* In the input at hand. Only then is it linked with the others at once, to find the fault. */
};

struct input {
    CUjitInputType type;
    const char *name;
    struct text *log;
};

static void destroy_linker(void *object)
{
    struct linker *linker = object;
    text_release(&linker->image);
    arena_release(&linker->arena);
}

static const struct object_class linker_class = {sizeof(struct linker), .destroy = destroy_linker};

CUresult driver_cuLinkCreate_v2(unsigned count, CUjit_option *options, void **values, CUlinkState *handle)
{
    struct jit_options given;
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(jit_options_read(count, options, values, &given));
    struct linker *linker = object_create(&linker_class, NULL);
    if (!linker)
        return CUDA_ERROR_OUT_OF_MEMORY;
    linker->options = given;
    return GIVE(handle, linker->object.handle);
}

CUresult driver_cuLinkDestroy(CUlinkState handle)
{
    return object_close_handle(&linker_class, handle);
}

/* Names may stay unresolved until the link is `complete`. */
static CUresult try_link(const struct linker *linker, bool complete, struct text *log)
{
    struct ptx_module *ptx;
    struct text own_log = {0};
    enum ptx_status status = ptx_load(linker->units.items, linker->units.count, !complete, &ptx, &own_log);
    bool is_link_error = status == PTX_DUPLICATE || status == PTX_UNRESOLVED;
    CUresult result = CUDA_SUCCESS;
    if (status == PTX_OK) {
        ptx_release(ptx);
    } else if (complete || status != PTX_UNRESOLVED) {
        text_append(log, text_string(&own_log), own_log.length);
        result = explain_ptx(status, log);
    }
    text_release(&own_log);
    return result && is_link_error ? CUDA_ERROR_INVALID_SOURCE : result;
}

struct addition {
    struct linker *linker;
    struct ptx_source unit;
    const struct ptx_module *ptx;
};

static void append_unit(void *data)
{
    struct addition *job = data;
    struct arena *arena = &job->linker->arena;
    struct ptx_source unit = {arena_string(arena, job->unit.name, strlen(job->unit.name)),
                              arena_string(arena, job->unit.text, job->unit.length), job->unit.length, true};
    APPEND(arena, job->linker->units, unit);
    FOR_EACH (symbol, job->ptx->symbols)
        if (symbol->is_visible) {
            void **place = map_place(arena, &job->linker->names, symbol->name, strlen(symbol->name));
            job->linker->names_clash |= *place != NULL;
            *place = job->linker;
        }
}

/* The device runtime is left out, since its functions are built in. */
static CUresult add_units(struct linker *linker, const struct image_choice *choice, const char *name, struct text *log)
{
    FOR_EACH (unit, choice->units) {
        if (is_device_runtime((struct bytes){unit.text, unit.length}))
            continue;
        struct ptx_source source = {name, unit.text, strnlen(unit.text, unit.length), false};
        struct ptx_module *ptx;
        TRY(explain_ptx(ptx_check(&source, &ptx, log), log));
        CUresult status = check_target(name, ptx->target, log);
        if (!status && arena_try(&linker->arena, append_unit, &(struct addition){linker, source, ptx}) != ARENA_DONE)
            status = CUDA_ERROR_OUT_OF_MEMORY;
        ptx_release(ptx);
        TRY(status);
    }
    return CUDA_SUCCESS;
}

static CUresult add_image(struct linker *linker, const struct input *input, const void *bytes, size_t size)
{
    struct image_choice choice = {0};
    struct text cause = {0};
    enum image_status chosen = image_choose(bytes, size, model_architecture(&model), &choice, &cause);
    /* An archive may hold much that the link does not need. */
    bool is_optional = input->type == CU_JIT_INPUT_LIBRARY && (chosen == IMAGE_NO_PTX || chosen == IMAGE_NO_MATCH);
    CUresult status = is_optional ? CUDA_SUCCESS : explain_image(chosen, input->name, &choice, &cause);
    if (status)
        text_append(input->log, text_string(&cause), cause.length);
    else if (!is_optional)
        status = add_units(linker, &choice, input->name, input->log);
    image_release(&choice);
    text_release(&cause);
    return status;
}

static CUresult refuse_type(const struct input *input)
{
    CUresult status = input->type == CU_JIT_INPUT_OBJECT ? CUDA_ERROR_UNKNOWN : CUDA_ERROR_INVALID_IMAGE;
    return driver_explain(status, "%s is not the kind of input that its CUjitInputType says", input->name);
}

static CUresult add_objects(struct linker *linker, const struct input *input, struct bytes bytes)
{
    struct binary binary;
    struct text cause = {0};
    enum image_status read = binary_read(bytes, &binary, &cause);
    bool is_as_said = binary.kind == (input->type == CU_JIT_INPUT_LIBRARY ? BINARY_ARCHIVE : BINARY_OBJECT);
    CUresult status = read         ? explain_image(read, input->name, NULL, &cause)
                      : is_as_said ? CUDA_SUCCESS
                                   : refuse_type(input);
    FOR_EACH (object, binary.objects)
        if (!status)
            status = add_image(linker, input, object.bytes.start, object.bytes.size);
    binary_release(&binary);
    text_release(&cause);
    return status;
}

static CUresult add_input(struct linker *linker, const struct input *input, void *bytes, size_t size)
{
    static const enum image_format formats[] = {
        [CU_JIT_INPUT_CUBIN] = IMAGE_FORMAT_CUBIN,
        [CU_JIT_INPUT_PTX] = IMAGE_FORMAT_TEXT,
        [CU_JIT_INPUT_FATBINARY] = IMAGE_FORMAT_FAT_BINARY,
    };
    if (input->type == CU_JIT_INPUT_NVVM)
        return driver_gap("CU_JIT_INPUT_NVVM", "cusim links only PTX; use nvJitLink with -lineinfo");
    if (input->type < COUNT_OF(formats))
        return image_identify(bytes, size) == formats[input->type] ? add_image(linker, input, bytes, size)
                                                                   : refuse_type(input);
    return add_objects(linker, input, (struct bytes){bytes, size});
}

/* The logs' sizes stay as the program gave them until there is something to say. */
static CUresult conclude(const struct linker *linker, CUresult status, struct text *log)
{
    if (status)
        jit_options_answer(&linker->options, text_string(log));
    text_release(log);
    return status;
}

CUresult driver_cuLinkAddData_v2(CUlinkState handle, CUjitInputType type, void *bytes, size_t size, const char *name,
                                 unsigned count, CUjit_option *options, void **values)
{
    struct linker *linker = object_find(&linker_class, handle);
    struct jit_options given;
    struct text log = {0};
    if (!linker)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!bytes || !size || (unsigned)type >= CU_JIT_NUM_INPUT_TYPES || !host_can_access(bytes, size, false))
        return CUDA_ERROR_INVALID_VALUE;
    TRY(jit_options_read(count, options, values, &given));
    uint32_t before = linker->units.count;
    linker->names_clash = false;
    CUresult status = add_input(linker, &(struct input){type, name ? name : "the input", &log}, bytes, size);
    if (!status && linker->names_clash)
        status = try_link(linker, false, &log);
    if (status)
        linker->units.count = before;
    return conclude(linker, status, &log);
}

CUresult driver_cuLinkAddFile_v2(CUlinkState handle, CUjitInputType type, const char *path, unsigned count,
                                 CUjit_option *options, void **values)
{
    char *bytes;
    size_t size;
    TRY(file_read(path, &bytes, &size));
    CUresult status = driver_cuLinkAddData_v2(handle, type, bytes, MAXIMUM(size, 1), path, count, options, values);
    free(bytes);
    return status;
}

CUresult driver_cuLinkComplete(CUlinkState handle, void **image, size_t *size)
{
    struct linker *linker = object_find(&linker_class, handle);
    struct text log = {0};
    if (!linker)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!image)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(conclude(linker, linker->units.count ? try_link(linker, true, &log) : CUDA_SUCCESS, &log));

    struct linked_header header = {LINKED_MARK, sizeof header};
    FOR_EACH (unit, linker->units)
        header.size += unit.length + 1;
    text_release(&linker->image);
    text_append(&linker->image, (const char *)&header, sizeof header);
    FOR_EACH (unit, linker->units)
        text_append(&linker->image, unit.text, unit.length + 1);
    if (linker->image.truncated)
        return CUDA_ERROR_OUT_OF_MEMORY;
    jit_options_answer(&linker->options, "");
    OFFER(size, header.size);
    return GIVE(image, linker->image.characters);
}
