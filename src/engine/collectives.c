/* Lanes that meet: at a collective with their fellow members, or at a barrier with the whole warp. */
#include <string.h>

#include "engine/barriers.h"
#include "engine/kernel.h"
#include "engine/warp.h"

/* Folds the members in halves. */
static uint32_t reduce(const struct warp *warp, enum ir_operation combine, uint32_t members)
{
    ir_meaning *meaning = ir_meaning_of(combine, IR_B32, IR_B32);
    union lanes values = {0}, upper = {0}, combined;
    uint32_t count = 0;
    FOR_EACH_BIT (lane, members)
        values.b32[count++] = warp->values[lane];
    while (count > 1) {
        uint32_t pairs = count / 2;
        count -= pairs;
        memcpy(upper.b32, &values.b32[count], pairs * sizeof(uint32_t));
        meaning(&combined, &values, &upper, &values);
        memcpy(values.b32, combined.b32, pairs * sizeof(uint32_t));
    }
    return values.b32[0];
}

static uint32_t lanes_holding(const struct warp *warp, uint64_t value)
{
    uint32_t lanes = 0;
    FOR_ALL_LANES (lane)
        lanes |= (uint32_t)(warp->values[lane] == value) << lane;
    return lanes;
}

static void compute(const struct warp *warp, const struct ir_instruction *instruction, uint32_t lanes,
                    union lanes *result)
{
    uint32_t votes = instruction->operation == IR_BALLOT ? lanes_holding(warp, 1) : 0, reduced = 0, total = 0;
    FOR_EACH_BIT (lane, lanes) {
        uint32_t members = warp->members[lane] & lanes, source = warp->sources[lane] % WARP_SIZE;
        switch (instruction->operation) {
        case IR_BALLOT: result->b32[lane] = votes & members; break;
        case IR_SHUFFLE: result->b32[lane] = lanes >> source & 1 ? warp->values[source] : 0; break;
        case IR_MATCH: result->b32[lane] = lanes_holding(warp, warp->values[lane]) & members; break;
        default:
            if (members != reduced)
                total = reduce(warp, instruction->combine, members);
            reduced = members;
            result->b32[lane] = total;
        }
    }
}

bool warp_meet(struct warp *warp, uint32_t lanes, const struct ir_instruction *instruction, union lanes *result,
               const union lanes *a, const union lanes *b, const union lanes *c)
{
    uint32_t needed = ir_is_barrier(instruction) ? ALL_LANES : 0;
    FOR_EACH_BIT (lane, instruction->operand_count ? lanes : 0) {
        needed |= warp->members[lane] = a->b32[lane];
        warp->values[lane] = lanes_get(b, instruction->operands[1]->type, lane);
        if (instruction->operand_count > 2)
            warp->sources[lane] = lanes_get(c, instruction->operands[2]->type, lane);
    }
    if (!ir_is_barrier(instruction) && !(needed & warp->live & ~lanes)) {
        compute(warp, instruction, lanes, result);
        return true;
    }
    FOR_EACH_BIT (lane, lanes)
        warp->resume[lane] = instruction->block->index;
    warp->blocked |= lanes;
    warp_choose(warp);
    return false;
}

static const struct ir_instruction *blocked_at(const struct warp *warp, unsigned lane)
{
    return waiting_instruction(plan_block(&warp->block->kernel->plan, warp->resume[lane]));
}

/* The lanes that wait for the same thing as this one. */
static uint32_t fellows(const struct warp *warp, unsigned first)
{
    const struct ir_instruction *instruction = blocked_at(warp, first);
    uint32_t lanes = 0;
    FOR_EACH_BIT (lane, warp->blocked)
        if (blocked_at(warp, lane)->operation == instruction->operation &&
            (ir_is_barrier(instruction) || warp->members[lane] == warp->members[first]))
            lanes |= 1U << lane;
    return lanes;
}

static void arrive(struct warp *warp, const struct ir_instruction *instruction)
{
    unsigned first = __builtin_ctz(warp->blocked);
    uint32_t votes = 0;
    FOR_EACH_BIT (lane, instruction->operation == IR_BARRIER ? warp->blocked : 0)
        votes += warp->sources[lane];
    if (instruction->operand_count && warp->members[first] >= BARRIER_COUNT)
        warp_fault(warp, first, instruction, (struct fault){.kind = IR_FAULT_ILLEGAL_INSTRUCTION});
    switch (instruction->operation) {
    case IR_BARRIER: barrier_wait(warp, warp->members[first], warp->values[first], votes); break;
    case IR_BARRIER_ARRIVE: barrier_arrive(warp, warp->members[first], warp->values[first]); break;
    case IR_CLUSTER_ARRIVE: cluster_barrier_arrive(warp); break;
    default: cluster_barrier_wait(warp);
    }
}

void warp_resolve(struct warp *warp)
{
    for (uint32_t rest = warp->blocked; rest;) {
        unsigned first = __builtin_ctz(rest);
        const struct ir_instruction *instruction = blocked_at(warp, first);
        uint32_t lanes = fellows(warp, first);
        rest &= ~lanes;
        if (ir_is_barrier(instruction)) {
            if (lanes == warp->live)
                arrive(warp, instruction);
        } else if (!(warp->members[first] & warp->live & ~lanes)) {
            union lanes result = {0};
            compute(warp, instruction, lanes, &result);
            warp_release(warp, lanes, &result);
        }
    }
}
