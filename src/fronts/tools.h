/* The tools that libcusim.so holds. */
#pragma once

/* Called once, at the first CUDA call. Each tool looks at the settings, and subscribes to events if it is wanted. */
void tools_subscribe(void);
