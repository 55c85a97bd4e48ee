/* One cubin's machine code as one PTX module, for NVIDIA GPUs. The simulator never runs the result. */
#pragma once
#include "base/arena.h"
#include "base/text.h"

/* Appends what `nvdisasm -b SMnn -raw -ndf` prints for these instructions. If it cannot, says why in `log`. */
typedef bool lift_decoder(uint32_t architecture, const void *code, size_t size, struct text *listing, struct text *log);

/* Bytes for a thread. */
enum { LIFT_SPARE_STACK = 4096, LIFT_LARGEST_STACK = 512 << 10 };

struct lift_options {
    lift_decoder *decode; /* Called at most once, and only if there is code to lift. */
    /* Which kernels to lift, by mangled name. NULL: all. */
    bool (*is_wanted)(const char *name);
    uint32_t target;      /* The module's `.target`, 90 for sm_90. 0: the oldest that has the instructions it needs. */
    uint32_t spare_stack; /* Beyond the known frames, where the cubin does not tell how deep calls go. */
};

struct lift_kernel {
    const char *name;
    /* NULL if it was lifted. Else one clause, such as "unknown opcode TEX at 0x1a0", and the module lacks it. */
    const char *failure;
};

struct lift_result {
    struct text ptx;
    LIST(struct lift_kernel) kernels; /* The wanted ones. */
    struct arena arena;
};

/* False if the cubin as a whole is refused: it is damaged, its architecture is not one that we lift, or the decoder
 * failed. `log` then gets the cause as one clause. Release the result either way. */
bool lift_cubin(const void *bytes, size_t size, const struct lift_options *options, struct lift_result *result,
                struct text *log);
void lift_release(struct lift_result *result);

/* Whether we lift the machine code of this architecture. */
bool lift_knows(uint32_t architecture);
