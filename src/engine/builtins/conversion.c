#include "engine/builtins/conversion.h"

#include <limits.h>
#include <string.h>

static const char flags[] = "#0- +'";

static const char *read_number(const char *at, int *number, bool *is_argument)
{
    *is_argument = *at == '*';
    if (*is_argument)
        return at + 1;
    for (*number = 0; *at >= '0' && *at <= '9'; at++)
        *number = MINIMUM(*number * 10L + (*at - '0'), INT_MAX);
    return at;
}

static enum argument_kind kind_of(char letter, bool is_long)
{
    if (!letter)
        return ARGUMENT_NONE;
    if (strchr("diouxX", letter))
        return is_long ? ARGUMENT_LONG : ARGUMENT_INT;
    if (strchr("aAeEfFgG", letter))
        return ARGUMENT_DOUBLE;
    return letter == 'c'   ? ARGUMENT_INT
           : letter == 'p' ? ARGUMENT_POINTER
           : letter == 's' ? ARGUMENT_STRING
                           : ARGUMENT_NONE;
}

bool conversion_next(const char *format, struct conversion *conversion)
{
    const char *at = strchr(format, '%');
    if (!at)
        return false;
    *conversion = (struct conversion){.start = at++, .precision = -1, .host_format = "%"};
    char *host = conversion->host_format + 1;

    size_t flag_count = strspn(at, flags);
    for (const char *flag = flags; *flag; flag++)
        if (memchr(at, *flag, flag_count))
            *host++ = *flag;
    at = read_number(at + flag_count, &conversion->width, &conversion->width_is_argument);
    if (*at == '.')
        at = read_number(at + 1, &conversion->precision, &conversion->precision_is_argument);
    host = stpcpy(host, "*.*");

    size_t halvings = strspn(at, "h"), doublings = halvings ? 0 : strspn(at, "lLjzt");
    at += halvings + doublings;
    conversion->kind = kind_of(*at, doublings);
    if (conversion->kind == ARGUMENT_LONG)
        host = stpcpy(host, "ll");
    else if (conversion->kind == ARGUMENT_INT && *at != 'c' && halvings)
        host = stpcpy(host, halvings == 1 ? "h" : "hh");
    *host = *at;
    conversion->end = *at ? at + 1 : at;
    return true;
}
