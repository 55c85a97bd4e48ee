/* One line for many calls, of which the library refuses some. */
#pragma once
#include "numerical.h"

/* Lists the combinations that work, and counts the other statuses. */
static int refusals[32];

static void outcome(int status, const char *first, const char *second, cudaDataType of, const void *result, int count)
{
    if (status) {
        refusals[status]++;
        return;
    }
    note(of, result, count);
    printf(" %s/%s", first, second), show("", 1);
}

static void end_line(void)
{
    EACH (status, COUNT_OF(refusals))
        if (refusals[status])
            printf(", %d times %d", refusals[status], status);
    memset(refusals, 0, sizeof refusals);
    printf("\n");
}
