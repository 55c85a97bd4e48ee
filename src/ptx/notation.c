/* Reading the notation of forms.c: choices of words, and the targets and versions that they require. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ptx/forms.h"

/* Until this version, instructions that newer architectures have dropped were still accepted for them. */
enum { FIRST_VERSION_WITH_REMOVALS = 64 };

struct span span_of(const char *string)
{
    return (struct span){string ? string : "", string ? strlen(string) : 0};
}

struct span span_split(struct span *rest, char separator)
{
    struct span first = {rest->start, 0};
    while (first.length < rest->length && first.start[first.length] != separator)
        first.length++;
    size_t taken = MINIMUM(first.length + 1, rest->length);
    *rest = (struct span){rest->start + taken, rest->length - taken};
    return first;
}

bool span_unwrap(struct span *span)
{
    if (*span->start != '{')
        return false;
    *span = (struct span){span->start + 1, span->length - 2};
    return true;
}

static bool span_is(struct span span, const char *string)
{
    return *span.start == *string && !strncmp(span.start, string, span.length) && !string[span.length];
}

static bool choice_is(struct span choice, const char *word, struct requirement *requirement)
{
    if (*choice.start == '$') {
        const struct form_set *set = ptx_form_sets;
        while (set->name && !span_is((struct span){choice.start + 1, choice.length - 1}, set->name))
            set++;
        return choices_include(span_of(set->choices), word, requirement);
    }
    if (*choice.start != '~')
        return span_is(choice, word);
    char pattern[64];
    (void)snprintf(pattern, sizeof pattern, "%.*s", (int)choice.length - 1, choice.start + 1);
    return !fnmatch(pattern, word, 0);
}

bool choices_include(struct span choices, const char *word, struct requirement *requirement)
{
    while (choices.length) {
        struct span rest = span_split(&choices, '|');
        if (choice_is(span_split(&rest, '@'), word, requirement)) {
            requirement_add(requirement, rest);
            return true;
        }
    }
    return false;
}

void requirement_add(struct requirement *requirement, struct span text)
{
    struct span last = span_split(&text, '/'), first = span_split(&last, '-');
    if (first.length) {
        uint32_t architecture = strtoul(first.start, NULL, 10);
        requirement->architecture = MAXIMUM(requirement->architecture, architecture);
        requirement->needs_variant |= first.start[first.length - 1] == 'a';
    }
    if (last.length)
        requirement->last_architecture = strtoul(last.start, NULL, 10);
    if (text.length) {
        uint32_t version = (text.start[0] - '0') * 10 + (text.start[2] - '0');
        requirement->version = MAXIMUM(requirement->version, version);
    }
}

const char *requirement_unmet(struct arena *arena, struct requirement requirement, struct ptx_target target,
                              uint32_t version)
{
    uint32_t first = requirement.architecture, last = requirement.last_architecture;
    bool is_past = last && target.architecture > last && version >= FIRST_VERSION_WITH_REMOVALS;
    if (requirement.needs_variant && (target.architecture < first || !target.variant || is_past))
        return arena_format(arena, "needs a .target such as sm_%ua", first);
    if (target.architecture < first)
        return arena_format(arena, "needs .target sm_%u or later", first);
    if (is_past)
        return arena_format(arena, "exists only up to .target sm_%u", last);
    if (version < requirement.version)
        return arena_format(arena, "needs .version %u.%u or later", requirement.version / 10, requirement.version % 10);
    return NULL;
}

/* The first .version that has each architecture, and its variants such as sm_90a. 0 where there is none. */
static const struct {
    uint8_t architecture, plain, specific, family;
} targets[] = {
    {10, 10, 0, 0},    {11, 10, 0, 0},    {12, 12, 0, 0},    {13, 12, 0, 0},    {20, 20, 0, 0},    {21, 20, 0, 0},
    {30, 30, 0, 0},    {32, 40, 0, 0},    {35, 31, 0, 0},    {37, 41, 0, 0},    {50, 40, 0, 0},    {52, 41, 0, 0},
    {53, 42, 0, 0},    {60, 50, 0, 0},    {61, 50, 0, 0},    {62, 50, 0, 0},    {70, 60, 0, 0},    {72, 61, 0, 0},
    {75, 63, 0, 0},    {80, 70, 0, 0},    {86, 71, 0, 0},    {87, 74, 0, 0},    {88, 73, 0, 0},    {89, 78, 0, 0},
    {90, 78, 80, 0},   {100, 86, 86, 88}, {101, 86, 86, 88}, {103, 88, 88, 88}, {110, 90, 90, 90}, {120, 87, 87, 88},
    {121, 88, 88, 88},
};

uint32_t ptx_first_version_of(struct ptx_target target)
{
    for (size_t index = 0; index < COUNT_OF(targets); index++)
        if (targets[index].architecture == target.architecture)
            return !target.variant         ? targets[index].plain
                   : target.variant == 'a' ? targets[index].specific
                                           : targets[index].family;
    return 0;
}
