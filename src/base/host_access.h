/* Whether memory that a program names can be used without a signal. */
#pragma once
#include "base/common.h"

enum { SMALLEST_PAGE = 4096 };

static inline size_t rest_of_page(uintptr_t address)
{
    return SMALLEST_PAGE - address % SMALLEST_PAGE;
}

/* Leaves errno alone. */
bool host_can_access(const void *address, size_t size, bool write);
