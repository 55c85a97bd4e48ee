#include "report/source.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/demangle.h"

static const char *const toolkit_files[] = {"*/cuda_runtime.h", "*/cuda_runtime_api.h", "*/crt/*.h", "*.stub.c"};

/* Files stay open, because a program that fails once often fails in a loop. */
static struct binary {
    dev_t device;
    ino_t inode;
    Dwfl_Module *module; /* NULL if it cannot be read. */
    struct binary *next;
} *binaries;

/* Only what the file itself holds. The standard search may go to the network. */
static int find_no_other_file(UNUSED Dwfl_Module *module, UNUSED void **data, UNUSED const char *name,
                              UNUSED Dwarf_Addr base, UNUSED const char *path, UNUSED const char *link,
                              UNUSED GElf_Word checksum, UNUSED char **found)
{
    return -1;
}

static Dwfl_Module *open_binary(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_other_file};
    struct stat status;
    if (stat(path, &status))
        return NULL;
    for (const struct binary *binary = binaries; binary; binary = binary->next)
        if (binary->device == status.st_dev && binary->inode == status.st_ino)
            return binary->module;
    struct binary *binary = malloc(sizeof *binary);
    if (!binary)
        return NULL;
    Dwfl *session = dwfl_begin(&callbacks);
    *binary = (struct binary){status.st_dev, status.st_ino, NULL, binaries};
    binaries = binary;
    if (session) {
        binary->module = dwfl_report_elf(session, path, path, -1, 0, true);
        dwfl_report_end(session, NULL, NULL);
    }
    return binary->module;
}

/* Compares two functions' names, apart from namespaces, template arguments and parameters. */
static bool is_same_name(const char *first, const char *second)
{
    const char *names[] = {first, second};
    size_t lengths[2];
    for (size_t index = 0; index < 2; index++) {
        const char *end = names[index] + strcspn(names[index], "<("), *start = end;
        while (start > names[index] && start[-1] != ':' && start[-1] != ' ')
            start--;
        names[index] = start;
        lengths[index] = end - start;
    }
    return lengths[0] && lengths[0] == lengths[1] && !memcmp(names[0], names[1], lengths[0]);
}

static bool is_stub(const char *function, const char *kernel)
{
    return strstr(function, "_device_stub_") || is_same_name(function, kernel);
}

static bool is_in_toolkit(const char *file)
{
    for (size_t index = 0; index < COUNT_OF(toolkit_files); index++)
        if (!fnmatch(toolkit_files[index], file, 0))
            return true;
    return false;
}

static Dwarf_Word read_number(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
    return number;
}

/* Goes outwards through the functions that were inlined at this address. */
static json_t *find_line(Dwfl_Module *module, Dwarf_Addr address, const char *kernel)
{
    int line = 0;
    Dwarf_Addr bias;
    Dwarf_Files *files;
    const char *file = dwfl_lineinfo(dwfl_module_getsrc(module, address), NULL, &line, NULL, NULL, NULL);
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, &bias), *innermost = NULL, *scopes = NULL;
    if (!file || !unit || dwarf_getsrcfiles(unit, &files, NULL))
        return NULL;
    int count = dwarf_getscopes(unit, address - bias, &innermost) > 0 ? dwarf_getscopes_die(innermost, &scopes) : 0;
    for (int index = 0; file && index < count; index++) {
        int tag = dwarf_tag(&scopes[index]);
        if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
            continue;
        const char *function = dwarf_diename(&scopes[index]);
        if (!is_in_toolkit(file) && !(function && is_stub(function, kernel)))
            break;
        line = (int)read_number(&scopes[index], DW_AT_call_line);
        file = line ? dwarf_filesrc(files, read_number(&scopes[index], DW_AT_call_file), NULL, NULL) : NULL;
    }
    free(innermost);
    free(scopes);
    return file && !is_in_toolkit(file) ? json_pack("{so si}", "file", record_text(file), "line", line) : NULL;
}

static json_t *find_function(Dwfl_Module *module, Dwarf_Addr address, const char *kernel)
{
    const char *symbol = dwfl_module_addrname(module, address);
    char *demangled = symbol ? demangle(symbol) : NULL;
    const char *name = demangled ? demangled : symbol;
    /* The runtime's templates, and all of a runtime that is linked in, begin alike. */
    bool is_wrapper = !name || is_stub(name, kernel) || !fnmatch("cuda[A-Z]*", name, 0) ||
                      !fnmatch("*cudaError *", name, 0) || !fnmatch("*cudart*", name, 0) ||
                      !fnmatch("__cuda*", name, 0);
    json_t *source = is_wrapper ? NULL : json_pack("{so}", "function", record_text(name));
    free(demangled);
    return source;
}

static json_t *search(const json_t *stack, const char *kernel, json_t *(*find)(Dwfl_Module *, Dwarf_Addr, const char *))
{
    json_t *source = NULL;
    for (size_t index = 0; !source && index < json_array_size(stack); index++) {
        const json_t *frame = json_array_get(stack, index);
        Dwfl_Module *module = open_binary(record_string(frame, "file"));
        /* The call comes just before the place that it returns to. */
        source = module ? find(module, record_number(frame, "offset") - 1, kernel) : NULL;
    }
    return source;
}

json_t *source_of_stack(const json_t *stack, const char *kernel)
{
    json_t *source = search(stack, kernel, find_line);
    return source ? source : search(stack, kernel, find_function);
}
