#include "trace/kernels.h"

#include <stdlib.h>
#include <string.h>

#include "api/driver.h"
#include "base/demangle.h"
#include "trace/peek.h"

enum { MOST_ARGUMENTS = 128, LONGEST_TITLE = 2048, MOST_EXTRAS = 8, LARGEST_PLAIN_NUMBER = 1 << 24 };

static _Thread_local struct {
    uint64_t handle;
    const char *symbol;
    CUresult (*describe_parameter)(CUfunction, size_t, size_t *, size_t *);
} current;

/* Ends a demangled function's name at its parameters, and returns those. NULL if it has no list of them. */
static char *split_signature(char *signature)
{
    char *end = signature + strlen(signature) - 1;
    int depth = 0;
    for (char *at = end; *end == ')' && at > signature; at--) {
        depth += (*at == ')') - (*at == '(');
        if (!depth) {
            *at = *end = '\0';
            return at + 1;
        }
    }
    return NULL;
}

/* Cuts the first type from a list of them. "" once there are no more. */
static const char *take_type(char **list)
{
    char *type = *list, *at = type;
    if (!type)
        return "";
    for (int depth = 0; *at && (depth || *at != ','); at++)
        depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
    *list = *at ? at + strlen(", ") : NULL;
    *at = '\0';
    return type;
}

json_t *kernel_title(const char *symbol)
{
    char *signature = demangle(symbol), *title = signature ? signature : strdup(symbol);
    if (signature)
        split_signature(signature);
    if (title && strlen(title) > LONGEST_TITLE)
        memcpy(title + LONGEST_TITLE - strlen("..."), "...", sizeof "...");
    bool has_result = signature && !strncmp(title, "void ", strlen("void "));
    json_t *text = record_text(has_result ? title + strlen("void ") : title);
    free(title);
    return text;
}

static CUresult describe_kernel_parameter(CUfunction handle, size_t index, size_t *offset, size_t *size)
{
    return cuKernelGetParamInfo((CUkernel)handle, index, offset, size);
}

const char *kernel_select(uint64_t handle)
{
    kernel_forget();
    current.handle = handle;
    if (handle && !cuFuncGetName(&current.symbol, (CUfunction)(uintptr_t)handle))
        current.describe_parameter = cuFuncGetParamInfo;
    else if (handle && !cuKernelGetName(&current.symbol, (CUkernel)(uintptr_t)handle))
        current.describe_parameter = describe_kernel_parameter;
    else
        kernel_forget();
    return current.symbol;
}

const char *kernel_selected(void)
{
    return current.symbol;
}

void kernel_forget(void)
{
    current.symbol = NULL;
}

static bool is_one_of(const char *type, const char *const *types)
{
    while (*types && strcmp(type, *types) != 0)
        types++;
    return *types;
}

static bool is_pointer(const char *type)
{
    const char *star = strrchr(type, '*');
    return star && (strstr(type, "(*)") || !strchr(star, '>'));
}

static json_t *argument(const char *type, uint64_t address, size_t size)
{
    static const char *const floats[] = {"float", "double", NULL};
    static const char *const integers[] = {"char", "signed char", "short", "int", "long", "long long", NULL};
    if (!peek(&(char){0}, address, 1))
        return json_string("?");
    if (size > sizeof(uint64_t) || !is_power_of_two(size))
        return peek_bytes(address, size);
    if (is_pointer(type) && size == sizeof(void *))
        return record_address(peek_unsigned(address, size));
    if (is_one_of(type, floats))
        return peek_float(address, size);
    if (!strcmp(type, "bool"))
        return json_boolean(peek_unsigned(address, size));
    if (is_one_of(type, integers) || !strncmp(type, "unsigned ", strlen("unsigned ")))
        return peek_integer(address, size, *type != 'u');
    /* Of a type that we do not know. It may as well be an address or a float, unless it is small. */
    int64_t value = peek_signed(address, size);
    bool is_small = -LARGEST_PLAIN_NUMBER < value && value < LARGEST_PLAIN_NUMBER;
    return is_small ? json_integer(value) : record_address(peek_unsigned(address, size));
}

static json_t *list_arguments(uint64_t place, bool is_buffer)
{
    if (!current.symbol || !peek(&(char){0}, place, 1))
        return record_address(place);
    CUfunction function = (CUfunction)(uintptr_t)current.handle;
    char *signature = demangle(current.symbol), *types = signature ? split_signature(signature) : NULL;
    json_t *list = json_array();
    for (size_t index = 0, offset, size; !current.describe_parameter(function, index, &offset, &size); index++) {
        if (index == MOST_ARGUMENTS) {
            json_array_append_new(list, json_string("..."));
            break;
        }
        uint64_t address = is_buffer ? place + offset : peek_unsigned(place + index * sizeof(void *), sizeof(void *));
        json_array_append_new(list, argument(take_type(&types), address, size));
    }
    free(signature);
    return list;
}

json_t *kernel_arguments(uint64_t addresses)
{
    return list_arguments(addresses, false);
}

json_t *kernel_extra(uint64_t extra)
{
    uint64_t pair[2];
    for (size_t index = 0; index < MOST_EXTRAS; index++) {
        if (peek(pair, extra + index * sizeof pair, sizeof pair) < sizeof pair || pair[0] == CU_LAUNCH_PARAM_END_AS_INT)
            break;
        if (pair[0] == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            return list_arguments(pair[1], true);
    }
    return record_address(extra);
}
