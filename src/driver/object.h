/* What handles stand for. A handle is a checked number and no pointer, so a wrong or stale one is only an error.
 *
 * An object is open from object_create() until object_close(), and lives until its last reference is released.
 * Being open counts as one reference. */
#pragma once
#include "driver/driver.h"

struct context;

/* Its address tells kinds of objects apart. Both functions get the object, and may be NULL. */
struct object_class {
    size_t size;
    void (*close)(void *object);   /* Its handle has just gone stale. Must not wait. */
    void (*destroy)(void *object); /* Its memory is about to be freed. */
};

/* The first member of every object. */
struct object {
    const struct object_class *class;
    void *handle; /* NULL once it is closed. */
    size_t references;
    struct context *context; /* Which closes it when it ends. May be NULL. */
    struct link link;
};

/* Zeroed. NULL if memory ran out. */
void *object_create(const struct object_class *class, struct context *context);
/* NULL unless the handle is that of an open object of this class. */
void *object_find(const struct object_class *class, const void *handle);
/* Does nothing if the object is NULL or closed. */
void object_close(void *pointer);
/* Lets it outlive its context. */
void object_disown(void *pointer);
/* These two accept NULL. */
void *object_retain(void *object);
void object_release(void *pointer);

static inline void *object_handle(const void *object)
{
    return object ? ((const struct object *)object)->handle : NULL;
}

/* Closes the object behind a handle, for the calls that do nothing more. */
CUresult object_close_handle(const struct object_class *class, const void *handle);
