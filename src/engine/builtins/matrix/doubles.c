/* Products of doubles, which a GPU works out with one fused multiply-add after another, from C. */
#include <math.h>

#include "base/cpu.h"
#include "engine/builtins/matrix/factors.h"
#include "engine/builtins/matrix/tile.h"
#include "ir/meaning.h"

/* The lane of B that has word `k` of the column that a lane has in register `parity` of C. */
static inline size_t lane_of_b(size_t lane, size_t parity, size_t k)
{
    return (lane % BLOCK_WORDS * 2 + parity) * BLOCK_WORDS + k;
}

void multiply_doubles_slowly(const struct ir_call *call)
{
    const struct product *product = call->detail;
    ir_meaning *multiply_add = ir_meaning_of(IR_FLOAT_MULTIPLY_ADD, IR_B64, IR_B64);
    for (size_t index = 0; index < product_sum_count(product); index++) {
        union lanes left, right, sums = *call->operands[index];
        for (size_t k = 0; k < (size_t)product->depth * BLOCK_WORDS; k++) {
            const union lanes *a = operands_of_a(call)[k / BLOCK_WORDS * product->row_groups + index / 2];
            const union lanes *b = operands_of_b(call)[k / BLOCK_WORDS];
            FOR_ALL_LANES (lane) {
                left.b64[lane] = a->b64[lane - lane % BLOCK_WORDS + k % BLOCK_WORDS];
                right.b64[lane] = b->b64[lane_of_b(lane, index % 2, k % BLOCK_WORDS)];
            }
            ir_evaluate(multiply_add, product->rounding, call->results[index], &left, &right, &sums);
            sums = *call->results[index];
        }
    }
}

/* One row of one register. */
typedef double quad __attribute__((vector_size(BLOCK_WORDS * sizeof(double)), aligned(sizeof(double)), may_alias));

/* A NaN stays one, so it is enough to look for them in the sum of the results. */
CPU_VERSIONS(multiply_to_nearest, (const struct ir_call *call, bool *has_nan), (call, has_nan))
{
    const struct product *product = call->detail;
    quad total = {0};
    for (size_t block = 0; block < product->depth; block++) {
        const double *b = operands_of_b(call)[block]->f64;
        for (size_t index = 0; index < product_sum_count(product); index++) {
            const double *a = operands_of_a(call)[block * product->row_groups + index / 2]->f64;
            const quad *from = (const quad *)(block ? call->results[index] : call->operands[index]);
            quad *to = (quad *)call->results[index], columns[BLOCK_WORDS];
#pragma GCC unroll 4
            for (size_t k = 0; k < BLOCK_WORDS; k++)
                columns[k] = (quad){b[lane_of_b(0, index % 2, k)], b[lane_of_b(1, index % 2, k)],
                                    b[lane_of_b(2, index % 2, k)], b[lane_of_b(3, index % 2, k)]};
#pragma GCC unroll 8
            for (size_t row = 0; row < BLOCK_LINES; row++) {
                quad sums = from[row];
#pragma GCC unroll 4
                for (size_t k = 0; k < BLOCK_WORDS; k++) {
                    double left = a[row * BLOCK_WORDS + k];
                    sums = (quad){fma(left, columns[k][0], sums[0]), fma(left, columns[k][1], sums[1]),
                                  fma(left, columns[k][2], sums[2]), fma(left, columns[k][3], sums[3])};
                }
                to[row] = sums;
                total += sums;
            }
        }
    }
    *has_nan = isnan(total[0] + total[1] + total[2] + total[3]);
}

void multiply_doubles(const struct ir_call *call)
{
    const struct product *product = call->detail;
    bool needs_care = product->rounding != IR_NEAREST;
    if (!needs_care)
        multiply_to_nearest_versions[cpu_level()](call, &needs_care);
    if (needs_care)
        multiply_doubles_slowly(call);
}
