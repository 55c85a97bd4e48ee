/* How a mistake is reported. Any thread may call these.
 *
 *     if (!finding_repeats(kind, place, other, lanes))
 *         finding_report(&(struct finding){...});
 *
 * A finding is known by its kind, its place and one other place, such as the other access of a race. The first
 * occurrence is sent to the command at once, and later ones are only counted. The command merges those of the same
 * source lines, also across kernels and processes. */
#pragma once
#include "check/place.h"
#include "records/finding_kinds.h"

enum { MOST_RELATED_SITES = 6 };

struct site {
    const char *label; /* Of a related site, as in "the other write" or "allocated here". NULL ends the list. */
    const struct place *place;
    const char *kernel; /* Of a host place that launches one: its name in the PTX, so that its stubs are passed over. */
    bool has_thread;
    uint32_t block[3], thread[3];
};

struct finding {
    enum finding_kind kind;
    const char *sentence; /* What is wrong, in the manner of a compiler: no capital, no full stop. */
    const char *advice;   /* The usual fix, likewise. May be NULL. */
    struct site site, related[MOST_RELATED_SITES];
    const struct place *other; /* What tells it from others of its kind and place. May be NULL. */
    uint64_t count;            /* 0 stands for 1. */
};

/* True if it was reported before, or its kind is ignored; then `count` is added. Takes no lock. */
bool finding_repeats(enum finding_kind kind, const struct place *place, const struct place *other, uint64_t count);
/* Keeps nothing of `finding`. If it was reported before it is only counted. */
void finding_report(const struct finding *finding);
/* Takes back all occurrences so far. */
void finding_withdraw(enum finding_kind kind, const struct place *place, const struct place *other);
/* Sends the counts that have changed. It is called whenever work ends, and at exit. */
void findings_flush(void);

/* False for a kind that the user ignores, which need not be looked for. */
bool finding_is_wanted(enum finding_kind kind);
/* Whether anything was reported in a kernel, which then explains its fault. */
bool findings_explain_fault(void);

/* The next free one of its related sites becomes this one, if that has a place and there is room. */
void finding_relate(struct finding *finding, struct site site);
/* Tells the command that a kernel is looked into, so that it can tell a clean run from one that saw nothing. */
void findings_note_chosen_kernel(void);

/* For check.c. `render` takes the records that no command does. */
void findings_start(void (*render)(json_t *record));
/* The process is about to end. */
void findings_end(void);
