#include "report/trace/inside.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/message.h"
#include "base/settings.h"
#include "records/channel.h"
#include "report/trace/calls.h"
#include "report/trace/lines.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct calls calls;
static bool is_ready;
static pid_t first;
static char *output; /* Absolute, since the program may change its folder. */

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

/* Opened for each write, since the program may close any descriptor. */
static int open_output(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
}

/* One write, which the lines of other processes cannot enter. */
static void print(const json_t *group, UNUSED void *data)
{
    struct text text = {0};
    for (size_t index = 0; index < json_array_size(group); index++)
        line_of_call(&text, json_array_get(group, index), first);
    int file = output ? open_output(output) : STDERR_FILENO;
    (void)!TEMP_FAILURE_RETRY(write(file, text_string(&text), text.length));
    if (output)
        close(file);
    text_release(&text);
}

/* If the parent was started with tracing on, this process may be one of many. */
static bool parent_is_traced(void)
{
    char path[32], *variable = NULL;
    size_t size;
    (void)snprintf(path, sizeof path, "/proc/%d/environ", getppid());
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool found = false;
    while (!found && getdelim(&variable, &size, '\0', file) > 0)
        found = !strncmp(variable, "CUSIM_TRACE=", strlen("CUSIM_TRACE="));
    free(variable);
    (void)fclose(file);
    return found;
}

static void start(void)
{
    const struct trace_settings *options = &settings()->trace;
    struct text error = {0};
    calls.show = print;
    is_ready = calls_start(&calls, &error);
    if (!is_ready)
        message("nothing is traced, because %s.", text_string(&error));
    text_release(&error);
    first = channel_exists(TOOL_TRACE) || parent_is_traced() ? 0 : getpid();
    if (options->summary || options->json || options->timeline)
        message("only a running 'cusim trace' writes a summary, JSON or a timeline. Calls are printed as lines.");
    if (options->output && (close(open_output(options->output)) || !(output = realpath(options->output, NULL))))
        message("cannot write to %s, so calls are printed here.", options->output);
    pthread_atfork(lock, unlock, unlock);
}

void trace_inside(json_t *record)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    lock();
    if (is_ready)
        calls_take(&calls, record);
    unlock();
}
