#include "base/conventions.h"

struct conventions conventions_make_plain(void)
{
    /* glibc has this locale built in, so it is neither allocated nor refused. */
    struct conventions former = {.locale = uselocale(newlocale(LC_ALL_MASK, "C", NULL))};
    fegetenv(&former.floats);
    fesetenv(FE_DFL_ENV);
    return former;
}

void conventions_restore(const struct conventions *former)
{
    fesetenv(&former->floats);
    freelocale(uselocale(former->locale));
}
