/* The graph of blocks. */
#pragma once
#include "ir/ir.h"

/* Drops unreachable blocks, numbers the rest in reverse post-order, and fills in `sources`.
 * A branch's second target comes before its first. */
void ir_sort_blocks(struct ir_program *program);
/* Numbers the blocks as they stand, and fills in `sources`. */
void ir_number_blocks(struct ir_program *program);
/* Skips empty blocks and joins those that always follow each other. Sorts them. */
void ir_join_blocks(struct ir_program *program);

struct ir_dominance {
    uint32_t first, count; /* The places of a block and its descendants, in a walk of the dominator tree. */
};

/* By block index. The blocks must be sorted. */
struct ir_dominance *ir_find_dominance(const struct ir_program *program);

static inline bool ir_dominates(const struct ir_dominance *dominance, const struct ir_block *above,
                                const struct ir_block *below)
{
    return dominance[below->index].first - dominance[above->index].first < dominance[above->index].count;
}
