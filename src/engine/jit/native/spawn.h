/* Starts cusim-compiler so that the program does not notice. */
#pragma once
#include "base/text.h"

/* A socket to the new process, which ends when that is closed. On failure -1, and `log` says why. */
int spawn_compiler(struct text *log);
