/* The variables that put a process and its children under cusim. */
#pragma once
#include "cli/process.h"

struct environment {
    const char *libraries;
    word_list changed; /* The names of the variables that were set. */
};

void environment_set(struct environment *environment, const char *name, const char *value);
/* Doing it again, as a nested `cusim run` does, adds nothing. */
void environment_enter(struct environment *environment);
/* Adds what this one program needs: if its DT_RPATH would beat LD_LIBRARY_PATH, redirection. */
void environment_fit(struct environment *environment, int program);
