/* The PTX that a cubin built with line information carries. */
#pragma once
#include "image/cubin.h"

/* Appends a unit for each text. Lines keep their numbers. */
void embedded_add_units(struct arena *arena, const struct cubin *cubin, const char *name, struct image_choice *choice);
