/* Count and time by function. A launch counts under its kernel's name. */
#pragma once
#include <stdio.h>

#include "records/record.h"

/* `totals` is an object, empty at first. */
void summary_add(json_t *totals, const json_t *call);
void summary_print(json_t *totals, FILE *file);
