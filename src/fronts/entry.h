/* What the generated entry points are made of. Every call of an API passes through one. */
#pragma once
#include <stdatomic.h>

#include "events/events.h"
#include "fronts/forward.h"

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

/* True until the first call has found that no tool listens to calls, and that none are forwarded. */
extern atomic_bool calls_are_observed;

void call_starts(const struct call_event *call);
void call_finishes(const struct call_event *call, const void *result);

/* The variable arguments are the addresses of the call's own, then NULL. */
#define CALL_STARTS(function, ...)                                                                          \
    const bool observed_ = UNLIKELY(atomic_load_explicit(&calls_are_observed, memory_order_acquire));       \
    const struct call_event call_ = {function, (const void *[]){__VA_ARGS__}, __builtin_return_address(0)}; \
    if (observed_)                                                                                          \
    call_starts(&call_)

#define CALL_FINISHES(result) \
    if (observed_)            \
    call_finishes(&call_, result)

/* Returns from a driver entry point if another driver does the work. */
#define CALL_MAY_FORWARD(entry_point, arguments)                                          \
    if (observed_ && forward_takes(&call_)) {                                             \
        static void *_Atomic kept_;                                                       \
        __typeof__(entry_point) *target_ = forward_begin(&call_, &kept_);                 \
        return forward_end(&call_, target_ ? (int)target_ arguments : forward_failure()); \
    }
