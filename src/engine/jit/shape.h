/* The algebra of shapes. */
#pragma once
#include "base/map.h"
#include "engine/jit/version.h"

extern const uint64_t no_offsets[WARP_SIZE];

struct shape_tables {
    struct arena *arena;
    struct map offsets;
};

#define VECTOR_SHAPE ((struct shape){.form = FORM_VECTOR, .nan = NAN_EXACT})

/* Scalars with this alignment plus these offsets, which need not be 0 at the start of a row. */
struct shape shape_make(struct shape_tables *tables, enum ir_type type, unsigned rows, unsigned alignment,
                        const uint64_t *offsets);
struct shape shape_of_lanes(struct shape_tables *tables, enum ir_type type, const uint64_t *values);
struct shape shape_of_constant(enum ir_type type, uint64_t bits);
/* Alike throughout each row. */
struct shape shape_flat(unsigned rows, unsigned alignment);
/* The most telling shape that fits the values of both. */
struct shape shape_join(struct shape_tables *tables, enum ir_type type, struct shape one, struct shape other);
/* The shape of a PURE instruction's result, from scalar operands. It may rest on an extension that does not wrap. */
struct shape shape_compute(struct shape_tables *tables, const struct ir_instruction *instruction,
                           const struct shape *operands);

/* The fewest rows within which all lanes are alike, or 0. */
unsigned shape_flat_rows(const struct shape *shape);
/* Do the offsets only fill the zero bits of the scalars? Then no addition of them carries. */
bool shape_is_disjoint(const struct shape *shape);

struct spread {
    int64_t lowest, highest;
};

/* Of the offsets of some consecutive lanes, read as signed. */
struct spread shape_spread(const struct shape *shape, enum ir_type type, unsigned first, unsigned count);

/* Offsets beyond this are left to vector code, so that sums of them cannot overflow. */
enum { WIDEST_SPREAD = 1 << 28 };

static inline bool spread_is_narrow(struct spread spread)
{
    return spread.lowest > -WIDEST_SPREAD && spread.highest < WIDEST_SPREAD;
}

static inline int64_t shape_offset(const struct shape *shape, enum ir_type type, unsigned lane)
{
    return type == IR_B32 ? (int32_t)shape->offsets[lane] : (int64_t)shape->offsets[lane];
}

static inline bool shape_is_uniform(const struct shape *shape)
{
    return shape->form == FORM_SCALAR && shape->rows == 1 && shape->offsets == no_offsets;
}

/* Are the two kept alike in a warp's memory? Both must be of one version. */
static inline bool shape_same_layout(const struct shape *one, const struct shape *other)
{
    return one->form == other->form && one->rows == other->rows && one->offsets == other->offsets &&
           one->known == other->known && one->base == other->base;
}
