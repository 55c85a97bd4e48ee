#include "api/driver.h"
#include "base/message.h"

static _Thread_local bool uses_per_thread_stream;

CUstream api_default_stream(void)
{
    return uses_per_thread_stream ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

bool api_use_per_thread_stream(bool per_thread)
{
    bool former = uses_per_thread_stream;
    uses_per_thread_stream = per_thread;
    return former;
}

void api_report_gap(const char *what, const char *reason)
{
    message("%s is not supported: %s.", what, reason);
}
