#include "trace/trace.h"

#include <errno.h>
#include <string.h>

#include "api/driver.h"
#include "base/clock.h"
#include "base/settings.h"
#include "records/channel.h"
#include "trace/kernels.h"
#include "trace/names.h"
#include "trace/values.h"
#include "trace/work.h"

enum { DEEPEST_CALL = 8 };

static void (*render_here)(json_t *record);

static _Thread_local struct {
    unsigned depth;
    uint64_t starts[DEEPEST_CALL];
    bool is_asking; /* The calls are our own, about a kernel. */
} thread;

/* The linker's names for the ends of this library's code. */
extern const char __ehdr_start[], __etext[];

/* Such as the runtime's, when it unloads the program's kernels at exit. */
static bool is_our_own(const struct call_event *call)
{
    return (uintptr_t)__ehdr_start <= (uintptr_t)call->return_address &&
           (uintptr_t)call->return_address < (uintptr_t)__etext;
}

static bool is_ignored(const struct call_event *call)
{
    if (thread.is_asking || (!thread.depth && is_our_own(call)))
        return true;
    /* What passes between NVIDIA's libraries and its driver is none of our business. */
    return settings()->forward && !strcmp(call->function->symbol, "cuGetExportTable");
}

static bool is_shown(unsigned depth)
{
    return !depth || (settings()->trace.driver && depth < DEEPEST_CALL);
}

static json_t *function_name(const char *symbol)
{
    int length;
    const char *name = api_source_name(symbol, &length);
    return json_stringn(name, length);
}

static void call_started(const struct call_event *call)
{
    if (is_ignored(call))
        return;
    int saved_errno = errno;
    if (!thread.depth && channel_exists(TOOL_TRACE))
        trace_send(record_new("entered", "{so}", "function", function_name(call->function->symbol)));
    if (thread.depth < DEEPEST_CALL)
        thread.starts[thread.depth] = clock_now();
    thread.depth++;
    errno = saved_errno;
}

/* "Not ready" is an answer. And NVIDIA's runtime always tidies up after its driver has shut down. */
static bool is_failure(int status)
{
    return status && status != CUDA_ERROR_NOT_READY && !(settings()->forward && status == CUDA_ERROR_DEINITIALIZED);
}

static void write_call(const struct call_event *call, const void *result, int status)
{
    const struct trace_settings *options = &settings()->trace;
    uint64_t start = thread.starts[thread.depth], duration = clock_now() - start;
    const char *symbol = call->function->symbol;
    bool failed = is_failure(status);
    json_t *record =
        record_new("call", "{sI sI si so ss sb}", "time", (json_int_t)start, "duration", (json_int_t)duration, "depth",
                   thread.depth, "function", function_name(symbol), "symbol", symbol, "failed", failed);
    values_add(record, call, result, status, !thread.depth);
    bool has_stack = failed && options->errors && !thread.depth;
    if (has_stack)
        record_add_stack(record, call->return_address);
    /* Waiting keeps the lines in order with what the program prints itself. */
    bool is_printed = !thread.depth && !options->output && !options->summary && (failed || !options->errors);
    if (!channel_send(TOOL_TRACE, record, has_stack || is_printed))
        render_here(record);
    json_decref(record);
}

static void call_finished(const struct call_event *call, const void *result)
{
    if (is_ignored(call))
        return;
    int saved_errno = errno, status = call->function->returns_status ? *(const int *)result : 0;
    thread.is_asking = true;
    if (is_shown(--thread.depth))
        write_call(call, result, status);
    else
        values_note_kernel(call, status);
    thread.is_asking = false;
    errno = saved_errno;
}

void trace_subscribe(void (*render)(json_t *record))
{
    static struct subscriber subscriber = {.call_started = call_started,
                                           .call_finished = call_finished,
                                           .symbol_found = names_add_symbol,
                                           .kernel_lowered = kernel_lowered};
    render_here = render;
    names_start();
    events_subscribe(&subscriber);
    if (trace_has_timeline())
        work_subscribe();
}
