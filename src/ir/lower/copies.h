/* The operands and details of the built-ins BULK_COPY and TENSOR_COPY. */
#pragma once
#include "ir/ir.h"
#include "ir/lower/tensor_map.h"

enum { BULK_GRANULE = 16 };

/* Both begin with these, all B32. They are 0 where the instruction has none. */
enum {
    COPY_BARRIER, /* An mbarrier's address. The one at that place in each receiving block is told of the bytes. */
    COPY_BLOCKS,  /* A bit for each block that a multicast reaches. */
    COPY_COMMON_COUNT
};

/* The addresses are B64, whatever their space. */
enum {
    BULK_TO = COPY_COMMON_COUNT,
    BULK_FROM,
    BULK_SIZE,
    BULK_SKIPPED_FIRST, /* So many bytes at each end are neither read nor written. */
    BULK_SKIPPED_LAST,
    BULK_SKIPPED_MASK, /* Nor are these of every 16. */
    BULK_OPERAND_COUNT
};

/* B64 generic address, B32 shared address, B32 coordinates, and then im2col's B32 offsets. */
enum { TENSOR_MAP = COPY_COMMON_COUNT, TENSOR_TILE, TENSOR_COORDINATES };

struct copy_style {
    bool signals, multicasts, reduces;
    enum ir_atomic operation; /* Sums are IR_ATOMIC_ADD and extremes unsigned: the type says the rest. */
};

struct bulk_copy {
    struct copy_style style;
    enum ir_space to, from;
    bool writes_zeros;
    uint8_t granule; /* The alignment of both addresses. The size is cut to a multiple of it. */
    enum tensor_type type;
};

struct tensor_copy {
    struct copy_style style;
    enum tensor_layout layout;
    uint8_t rank;
    bool stores;
    bool picks_rows; /* The coordinates are a column and then four rows. */
};
