/* The files that a command's reports go to. */
#pragma once
#include <stdio.h>

#include "base/common.h"

struct output {
    const char *path; /* NULL if it was not asked for, and then these functions pass it over. */
    FILE *file;
    bool is_new, is_standard;
    int error;
};

/* Whether both are paths of one plain file. Either may be NULL. */
bool is_same_file(const char *first, const char *second);
/* STDOUT_FILENO for "-", and that or STDERR_FILENO for any other name of where they lead. Else -1. */
int standard_stream_named(const char *path);

/* Fails unless all can be written, each is a file of its own, and none is among `inputs`, which ends with NULL.
 * They keep what they hold. */
void outputs_open(struct output *outputs, size_t count, const char *const *inputs);
void outputs_empty(struct output *outputs, size_t count);
/* Instead of that: removes those that were not there before. */
void outputs_abandon(struct output *outputs, size_t count);
void outputs_flush(struct output *outputs, size_t count);
/* Flushes, and fails if anything was lost. */
void outputs_finish(struct output *outputs, size_t count);
