/* What the generated entry points are made of. Every call of an API passes through one. */
#pragma once
#include <stdatomic.h>

#include "events/events.h"

#define ENTRY_POINT __attribute__((visibility("default")))

/* The runtime's types are the driver's under other names. A difference in size stops the build. */
#define REINTERPRET(type, value)                               \
    ((union {                                                  \
        __typeof__(value) given;                               \
        type wanted;                                           \
        _Static_assert(sizeof(type) == sizeof(value), #value); \
    }){value})                                                 \
        .wanted

/* Speaks once, since a program may well ask in a loop. */
#define GAP(symbol, reason, status)                  \
    ({                                               \
        static atomic_flag said_ = ATOMIC_FLAG_INIT; \
        if (!atomic_flag_test_and_set(&said_))       \
            api_report_gap(symbol, reason);          \
        status;                                      \
    })

/* True until the first call has found that no tool listens to calls. */
extern atomic_bool calls_are_observed;

void call_starts(const struct call_event *call);
void call_finishes(const struct call_event *call, const void *result);

/* The variable arguments are the addresses of the call's own, then NULL. */
#define CALL_STARTS(symbol, result_type, parameters, ...)                                             \
    const bool observed_ = UNLIKELY(atomic_load_explicit(&calls_are_observed, memory_order_acquire)); \
    const struct call_event call_ = {symbol, result_type, parameters, (const void *[]){__VA_ARGS__},  \
                                     __builtin_return_address(0)};                                    \
    if (observed_)                                                                                    \
    call_starts(&call_)

#define CALL_FINISHES(result) \
    if (observed_)            \
    call_finishes(&call_, result)
