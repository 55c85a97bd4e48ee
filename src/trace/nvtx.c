/* NVTX is a header in the program, whose functions do nothing until a tool fills in their tables. */
#include <iconv.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "trace/trace.h"
#include "trace/work.h"

enum { TABLE_OF_CALLBACKS = 1, MODULE_CORE = 1, MODULE_DOMAINS = 5, LONGEST_MESSAGE = 1024 };
enum message_type { MESSAGE_ASCII = 1, MESSAGE_WIDE, MESSAGE_REGISTERED };

typedef void (*any_function)(void);

struct callbacks {
    size_t size;
    int (*get_functions)(int module, any_function ***slots, unsigned *count);
};

struct attributes {
    uint16_t version, size;
    uint32_t category, color_type, color, payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

/* A domain and a registered string are each a copy of their text, for the life of the process. */
static char *keep(const char *text)
{
    return strndup(text ? text : "", LONGEST_MESSAGE);
}

static char *keep_wide(const wchar_t *text)
{
    char bytes[LONGEST_MESSAGE + 1] = "", *from = (char *)text, *to = bytes;
    size_t size = text ? wcslen(text) * sizeof *text : 0, room = LONGEST_MESSAGE;
    iconv_t converter = iconv_open("UTF-8", "WCHAR_T");
    if ((intptr_t)converter != -1) {
        iconv(converter, &from, &size, &to, &room);
        iconv_close(converter);
    }
    return keep(bytes);
}

static void note(const char *action, const char *domain, const struct attributes *attributes, uint64_t identifier)
{
    int type = attributes ? attributes->message_type : 0;
    char *name = type == MESSAGE_WIDE
                     ? keep_wide(attributes->message)
                     : keep(type == MESSAGE_ASCII || type == MESSAGE_REGISTERED ? attributes->message : "");
    trace_send(record_new("annotation", "{ss so* so* sI}", "action", action, "domain", record_text(domain), "name",
                          record_text(name), "id", (json_int_t)identifier));
    free(name);
}

static void mark_in(const char *domain, const struct attributes *attributes)
{
    note("mark", domain, attributes, 0);
}

static uint64_t start_in(const char *domain, const struct attributes *attributes)
{
    static _Atomic uint64_t last;
    uint64_t range = ++last;
    note("start", domain, attributes, range);
    return range;
}

static void end_in(const char *domain, uint64_t range)
{
    note("end", domain, NULL, range);
}

/* It returns what NVTX does without a tool, as does the next: that nobody counts the depth. */
static int push_in(const char *domain, const struct attributes *attributes)
{
    note("push", domain, attributes, 0);
    return -2;
}

static int pop_in(const char *domain)
{
    note("pop", domain, NULL, 0);
    return -2;
}

/* NVTX has each of these for attributes, for text and for wide text. */
#define TEXT(type, text) (&(struct attributes){.message_type = (type), .message = (text)})

static void mark(const struct attributes *attributes)
{
    mark_in(NULL, attributes);
}

static void mark_text(const char *text)
{
    mark(TEXT(MESSAGE_ASCII, text));
}

static void mark_wide(const wchar_t *text)
{
    mark(TEXT(MESSAGE_WIDE, text));
}

static uint64_t start(const struct attributes *attributes)
{
    return start_in(NULL, attributes);
}

static uint64_t start_text(const char *text)
{
    return start(TEXT(MESSAGE_ASCII, text));
}

static uint64_t start_wide(const wchar_t *text)
{
    return start(TEXT(MESSAGE_WIDE, text));
}

static void end(uint64_t range)
{
    end_in(NULL, range);
}

static int push(const struct attributes *attributes)
{
    return push_in(NULL, attributes);
}

static int push_text(const char *text)
{
    return push(TEXT(MESSAGE_ASCII, text));
}

static int push_wide(const wchar_t *text)
{
    return push(TEXT(MESSAGE_WIDE, text));
}

static int pop(void)
{
    return pop_in(NULL);
}

static void name_thread(uint32_t thread, const char *text)
{
    note("name", NULL, TEXT(MESSAGE_ASCII, text), thread);
}

static char *register_text(UNUSED const char *domain, const char *text)
{
    return keep(text);
}

static char *register_wide(UNUSED const char *domain, const wchar_t *text)
{
    return keep_wide(text);
}

/* By NVTX's numbers. */
static const void *const core_functions[] = {
    [1] = mark, mark_text, mark_wide, start,     start_text, start_wide,
    end,        push,      push_text, push_wide, pop,        [14] = name_thread,
};
static const void *const domain_functions[] = {
    [1] = mark_in, start_in, end_in, push_in, pop_in, [10] = register_text, register_wide, keep, keep_wide,
};

static bool fill(const struct callbacks *callbacks, int module, const void *const *functions, size_t count)
{
    any_function **slots;
    unsigned slot_count;
    if (!callbacks->get_functions(module, &slots, &slot_count))
        return false;
    for (size_t index = 0; index < MINIMUM(count, slot_count); index++)
        if (functions[index] && slots[index])
            *slots[index] = (any_function)functions[index];
    return true;
}

bool trace_attach_nvtx(const void *(*get_table)(uint32_t identifier))
{
    const struct callbacks *callbacks = trace_has_timeline() ? get_table(TABLE_OF_CALLBACKS) : NULL;
    return callbacks && fill(callbacks, MODULE_CORE, core_functions, COUNT_OF(core_functions)) &&
           fill(callbacks, MODULE_DOMAINS, domain_functions, COUNT_OF(domain_functions));
}
