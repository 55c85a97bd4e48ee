#include "fronts/entry.h"

#include <pthread.h>

#include "base/settings.h"
#include "fronts/tools.h"

atomic_bool calls_are_observed = true;

static void start_tools(void)
{
    tools_subscribe();
    bool observed = settings()->forward;
    for (const struct subscriber *subscriber = events_subscribers; subscriber; subscriber = subscriber->next)
        observed |= subscriber->call_started || subscriber->call_finished;
    atomic_store_explicit(&calls_are_observed, observed, memory_order_release);
}

void call_starts(const struct call_event *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_tools);
    PUBLISH(call_started, call);
}

void call_finishes(const struct call_event *call, const void *result)
{
    PUBLISH(call_finished, call, result);
}
