#include "driver/graphs/holdings.h"

#include <stdlib.h>

void held_release(void *pointer, size_t count)
{
    struct object *object = pointer;
    if (object && (object->references -= count) == 1)
        object_close(object);
}

static struct holding *find(const struct holdings *holdings, const void *object)
{
    for (size_t i = 0; i < holdings->count; i++)
        if (holdings->items[i].object == object)
            return &holdings->items[i];
    return NULL;
}

bool holdings_add(struct holdings *holdings, void *object, size_t count)
{
    struct holding *holding = find(holdings, object);
    if (!holding) {
        struct holding *items = reallocarray(holdings->items, holdings->count + 1, sizeof *items);
        if (!items)
            return false;
        holdings->items = items;
        holding = &items[holdings->count++];
        *holding = (struct holding){object, 0};
    }
    holding->count += count;
    holding->object->references += count;
    return true;
}

bool holdings_copy(struct holdings *copy, const struct holdings *original)
{
    if (original->count && !(copy->items = calloc(original->count, sizeof *copy->items)))
        return false;
    for (copy->count = 0; copy->count < original->count; copy->count++) {
        struct holding holding = copy->items[copy->count] = original->items[copy->count];
        holding.object->references += holding.count;
    }
    return true;
}

bool holdings_remove(struct holdings *holdings, void *object, size_t count)
{
    struct holding *holding = find(holdings, object);
    if (!holding || holding->count < count)
        return false;
    if (!(holding->count -= count))
        *holding = holdings->items[--holdings->count];
    held_release(object, count);
    return true;
}

void holdings_release(struct holdings *holdings)
{
    for (size_t i = 0; i < holdings->count; i++)
        held_release(holdings->items[i].object, holdings->items[i].count);
    free(holdings->items);
    *holdings = (struct holdings){0};
}
