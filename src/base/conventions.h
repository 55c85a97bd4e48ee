/* Our code runs on the program's threads, which may have any locale, and may round, flush or trap in any way. */
#pragma once
#include <fenv.h>
#include <locale.h>

struct conventions {
    locale_t locale;
    fenv_t floats;
};

/* Gives those that the thread had. */
struct conventions conventions_make_plain(void);
void conventions_restore(const struct conventions *former);

/* C's defaults, to the end of the block. No job of an arena may be abandoned through that block. */
#define USE_PLAIN_CONVENTIONS \
    __attribute__((cleanup(conventions_restore), unused)) struct conventions former_ = conventions_make_plain()
