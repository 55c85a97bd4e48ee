#include "cli/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file_advice.h"
#include "cli/paths.h"

static bool is_same_inode(const struct stat *first, const struct stat *second)
{
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

bool is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return first && second && !stat(first, &a) && !stat(second, &b) && S_ISREG(a.st_mode) && is_same_inode(&a, &b);
}

int standard_stream_named(const char *path)
{
    struct stat named, stream;
    if (!strcmp(path, "-"))
        return STDOUT_FILENO;
    for (int number = STDOUT_FILENO; number <= STDERR_FILENO; number++)
        if (!stat(path, &named) && !fstat(number, &stream) && is_same_inode(&named, &stream))
            return number;
    return -1;
}

/* Returns what is wrong, or NULL. */
static const char *open_output(struct output *outputs, size_t index, const char *const *inputs)
{
    struct output *output = &outputs[index];
    for (const char *const *input = inputs; *input; input++)
        if (is_same_file(output->path, *input))
            return FORMAT("%s is %s, and would be overwritten. Name another file", output->path,
                          input == inputs ? "the program" : "an input");
    if (ends_with(output->path, ".cu"))
        return FORMAT("%s is a source file's name. Give the report one of its own, before the program", output->path);
    /* Others write to a standard stream too, so it keeps what it holds, and its position. */
    int stream = standard_stream_named(output->path);
    output->is_standard = stream >= 0;
    output->is_new = !output->is_standard && !exists(output->path);
    output->file = output->is_standard ? fdopen(fcntl(stream, F_DUPFD_CLOEXEC, 0), "w") : fopen(output->path, "ae");
    if (!output->file)
        return FORMAT("cannot write to %s: %m. %s", output->path, file_advice(errno));
    for (size_t other = 0; other < index; other++)
        if (is_same_file(output->path, outputs[other].path))
            return FORMAT("%s is named for two reports. Give each its own file", output->path);
    return NULL;
}

void outputs_open(struct output *outputs, size_t count, const char *const *inputs)
{
    for (size_t index = 0; index < count; index++) {
        const char *complaint = outputs[index].path ? open_output(outputs, index, inputs) : NULL;
        if (complaint) {
            outputs_abandon(outputs, index);
            fail(STATUS_USAGE, "%s", complaint);
        }
    }
}

void outputs_empty(struct output *outputs, size_t count)
{
    for (struct output *output = outputs; output < outputs + count; output++)
        if (output->path && !output->is_standard && ftruncate(fileno(output->file), 0) && errno != EINVAL)
            fail(STATUS_USAGE, "cannot write to %s: %m. %s", output->path, file_advice(errno));
}

void outputs_abandon(struct output *outputs, size_t count)
{
    for (struct output *output = outputs; output < outputs + count; output++)
        if (output->path && output->is_new)
            unlink(real_path(output->path) ?: output->path);
}

void outputs_flush(struct output *outputs, size_t count)
{
    for (struct output *output = outputs; output < outputs + count; output++)
        if (output->path && !output->error && (fflush(output->file) || ferror(output->file)))
            output->error = errno;
}

void outputs_finish(struct output *outputs, size_t count)
{
    outputs_flush(outputs, count);
    for (const struct output *output = outputs; output < outputs + count; output++)
        if (output->error)
            fail(STATUS_FAILED, "%s is incomplete: %s. %s", output->path, strerror(output->error),
                 file_advice(output->error));
}
