/* User objects, conditions and graph memory have no call that destroys them: they close when nothing holds them. */
#pragma once
#include "driver/object.h"

/* Gives up `count` references to such an object. Accepts NULL. */
void held_release(void *pointer, size_t count);

/* References that a graph keeps. An object has an item for each time that it was added. Zero-initialized, there are
 * none. */
struct holdings {
    struct holding {
        struct object *object;
        size_t count;
    } *items;
    size_t count, room;
};

/* Makes new references. These two are false if memory ran out. */
bool holdings_add(struct holdings *holdings, void *object, size_t count);
/* `copy` must be empty. */
bool holdings_copy(struct holdings *copy, const struct holdings *original);
/* False, and nothing changed, if it has fewer. */
bool holdings_remove(struct holdings *holdings, void *object, size_t count);
void holdings_release(struct holdings *holdings);
