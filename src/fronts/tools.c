#include "fronts/tools.h"

#include "base/settings.h"
#include "stats/stats.h"

void tools_subscribe(void)
{
    if (settings()->stats)
        stats_subscribe();
}
