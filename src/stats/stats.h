/* CUSIM_STATS=1: counts of what a program's kernels did, and of how they ran, on standard error at exit. */
#pragma once

void stats_subscribe(void);
