#include "driver/graphs/holdings.h"

#include <stdlib.h>

void held_release(void *pointer, size_t count)
{
    struct object *object = pointer;
    if (object && (object->references -= count) == 1)
        object_close(object);
}

bool holdings_add(struct holdings *holdings, void *object, size_t count)
{
    if (holdings->count == holdings->room) {
        size_t room = 2 * holdings->room + 1;
        struct holding *items = reallocarray(holdings->items, room, sizeof *items);
        if (!items)
            return false;
        holdings->items = items;
        holdings->room = room;
    }
    holdings->items[holdings->count++] = (struct holding){object, count};
    ((struct object *)object)->references += count;
    return true;
}

bool holdings_copy(struct holdings *copy, const struct holdings *original)
{
    if (original->count && !(copy->items = calloc(original->count, sizeof *copy->items)))
        return false;
    copy->room = original->count;
    for (copy->count = 0; copy->count < original->count; copy->count++) {
        struct holding holding = copy->items[copy->count] = original->items[copy->count];
        holding.object->references += holding.count;
    }
    return true;
}

bool holdings_remove(struct holdings *holdings, void *object, size_t count)
{
    size_t held = 0, first = holdings->count;
    while (first && held < count)
        if (holdings->items[--first].object == object)
            held += holdings->items[first].count;
    if (held < count)
        return false;
    for (size_t i = holdings->count; i-- > first + 1;)
        if (holdings->items[i].object == object)
            holdings->items[i] = holdings->items[--holdings->count];
    if (!(holdings->items[first].count = held - count))
        holdings->items[first] = holdings->items[--holdings->count];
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
