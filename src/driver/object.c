#include "driver/object.h"

#include <stdlib.h>

#include "driver/context.h"

/* A handle looks like an aligned pointer, because programs keep flags in its low and high bits. */
enum { INDEX_SHIFT = 4, INDEX_BITS = 24, GENERATION_BITS = 18, MARK_SHIFT = 46 };

static struct slot {
    struct object *object;
    uint32_t generation;
    uint32_t next_free;
} *slots;
static uint32_t slot_count, slot_capacity;
static uint32_t first_free; /* An index plus one, or 0. */

static uint32_t index_of(const void *handle)
{
    return (uintptr_t)handle >> INDEX_SHIFT & ((1U << INDEX_BITS) - 1);
}

static bool add_slot(void)
{
    if (slot_count == slot_capacity) {
        uint32_t capacity = MAXIMUM(slot_capacity * 2, 256);
        struct slot *grown = capacity <= 1U << INDEX_BITS ? reallocarray(slots, capacity, sizeof *slots) : NULL;
        if (!grown)
            return false;
        slots = grown;
        slot_capacity = capacity;
    }
    slots[slot_count++] = (struct slot){0};
    first_free = slot_count;
    return true;
}

void *object_create(const struct object_class *class, struct context *context)
{
    struct object *object = first_free || add_slot() ? calloc(1, class->size) : NULL;
    if (!object)
        return NULL;
    uintptr_t index = first_free - 1;
    struct slot *slot = &slots[index];
    first_free = slot->next_free;
    slot->object = object;
    uintptr_t generation = slot->generation++ % (1U << GENERATION_BITS);
    uintptr_t handle = (uintptr_t)1 << MARK_SHIFT | (generation << INDEX_BITS | index) << INDEX_SHIFT;
    *object = (struct object){class, (void *)handle, .references = 1, .context = object_retain(context)};
    if (context)
        chain_append(&context->objects, &object->link);
    return object;
}

void *object_find(const struct object_class *class, const void *handle)
{
    struct object *object = index_of(handle) < slot_count ? slots[index_of(handle)].object : NULL;
    return object && object->handle == handle && object->class == class ? object : NULL;
}

void object_close(void *pointer)
{
    struct object *object = pointer;
    if (!object_handle(object))
        return;
    uint32_t index = index_of(object->handle);
    slots[index].object = NULL;
    slots[index].next_free = first_free;
    first_free = index + 1;
    object->handle = NULL;
    chain_remove(&object->link);
    if (object->class->close)
        object->class->close(object);
    object_release(object);
}

CUresult object_close_handle(const struct object_class *class, const void *handle)
{
    void *object = object_find(class, handle);
    if (!object)
        return CUDA_ERROR_INVALID_HANDLE;
    object_close(object);
    return CUDA_SUCCESS;
}

void object_disown(void *pointer)
{
    struct object *object = pointer;
    chain_remove(&object->link);
    object_release(object->context);
    object->context = NULL;
}

void *object_retain(void *object)
{
    if (object)
        ((struct object *)object)->references++;
    return object;
}

void object_release(void *pointer)
{
    struct object *object = pointer;
    if (!object || --object->references)
        return;
    if (object->class->destroy)
        object->class->destroy(object);
    object_release(object->context);
    free(object);
}
