#include "cli/binaries/input.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file_advice.h"
#include "base/message.h"
#include "ptx/editing.h"
#include "records/record.h"
#include "report/printable.h"

enum { READ_AT_ONCE = 64 << 10 };

const char *take_text(struct text *text)
{
    if (text->truncated)
        arena_abandon(&scratch);
    const char *copy = arena_string(&scratch, text_string(text), text->length);
    text_release(text);
    return copy;
}

const char *take_log(struct text *log)
{
    text_resize(log, strcspn(text_string(log), "\n"));
    return take_text(log);
}

const char *printable(const char *text)
{
    struct text safe = {0};
    json_t *valid = record_text(text);
    line_append(&safe, json_string_value(valid));
    json_decref(valid);
    return take_text(&safe);
}

const char *spell_target(struct image_target target)
{
    struct text text = {0};
    image_spell_target(target, &text);
    return take_text(&text);
}

const char *source_of(const struct module *module, const struct module_image *image)
{
    /* A device link is named after all of its inputs. */
    return module->found->code.objects.count && !image->object ? NULL : image->entry->source;
}

struct ptx_module *parse_text(const char *name, struct bytes text, const char **error)
{
    struct ptx_module *module = NULL;
    struct text log = {0};
    if (ptx_check(&(struct ptx_source){name, text.start, text.size, false}, &module, &log) == PTX_OUT_OF_MEMORY)
        arena_abandon(&scratch);
    *error = module ? NULL : take_log(&log);
    return module;
}

static struct bytes read_stream(const char *path, int file)
{
    static struct text stream;
    char piece[READ_AT_ONCE];
    for (ssize_t size; (size = read(file, piece, sizeof piece));) {
        if (size < 0)
            fail(STATUS_USAGE, "cannot read %s: %m. %s", path, file_advice(errno));
        text_append(&stream, piece, size);
        if (stream.truncated)
            arena_abandon(&scratch);
        if (stream.length > GIB(IMAGE_LIMIT_GIB))
            fail(STATUS_FAILED, "%s gives more than the limit of %d GiB. Save it, and name the file", path,
                 IMAGE_LIMIT_GIB);
    }
    return (struct bytes){stream.characters, stream.length};
}

static struct bytes read_file(const char *path)
{
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &status))
        fail(STATUS_USAGE, "cannot read %s: %m. %s", path, file_advice(errno));
    struct bytes bytes = {mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0), status.st_size};
    if (bytes.start == MAP_FAILED)
        bytes = read_stream(path, file);
    close(file);
    if (!bytes.size)
        fail(STATUS_FAILED, "%s is empty. Build it again, or name another file", path);
    return bytes;
}

void input_require(const struct input *input, enum image_status status, struct text *log)
{
    if (status == IMAGE_OUT_OF_MEMORY)
        arena_abandon(&scratch);
    if (status)
        fail(STATUS_FAILED, "cannot read %s: %s", input->path, text_string(log));
}

static _Noreturn void fail_as_foreign(const char *path, struct bytes bytes)
{
    if (bytes.size >= 2 && (!memcmp(bytes.start, "\xff\xfe", 2) || !memcmp(bytes.start, "\xfe\xff", 2)))
        fail(STATUS_FAILED, "%s is text in UTF-16. If it is PTX, save it as ASCII", path);
    if (ends_with(path, ".cu"))
        fail(STATUS_FAILED, "%s is source code. Build it with nvcc, and name the result", path);
    fail(STATUS_FAILED,
         "%s is not PTX, which begins with .version, nor a cubin or a fat binary, nor an executable, shared library, "
         "object or archive for Linux",
         path);
}

/* The parser would lose the rest of such a text, and complain of something else or of nothing. */
static void refuse_hidden_text(const char *path, struct bytes file, size_t length)
{
    for (size_t offset = length; offset < file.size; offset++)
        if (file.start[offset] && !isspace((unsigned char)file.start[offset]))
            fail(STATUS_FAILED, "%s has a NUL at byte %zu, where the driver would stop reading. Remove it", path,
                 length);
    if (memchr(file.start, '\r', length) && !memchr(file.start, '\n', length) && memmem(file.start, length, "//", 2))
        fail(STATUS_FAILED,
             "the lines of %s end in a bare carriage return, which ends no comment. Save it with LF or CRLF", path);
}

/* Checks a bare text, whose target only the parser can tell. */
static void open_text(struct input *input, struct fat_entry *entry)
{
    struct bytes original = entry->stored;
    if (original.size > GIB(IMAGE_LIMIT_GIB))
        fail(STATUS_FAILED, "%s is no binary, and is longer than the limit of %d GiB for PTX", input->path,
             IMAGE_LIMIT_GIB);
    original.size = strnlen(original.start, original.size);
    if (!memmem(original.start, original.size, ".version", strlen(".version")))
        fail_as_foreign(input->path, original);
    refuse_hidden_text(input->path, entry->stored, original.size);
    static struct text ascii;
    ptx_make_ascii(original.start, original.size, &ascii);
    struct ptx_source source = {input->path, text_string(&ascii), ascii.length, true};
    struct ptx_module *module = NULL;
    struct text log = {0};
    enum ptx_status status = ascii.truncated ? PTX_OUT_OF_MEMORY : ptx_check(&source, &module, &log);
    if (status == PTX_OUT_OF_MEMORY)
        arena_abandon(&scratch);
    if (status == PTX_NOT_PTX)
        fail_as_foreign(input->path, original);
    if (status)
        fail(STATUS_FAILED, "%s", printable(take_log(&log)));
    entry->target = (struct image_target){IMAGE_PTX, module->target.architecture, module->target.variant};
    entry->version = module->version;
    entry->stored = (struct bytes){source.text, source.length};
    ptx_release(module);
    if (source.length != original.size || memcmp(source.text, original.start, original.size) != 0) {
        input->refusal = ptx_check(&(struct ptx_source){input->path, original.start, original.size, false}, NULL, &log);
        input->refusal_cause = take_log(&log);
    }
}

void input_open(const char *path, struct input *input)
{
    *input = (struct input){.path = path};
    struct text log = {0};
    input_require(input, binary_read(read_file(path), &input->binary, &log), &log);
    if (input->binary.kind == BINARY_TEXT)
        open_text(input, input->binary.modules.items[0].code.linked.entries.items);
}

uint32_t input_visit(const struct input *input, void (*visit)(const struct module *module, void *data), void *data)
{
    uint32_t count = 0;
    for (uint32_t index = 0; index < input->binary.modules.count; index++) {
        struct module module = {.input = input, .found = &input->binary.modules.items[index]};
        struct text log = {0};
        input_require(input, contents_read(module.found, &module.contents, &log), &log);
        if (module.contents.images.count) {
            module.number = ++count;
            visit(&module, data);
        }
        contents_release(&module.contents);
    }
    return count;
}

void input_fail_without_code(const struct input *input)
{
    fail(STATUS_FAILED, "%s holds no GPU code%s", input->path,
         input->binary.kind == BINARY_EXECUTABLE ? ". If the program has kernels, name the library or the file that "
                                                   "it loads them from"
                                                 : "");
}

void input_take_modules(const struct input *input, void (*visit)(const struct module *module, void *data), void *data)
{
    if (input->refusal)
        message("%s. The driver would refuse that file, so what is written here is in ASCII", input->refusal_cause);
    if (!input_visit(input, visit, data))
        input_fail_without_code(input);
}
