/* The driver's messages, and CUDA's error log, which keeps the last of them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "base/text.h"
#include "driver/object.h"

enum { LOG_LENGTH = 100 };

struct listener {
    struct object object;
    struct link link;
    CUlogsCallback callback;
    void *data;
};

static char *lines[LOG_LENGTH];
static unsigned line_count;
static struct chain listeners;

static void close_listener(void *object)
{
    chain_remove(&((struct listener *)object)->link);
}

static const struct object_class listener_class = {sizeof(struct listener), .close = close_listener};

static bool was_said_lately(const char *text)
{
    for (size_t i = 0; i < LOG_LENGTH && lines[i]; i++)
        if (!strcmp(lines[i], text))
            return true;
    return false;
}

void driver_log(const char *format, ...)
{
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    if (!text.characters)
        return;
    /* A loop that repeats one mistake would bury everything else. */
    if (!was_said_lately(text.characters))
        message("%s", text.characters);
    char **line = &lines[line_count++ % LOG_LENGTH];
    free(*line);
    *line = text.characters;
    for (struct link *link = listeners.first; link; link = link->next) {
        const struct listener *listener = CONTAINER(link, struct listener, link);
        listener->callback(listener->data, CU_LOG_LEVEL_ERROR, text.characters, text.length);
    }
}

CUresult driver_cuLogsRegisterCallback(CUlogsCallback callback, void *data, CUlogsCallbackHandle *handle)
{
    if (!callback)
        return CUDA_ERROR_INVALID_VALUE;
    struct listener *listener = object_create(&listener_class, NULL);
    if (!listener)
        return CUDA_ERROR_OUT_OF_MEMORY;
    listener->callback = callback;
    listener->data = data;
    chain_append(&listeners, &listener->link);
    OFFER(handle, listener->object.handle);
    return CUDA_SUCCESS;
}

CUresult driver_cuLogsUnregisterCallback(CUlogsCallbackHandle handle)
{
    return object_close_handle(&listener_class, handle) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult driver_cuLogsCurrent(CUlogIterator *iterator, unsigned flags)
{
    return flags ? CUDA_ERROR_INVALID_VALUE : GIVE(iterator, line_count);
}

/* The newest lines from the iterator on that fit into `capacity` bytes. Moves the iterator to the end. */
static void gather(CUlogIterator *iterator, size_t capacity, struct text *text)
{
    unsigned first = line_count;
    for (size_t size = 0; first > (iterator ? *iterator : 0) && line_count - first < LOG_LENGTH; first--)
        if ((size += strlen(lines[(first - 1) % LOG_LENGTH]) + 1) > capacity)
            break;
    for (; first < line_count; first++)
        text_format(text, "%s\n", lines[first % LOG_LENGTH]);
    OFFER(iterator, line_count);
}

CUresult driver_cuLogsDumpToMemory(CUlogIterator *iterator, char *buffer, size_t *size, unsigned flags)
{
    struct text text = {0};
    if (!buffer || !size || !*size || flags)
        return CUDA_ERROR_INVALID_VALUE;
    gather(iterator, *size - 1, &text);
    memcpy(buffer, text_string(&text), text.length + 1);
    *size = text.length;
    text_release(&text);
    return CUDA_SUCCESS;
}

CUresult driver_cuLogsDumpToFile(CUlogIterator *iterator, const char *path, unsigned flags)
{
    struct text text = {0};
    if (!path || flags)
        return CUDA_ERROR_INVALID_VALUE;
    FILE *file = fopen(path, "we");
    if (!file)
        return CUDA_ERROR_OPERATING_SYSTEM;
    gather(iterator, SIZE_MAX, &text);
    bool is_written = fputs(text_string(&text), file) != EOF;
    text_release(&text);
    return !fclose(file) && is_written ? CUDA_SUCCESS : CUDA_ERROR_OPERATING_SYSTEM;
}
