/* Finding a library that cusim stands in for. */
#pragma once
#include "base/text.h"

/* Opens the driver that calls are forwarded to. If there is none, returns NULL and says why in `error`. */
void *original_driver(struct text *error);
