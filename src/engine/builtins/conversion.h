/* One conversion of a printf format, reduced to what is safe to hand to the host's printf. */
#pragma once
#include "base/common.h"

enum argument_kind { ARGUMENT_NONE, ARGUMENT_INT, ARGUMENT_LONG, ARGUMENT_DOUBLE, ARGUMENT_POINTER, ARGUMENT_STRING };

struct conversion {
    const char *start, *end; /* In the format. */
    enum argument_kind kind; /* ARGUMENT_NONE: not a conversion that we know, so it is printed as it stands. */
    bool width_is_argument, precision_is_argument;
    int width, precision; /* The precision is negative if there is none. */
    char host_format[16]; /* It takes the width, the precision and then the argument. */
};

/* Finds the first conversion. False if there is none. */
bool conversion_next(const char *format, struct conversion *conversion);
