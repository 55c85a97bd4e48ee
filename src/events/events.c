#include "events/events.h"

struct subscriber *events_subscribers;

void events_subscribe(struct subscriber *subscriber)
{
    subscriber->next = events_subscribers;
    events_subscribers = subscriber;
}
