/* What all six libraries share on the calling thread: handles, versions and names. */
#pragma once
#include <library_types.h>

#include "api/api.h"
#include "api/description.h"

/* Returns from the calling function unless the condition holds. */
#define REQUIRE(condition, status) \
    do {                           \
        if (!(condition))          \
            return status;         \
    } while (0)
/* Returns from the calling function if the expression gives an error. */
#define TRY(expression)                                \
    do {                                               \
        __typeof__(expression) status_ = (expression); \
        if (status_)                                   \
            return status_;                            \
    } while (0)
/* Stores a result where the program asked for it. False if that is nowhere. */
#define GIVE(pointer, ...) ((pointer) ? (*(pointer) = (__VA_ARGS__), true) : false)

/* The function that this thread is in, as the program's source spells it. */
extern _Thread_local const char *library_function;
extern _Thread_local const struct api_function *library_description;

/* Says once that the current function lacks a feature. `reason` is a string constant. */
void library_gap(const char *reason);

/* Whether the program came through a soname of CUDA 12. Only a function whose row needs `release` may ask. */
bool library_is_older(void);

struct version {
    int major, minor, patch;
};

bool version_property(struct version version, libraryPropertyType type, int *value);

static inline int version_number(struct version version, int major_weight)
{
    return version.major * major_weight + version.minor * 100 + version.patch;
}

/* Handles are looked up before they are followed, so that a stale or foreign one is an error and not a crash.
 * `kind` is any address that stands for their type. A new one is zeroed, or NULL if memory ran out. */
void *handle_create(const void *kind, size_t size);
bool handle_is(const void *kind, const void *handle);
/* False if it is not such a handle. */
bool handle_destroy(const void *kind, const void *handle);
/* For queued work that uses a handle's memory, which the program may destroy before that work has run. */
void handle_keep(void *handle);
void handle_release(void *handle);
/* For a handle that owns more than its own memory. */
void handle_set_finisher(void *handle, void (*finish)(void *handle));
