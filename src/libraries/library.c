#include "libraries/library.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

_Thread_local const char *library_function;
_Thread_local const struct api_function *library_description;
static _Thread_local int release;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *handles, *reported_gaps; /* Trees of addresses. */

struct header {
    const void *kind;
    void (*finish)(void *handle);
    _Atomic size_t references;
    _Alignas(max_align_t) char body[];
};

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void prepare_for_fork(void)
{
    pthread_atfork(lock, unlock, unlock);
}

static void enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_fork);
    lock();
}

static int compare_addresses(const void *first, const void *second)
{
    return ((uintptr_t)first > (uintptr_t)second) - ((uintptr_t)first < (uintptr_t)second);
}

void library_gap(const char *reason)
{
    enter();
    bool is_new = !tfind(reason, &reported_gaps, compare_addresses);
    tsearch(reason, &reported_gaps, compare_addresses);
    unlock();
    if (is_new)
        api_report_gap(library_function, reason);
}

/* A front calls this on its way to the entry point. */
__attribute__((visibility("default"))) void cusim_note_release(int cuda_major)
{
    release = cuda_major;
}

bool library_is_older(void)
{
    return release == 12;
}

bool version_property(struct version version, libraryPropertyType type, int *value)
{
    int parts[] = {[MAJOR_VERSION] = version.major, [MINOR_VERSION] = version.minor, [PATCH_LEVEL] = version.patch};
    return type < COUNT_OF(parts) && GIVE(value, parts[type]);
}

void *handle_create(const void *kind, size_t size)
{
    struct header *header = calloc(1, sizeof *header + size);
    if (!header)
        return NULL;
    header->kind = kind;
    header->references = 1;
    enter();
    bool is_added = tsearch(header, &handles, compare_addresses);
    unlock();
    if (is_added)
        return header->body;
    free(header);
    return NULL;
}

static struct header *header_of(const void *handle)
{
    return (struct header *)((uintptr_t)handle - offsetof(struct header, body));
}

void handle_keep(void *handle)
{
    header_of(handle)->references++;
}

void handle_release(void *handle)
{
    struct header *header = header_of(handle);
    if (--header->references)
        return;
    if (header->finish)
        header->finish(handle);
    free(header);
}

void handle_set_finisher(void *handle, void (*finish)(void *handle))
{
    header_of(handle)->finish = finish;
}

static struct header *find(const void *kind, const void *handle)
{
    struct header *header = header_of(handle);
    return tfind(header, &handles, compare_addresses) && header->kind == kind ? header : NULL;
}

bool handle_is(const void *kind, const void *handle)
{
    enter();
    bool is_found = find(kind, handle);
    unlock();
    return is_found;
}

bool handle_destroy(const void *kind, const void *handle)
{
    enter();
    struct header *header = find(kind, handle);
    bool is_found = header && tdelete(header, &handles, compare_addresses);
    unlock();
    if (is_found)
        handle_release(header->body);
    return is_found;
}
