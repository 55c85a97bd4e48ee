/* The user's CUDA toolkit, and what its nvcc must be told. */
#pragma once
#include "cli/process.h"

/* PATH less the folders that hold an nvcc wrapper, ours or another copy's. */
word_list path_without_wrappers(void);
/* The real nvcc, or NULL. */
const char *find_nvcc(const char *libraries);
const char *require_nvcc(const char *libraries);
/* The toolkit's own folder, or NULL if this nvcc is a script or is spread over the system's folders. */
const char *toolkit_of(const char *nvcc);
const char *toolkit_libraries(const char *toolkit);

/* The user's NVCC_APPEND_FLAGS, followed by ours. */
const char *appended_flags(bool line_information);
