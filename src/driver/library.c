#include "driver/library.h"

#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "driver/memory.h"
#include "driver/module.h"

enum { LARGEST_FILE = INT32_MAX };

static void close_library(void *object)
{
    struct library *library = object;
    for (struct link *link; (link = chain_take(&library->modules));)
        object_close(CONTAINER(link, struct module, library_link));
    for (uint32_t i = 0; library->ptx && i < library->ptx->symbols.count; i++) {
        object_close(library->entries[i]);
        object_close(library->managed[i]);
    }
}

static void destroy_library(void *object)
{
    struct library *library = object;
    if (library->ptx) {
        PUBLISH(module_released, library->ptx);
        ptx_release(library->ptx);
    }
    image_release(&library->choice);
    free(library->entries);
    free(library->managed);
    free(library->own_bytes);
    free(library->name);
}

const struct object_class library_class = {sizeof(struct library), close_library, destroy_library};

CUresult file_read(const char *path, char **bytes, size_t *size)
{
    struct stat status;
    if (!path)
        return CUDA_ERROR_INVALID_VALUE;
    FILE *file = fopen(path, "re");
    if (!file)
        return driver_explain(CUDA_ERROR_FILE_NOT_FOUND, "cannot open %s: %s", path, strerror(errno));
    bool is_plain = !fstat(fileno(file), &status) && S_ISREG(status.st_mode) && status.st_size <= LARGEST_FILE;
    *bytes = is_plain ? malloc(status.st_size + 1) : NULL;
    if (*bytes) {
        *size = fread(*bytes, 1, status.st_size, file);
        (*bytes)[*size] = '\0';
    }
    (void)fclose(file);
    if (!is_plain)
        return driver_explain(CUDA_ERROR_INVALID_IMAGE, "%s is not a plain file of less than 2 GiB", path);
    return *bytes ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

/* The size of what cuLinkComplete made, or 0 if this is something else. */
static size_t linked_size(const char *bytes, size_t size)
{
    struct linked_header header;
    if (size < sizeof header || strncmp(bytes, LINKED_MARK, sizeof header.mark) != 0)
        return 0;
    memcpy(&header, bytes, sizeof header);
    bool is_whole = header.size >= sizeof header && header.size <= size && host_can_access(bytes, header.size, false);
    return is_whole && !bytes[header.size - 1] ? header.size : 0;
}

CUresult library_measure(const struct library *library, const struct ptx_function *function, struct ptx_usage *usage,
                         struct text *log)
{
    TRY(explain_ptx(ptx_measure(library->ptx, function, usage, log), log));
    uint32_t limit = model_static_shared_limit(&model, library->ptx->target.variant);
    if (usage->shared_size <= limit)
        return CUDA_SUCCESS;
    text_format(log,
                "%s: error: %s has %u bytes of static shared memory, and the limit is %u; use dynamic shared memory",
                library->name, function->symbol->name, usage->shared_size, limit);
    return explain_ptx(PTX_INVALID, log);
}

static CUresult check_text(const struct library *library, struct text *log)
{
    const struct ptx_module *ptx = library->ptx;
    struct ptx_usage usage;
    TRY(check_target(library->name, ptx->target, log));
    FOR_EACH (symbol, ptx->symbols)
        if (symbol_is_kernel(symbol))
            TRY(library_measure(library, symbol->function, &usage, log));
    return CUDA_SUCCESS;
}

static CUresult load_units(struct library *library, const struct ptx_source *units, size_t count, bool lazy,
                           struct text *log)
{
    static const char nothing[] = ".version 6.0\n.target sm_50\n.address_size 64\n";
    struct ptx_source empty = {library->name, nothing, sizeof nothing - 1, true};
    struct ptx_module *ptx;
    TRY(explain_ptx(ptx_load(count ? units : &empty, MAXIMUM(count, 1), lazy, &ptx, log), log));
    library->entries = calloc(ptx->symbols.count + 1, sizeof *library->entries);
    library->managed = calloc(ptx->symbols.count + 1, sizeof *library->managed);
    if (!library->entries || !library->managed) {
        ptx_release(ptx);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    library->ptx = ptx;
    PUBLISH(module_parsed, &(struct module_event){ptx, units, count, library->choice.cubin, library->register_limit});
    return lazy ? CUDA_SUCCESS : check_text(library, log);
}

static CUresult parse_linked(struct library *library, struct text *log)
{
    const char *first = (const char *)library->bytes + sizeof(struct linked_header);
    const char *end = (const char *)library->bytes + linked_size(library->bytes, library->size);
    size_t count = 0;
    for (const char *text = first; text < end; text += strlen(text) + 1)
        count++;
    struct ptx_source *units = calloc(count + 1, sizeof *units);
    for (size_t i = 0; units && i < count; first += units[i++].length + 1)
        units[i] = (struct ptx_source){library->name, first, strlen(first), true};
    CUresult status = units ? load_units(library, units, count, false, log) : CUDA_ERROR_OUT_OF_MEMORY;
    free(units);
    return status;
}

static CUresult parse_image(struct library *library, struct text *log)
{
    struct image_choice *choice = &library->choice;
    enum image_status chosen = image_choose(library->bytes, library->size, model_architecture(&model), choice, log);
    TRY(explain_image(chosen, library->name, choice, log));
    bool is_text = choice->format == IMAGE_FORMAT_TEXT;
    struct ptx_source *units = calloc(choice->units.count + 1, sizeof *units);
    for (uint32_t i = 0; units && i < choice->units.count; i++) {
        const struct image_unit *unit = &choice->units.items[i];
        units[i] = (struct ptx_source){is_text ? library->name : unit->name, unit->text, unit->length, false};
    }
    CUresult status = units ? load_units(library, units, choice->units.count, !is_text, log) : CUDA_ERROR_OUT_OF_MEMORY;
    free(units);
    image_release_units(choice);
    free(library->own_bytes);
    library->bytes = library->own_bytes = NULL;
    return status;
}

struct search {
    uintptr_t address;
    const char *file;
};

static int search_file(struct dl_phdr_info *file, UNUSED size_t size, void *data)
{
    struct search *search = data;
    for (int i = 0; i < file->dlpi_phnum; i++)
        if (search->address - (file->dlpi_addr + file->dlpi_phdr[i].p_vaddr) < file->dlpi_phdr[i].p_memsz)
            search->file = *file->dlpi_name ? file->dlpi_name : program_invocation_name;
    return 0;
}

/* After the file that holds it. dladdr() would take a lock that a library's constructor holds while it calls CUDA. */
static CUresult give_name(struct library *library)
{
    struct search search = {(uintptr_t)library->bytes, "the module"};
    if (!library->name) {
        dl_iterate_phdr(search_file, &search);
        library->name = strdup(search.file);
    }
    return library->name ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult parse(struct library *library, const struct jit_options *options)
{
    if (library->ptx || library->failure)
        return library->failure;
    TRY(give_name(library));
    struct text log = {0};
    library->failure =
        linked_size(library->bytes, library->size) ? parse_linked(library, &log) : parse_image(library, &log);
    if (options)
        jit_options_answer(options, text_string(&log));
    text_release(&log);
    return library->failure;
}

CUresult library_parse(struct library *library)
{
    return parse(library, NULL);
}

static CUresult take_file(struct library *library, const char *path)
{
    char *bytes;
    TRY(file_read(path, &bytes, &library->size));
    library->bytes = library->own_bytes = bytes;
    library->name = strdup(path);
    return library->name ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

/* Copies them only if they are needed after the call. A wrapper is part of a loaded file. */
static CUresult take_bytes(struct library *library, const void *bytes, bool are_needed_later)
{
    library->bytes = bytes;
    library->size = IMAGE_SIZE_UNKNOWN;
    enum image_format format = image_identify(bytes, IMAGE_SIZE_UNKNOWN);
    library->is_linked_in = format == IMAGE_FORMAT_WRAPPER;
    if (format == IMAGE_FORMAT_TEXT && !host_can_access(bytes, 1, false))
        return CUDA_ERROR_INVALID_VALUE;
    size_t size = format == IMAGE_FORMAT_TEXT ? linked_size(bytes, IMAGE_SIZE_UNKNOWN) : 0;
    if (!size && format != IMAGE_FORMAT_WRAPPER && are_needed_later && !(size = image_measure(bytes)))
        return driver_explain(CUDA_ERROR_INVALID_IMAGE, "the headers of this fat binary or cubin are damaged");
    if (!size)
        return CUDA_SUCCESS;
    library->own_bytes = malloc(size);
    if (!library->own_bytes)
        return CUDA_ERROR_OUT_OF_MEMORY;
    library->bytes = memcpy(library->own_bytes, bytes, size);
    library->size = size;
    return CUDA_SUCCESS;
}

CUresult library_create(enum library_source source, const void *code, const struct jit_options *options, bool lazy,
                        struct library **result)
{
    if (!code)
        return CUDA_ERROR_INVALID_VALUE;
    struct library *library = *result = object_create(&library_class, NULL);
    if (!library)
        return CUDA_ERROR_OUT_OF_MEMORY;
    library->register_limit = options->register_limit;
    CUresult status = source == LIBRARY_FROM_FILE ? take_file(library, code)
                                                  : take_bytes(library, code, lazy && source == LIBRARY_FROM_BYTES);
    if (!status && !lazy)
        status = parse(library, options);
    else
        jit_options_answer(options, "");
    if (status)
        object_close(library);
    return status;
}

CUresult library_find(const struct library *library, const char *name, const struct ptx_symbol **symbol)
{
    if (!name || !*name)
        return CUDA_ERROR_INVALID_VALUE;
    *symbol = ptx_find(library->ptx, name);
    return *symbol && !(*symbol)->is_external ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

unsigned library_count_kernels(const struct library *library)
{
    unsigned count = 0;
    FOR_EACH (symbol, library->ptx->symbols)
        count += symbol_is_kernel(symbol);
    return count;
}
