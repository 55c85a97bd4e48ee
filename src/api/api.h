/* What the implementations of every API share with their entry points. */
#pragma once
#include "base/common.h"

/* What a null stream means in the current call: CU_STREAM_PER_THREAD beneath a _ptds or _ptsz variant, and
 * CU_STREAM_LEGACY otherwise. */
struct CUstream_st *api_default_stream(void);
/* Returns the thread's former choice. */
bool api_use_per_thread_stream(bool per_thread);

/* Tells the user why `what`, a function or one of its features, returns NOT_SUPPORTED. */
void api_report_gap(const char *what, const char *reason);

struct api_status_name {
    int status;
    const char *name;
};

/* NULL if the status is not among them. */
const char *api_status_name(const struct api_status_name *names, size_t count, int status);
/* As the newest runtime names it, or NULL. */
const char *api_runtime_status_name(int status);
/* The driver and the runtime number their statuses alike, so one description serves both. */
const char *api_status_description(int status);
