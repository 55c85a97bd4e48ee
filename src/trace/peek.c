#include "trace/peek.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/host_access.h"

enum { LONGEST_STRING = 1024, MOST_BYTES = 64 };

size_t peek(void *copy, uint64_t address, size_t size)
{
    /* A piece is read whole or not at all. */
    size_t first = MINIMUM(size, rest_of_page(address));
    struct iovec pieces[] = {{(void *)(uintptr_t)address, first}, {(void *)(uintptr_t)(address + first), size - first}};
    ssize_t count = process_vm_readv(gettid(), &(struct iovec){copy, size}, 1, pieces, COUNT_OF(pieces), 0);
    return MAXIMUM(count, 0);
}

uint64_t peek_unsigned(uint64_t address, size_t size)
{
    uint64_t word = 0;
    peek(&word, address, MINIMUM(size, sizeof word));
    return word;
}

int64_t peek_signed(uint64_t address, size_t size)
{
    unsigned unused_bits = 64 - 8 * MINIMUM(size, sizeof(int64_t));
    return (int64_t)(peek_unsigned(address, size) << unused_bits) >> unused_bits;
}

json_t *peek_integer(uint64_t address, size_t size, bool is_signed)
{
    if (is_signed)
        return json_integer(peek_signed(address, size));
    uint64_t value = peek_unsigned(address, size);
    return value <= INT64_MAX ? json_integer((json_int_t)value) : json_sprintf("%" PRIu64, value);
}

/* The shortest decimal that is this float, so that 0.1f does not come out as 0.10000000149. */
static double widen(float value)
{
    char digits[32];
    for (int precision = 6; precision <= 9; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtof(digits, NULL) == value)
            break;
    }
    return strtod(digits, NULL);
}

json_t *peek_float(uint64_t address, size_t size)
{
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } word = {peek_unsigned(address, size)};
    double value = size == sizeof(float) ? widen(word.narrow) : word.wide;
    return isfinite(value) ? json_real(value) : json_sprintf("%f", value);
}

json_t *peek_string(uint64_t address, size_t limit)
{
    char text[LONGEST_STRING + sizeof "..."] = "";
    if (!peek(text, address, MINIMUM(limit, LONGEST_STRING)))
        return record_address(address);
    if (strlen(text) == LONGEST_STRING)
        memcpy(text + LONGEST_STRING, "...", sizeof "...");
    return json_pack("{so}", "string", record_text(text));
}

json_t *peek_bytes(uint64_t address, size_t size)
{
    unsigned char bytes[MOST_BYTES];
    char digits[2 * MOST_BYTES + 1] = "";
    size_t count = peek(bytes, address, MINIMUM(size, MOST_BYTES));
    for (size_t index = 0; index < count; index++)
        (void)snprintf(digits + 2 * index, 3, "%02x", bytes[index]);
    return json_sprintf("<%s%s>", digits, count < size ? "..." : "");
}
