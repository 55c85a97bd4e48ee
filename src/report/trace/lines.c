#include "report/trace/lines.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "report/printable.h"

static void append_value(struct text *text, json_t *value);

/* The members of an object or an array, without the brackets. */
static void append_members(struct text *text, json_t *value)
{
    const char *name, *separator = "";
    size_t index;
    json_t *member;
    json_object_foreach (value, name, member) {
        text_format(text, "%s%s=", separator, name);
        append_value(text, member);
        separator = ", ";
    }
    json_array_foreach (value, index, member) {
        line_append(text, index ? ", " : "");
        append_value(text, member);
    }
}

static void append_value(struct text *text, json_t *value)
{
    json_t *quoted = json_object_get(value, "string");
    if (json_is_string(value) || json_is_null(value)) {
        line_append(text, json_is_null(value) ? "NULL" : json_string_value(value));
    } else if (!quoted && (json_is_object(value) || json_is_array(value))) {
        line_append(text, json_is_object(value) ? "{" : "[");
        append_members(text, value);
        line_append(text, json_is_object(value) ? "}" : "]");
    } else {
        char *literal = json_dumps(quoted ? quoted : value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(DBL_DIG));
        line_append(text, literal ? literal : "?");
        free(literal);
    }
}

static void append_shape(struct text *text, const json_t *shape)
{
    text_format(text, "(%" PRId64 ",%" PRId64 ",%" PRId64 "), ", record_number(shape, "x"), record_number(shape, "y"),
                record_number(shape, "z"));
}

/* As the source has it. nvcc 13 calls the kernel `kernel`, and the public function calls it `func`. */
static void append_launch(struct text *text, const json_t *arguments)
{
    json_t *kernel = json_object_get(arguments, "kernel"), *passed = json_object_get(arguments, "args");
    append_value(text, kernel ? kernel : json_object_get(arguments, "func"));
    line_append(text, "<<<");
    append_shape(text, json_object_get(arguments, "gridDim"));
    append_shape(text, json_object_get(arguments, "blockDim"));
    append_value(text, json_object_get(arguments, "sharedMem"));
    line_append(text, ", ");
    append_value(text, json_object_get(arguments, "stream"));
    line_append(text, json_is_string(passed) ? ">>>(..." : ">>>(");
    append_members(text, passed);
}

static void append_owner(struct text *text, const json_t *call, int64_t first)
{
    int64_t process = record_number(call, "pid"), thread = record_number(call, "thread");
    if (process != first && thread != process)
        text_format(text, "[pid %" PRId64 " thread %" PRId64 "] ", process, thread);
    else if (thread != first)
        text_format(text, "[%s %" PRId64 "] ", process == first ? "thread" : "pid", thread);
}

static void append_source(struct text *text, const json_t *source)
{
    int64_t line = record_number(source, "line");
    line_append(text, line ? " at " : " in ");
    line_append(text, record_string(source, line ? "file" : "function"));
    if (line)
        text_format(text, ":%" PRId64, line);
    else
        line_append(text, " (build with -g for the line)");
}

void line_of_call(struct text *text, const json_t *call, int64_t first)
{
    const char *function = record_string(call, "function");
    json_t *arguments = json_object_get(call, "arguments"), *source = json_object_get(call, "source");
    append_owner(text, call, first);
    text_format(text, "%*s", 4 * (int)record_number(call, "depth"), "");
    if (json_is_object(arguments) && !strcmp(function, "cudaLaunchKernel")) {
        append_launch(text, arguments);
    } else {
        text_format(text, "%s(%s", function, json_is_object(arguments) ? "" : "...");
        append_members(text, arguments);
    }
    line_append(text, ") --> ");
    append_value(text, json_object_get(call, "result"));
    if (source)
        append_source(text, source);
    if ((source = json_object_get(call, "kernel_source"))) {
        line_append(text, ", kernel");
        append_source(text, source);
    }
    text_append(text, "\n", 1);
}
