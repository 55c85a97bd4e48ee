#include "fronts/tools.h"

#include "base/message.h"
#include "base/settings.h"
#include "check/check.h"
#include "profile/profile.h"
#include "report/findings/inside.h"
#include "report/profile/inside.h"
#include "report/trace/inside.h"
#include "stats/stats.h"
#include "trace/trace.h"

void tools_subscribe(void)
{
    if (settings()->profile.is_on && settings()->check.is_on)
        message("the program is checked and not profiled, because a kernel takes one tool's probes. Run them in turn");
    else if (settings()->profile.is_on)
        profile_subscribe(profile_inside);
    if (settings()->stats)
        stats_subscribe();
    if (settings()->check.is_on && !settings()->forward)
        check_subscribe(findings_report_inside);
    if (settings()->trace.is_on)
        trace_subscribe(trace_inside);
}

/* NVTX calls this in the library that NVTX_INJECTION64_PATH names. */
__attribute__((visibility("default"))) int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t))
{
    return trace_attach_nvtx(get_table);
}
