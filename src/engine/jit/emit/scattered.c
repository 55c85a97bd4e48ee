/* Accesses whose lanes lie anywhere in an extent: by the CPU's gathers, or else by a loop over the active lanes. */
#include <inttypes.h>

#include "base/cpu.h"
#include "engine/jit/emit/emitter.h"

/* Each lane's offset from `*base`, for this element of the access. */
static term lane_offsets(struct emitter *emitter, ir_value instruction, unsigned element, term *base)
{
    const struct site *site = emitter->plan->site_of[instruction->index];
    const struct checked_site *checked = &emitter->sites[site->index];
    ir_value address = instruction->operands[0];
    int64_t offset = instruction->access.offset - site->lowest + (int64_t)element * instruction->access.size,
            steps[WARP_SIZE];
    *base = checked->host;
    if (instruction->access.space == IR_LOCAL) {
        FOR_ALL_LANES (lane)
            steps[lane] = lane * (int64_t)sizeof(uint32_t);
        term local = emit(emitter, "add <32 x i32> %s, splat (i32 %d)", checked->offsets, (int32_t)offset);
        term words = emit(emitter, "shl <32 x i32> %s, splat (i32 5)",
                          emit(emitter, "and <32 x i32> %s, splat (i32 -4)", local));
        term within = emit(emitter, "and <32 x i32> %s, splat (i32 3)", local);
        return emit(emitter, "or <32 x i32> %s, %s", emit(emitter, "or <32 x i32> %s, %s", words, within),
                    constant_vector(emitter, "i32", WARP_SIZE, steps));
    }
    if (checked->route == ROUTE_GATHER) {
        *base = emit_pointer(emitter, checked->host, offset);
        return checked->offsets;
    }
    const struct shape *shape = shape_of(emitter, address);
    const char *element_type = integer_element(address->type);
    term rows[MOST_ROWS] = {"0"}, first = emit(emitter, "ptrtoint ptr %s to %s", checked->rows[0], element_type);
    for (unsigned row = 1; row < shape->rows; row++)
        rows[row] = emit(emitter, "sub %s %s, %s", element_type,
                         emit(emitter, "ptrtoint ptr %s to %s", checked->rows[row], element_type), first);
    FOR_ALL_LANES (lane)
        steps[lane] = offset + shape_offset(shape, address->type, lane);
    *base = checked->rows[0];
    return emit(emitter, "add <32 x %s> %s, %s", element_type, emit_rows(emitter, element_type, rows, shape->rows),
                constant_vector(emitter, element_type, WARP_SIZE, steps));
}

/* A loop in which the lanes' offsets and values pass through the stack. */
struct lane_loop {
    uint32_t name;
    term pointer;
    term value; /* Points to the lane's. */
};

static struct lane_loop begin_loop(struct emitter *emitter, ir_value instruction, unsigned element)
{
    const char *offset_type = integer_element(instruction->operands[0]->type);
    term base, offsets = lane_offsets(emitter, instruction, element, &base);
    struct lane_loop loop = {.name = emitter->names++};
    emit_line(emitter, "store <32 x %s> %s, ptr %%offsets, align 16", offset_type, offsets);
    emit_line(emitter, "br label %%before%1$u\nbefore%1$u:\nbr label %%loop%1$u\nloop%1$u:", loop.name);
    emit_line(emitter, "%%rest%1$u = phi i32 [%2$s, %%before%1$u], [%%fewer%1$u, %%loop%1$u]", loop.name,
              emitter->masked ? emitter->lanes : "0");
    term lane = emitter->masked ? emit(emitter, "call i32 @llvm.cttz(i32 %%rest%u, i1 true)", loop.name)
                                : arena_format(emitter->arena, "%%rest%u", loop.name);
    lane = emit(emitter, "zext i32 %s to i64", lane);
    term offset = emit_field(emitter, offset_type,
                             emit(emitter, "getelementptr %s, ptr %%offsets, i64 %s", offset_type, lane), 0);
    loop.pointer = emit(emitter, "getelementptr i8, ptr %s, %s %s", base, offset_type, offset);
    loop.value = emit(emitter, "getelementptr %s, ptr %%exchange, i64 %s",
                      integer_element(ir_element_type(&instruction->access)), lane);
    return loop;
}

static void end_loop(struct emitter *emitter, struct lane_loop loop)
{
    if (emitter->masked)
        emit_line(emitter, "%%fewer%1$u = and i32 %%rest%1$u, %2$s", loop.name,
                  emit(emitter, "add i32 %%rest%u, -1", loop.name));
    else
        emit_line(emitter, "%%fewer%1$u = add i32 %%rest%1$u, 1", loop.name);
    term done = emit(emitter, "icmp eq i32 %%fewer%u, %d", loop.name, emitter->masked ? 0 : WARP_SIZE);
    emit_line(emitter, "br i1 %1$s, label %%after%2$u, label %%loop%2$u\nafter%2$u:", done, loop.name);
}

static term gather_pointers(struct emitter *emitter, ir_value instruction, unsigned element)
{
    term base, offsets = lane_offsets(emitter, instruction, element, &base);
    return emit(emitter, "getelementptr i8, ptr %s, %s %s", base,
                integer_type(emitter, instruction->operands[0]->type, WARP_SIZE), offsets);
}

/* Neighbouring elements, as of a structure or an unrolled loop, cost one copy for each lane and not a gather each. */
static bool is_worth_staging(const struct site *site)
{
    const struct ir_access *access = &site->first->access;
    int64_t bytes = site->end - site->lowest;
    return site->is_snapshot && access->space != IR_LOCAL && site->elements > 1 && bytes <= LARGEST_STAGE &&
           bytes <= 2 * (int64_t)site->elements * access->size;
}

static unsigned staged_width(const struct site *site)
{
    unsigned width = 1;
    while (width * site->first->access.size < site->end - site->lowest)
        width *= 2;
    return width;
}

/* All that the site reads, lane after lane. Inactive lanes repeat an active one, so the loop has a fixed length. */
static term stage(struct emitter *emitter, const struct site *site)
{
    enum { UNROLLED = 8 };
    ir_value load = site->first;
    const char *offset_type = integer_element(load->operands[0]->type);
    int64_t bytes = site->end - site->lowest, stride = (int64_t)staged_width(site) * load->access.size;
    term base, offsets = lane_offsets(emitter, load, 0, &base);
    base = emit_pointer(emitter, base, site->lowest - load->access.offset);
    if (emitter->masked) {
        term lane = emit(emitter, "call i32 @llvm.cttz(i32 %s, i1 true)", emitter->lanes);
        term valid = emit_splat(emitter, offset_type, WARP_SIZE,
                                emit(emitter, "extractelement <32 x %s> %s, i32 %s", offset_type, offsets, lane));
        offsets = emit(emitter, "select <32 x i1> %1$s, <32 x %2$s> %3$s, <32 x %2$s> %4$s", emitter->mask, offset_type,
                       offsets, valid);
    }
    uint32_t name = emitter->names++;
    emit_line(emitter, "store <32 x %s> %s, ptr %%offsets, align 16", offset_type, offsets);
    emit_line(emitter, "br label %%before%1$u\nbefore%1$u:\nbr label %%loop%1$u\nloop%1$u:", name);
    emit_line(emitter, "%%lane%1$u = phi i64 [0, %%before%1$u], [%%further%1$u, %%loop%1$u]", name);
    term sources = emit(emitter, "getelementptr %s, ptr %%offsets, i64 %%lane%u", offset_type, name);
    term targets = emit(emitter, "getelementptr [%" PRId64 " x i8], ptr %%exchange, i64 %%lane%u", stride, name);
    for (unsigned lane = 0; lane < UNROLLED; lane++) {
        term offset = emit_field(emitter, offset_type, sources, lane * ir_bits(load->operands[0]->type) / 8);
        term source = emit(emitter, "getelementptr i8, ptr %s, %s %s", base, offset_type, offset);
        emit_line(emitter, "call void @llvm.memcpy.inline(ptr %s, ptr %s, i64 %" PRId64 ", i1 false)",
                  emit_pointer(emitter, targets, lane * stride), source, bytes);
    }
    emit_line(emitter, "%%further%1$u = add i64 %%lane%1$u, %2$d", name, UNROLLED);
    emit_line(emitter, "br i1 %1$s, label %%after%2$u, label %%loop%2$u\nafter%2$u:",
              emit(emitter, "icmp eq i64 %%further%u, 32", name), name);
    return emit(emitter, "load <%u x i%d>, ptr %%exchange, align 16", WARP_SIZE * staged_width(site),
                8 * load->access.size);
}

static term take_staged(struct emitter *emitter, ir_value load, unsigned element)
{
    const struct site *site = emitter->plan->site_of[load->index];
    struct checked_site *checked = &emitter->sites[site->index];
    const char *type = arena_format(emitter->arena, "i%d", 8 * load->access.size);
    if (!checked->staged)
        checked->staged = stage(emitter, site);
    int64_t indexes[WARP_SIZE];
    FOR_ALL_LANES (lane)
        indexes[lane] =
            (int64_t)lane * staged_width(site) + (load->access.offset - site->lowest) / load->access.size + element;
    term values =
        emit_shuffle(emitter, type, WARP_SIZE * staged_width(site), checked->staged, NULL, WARP_SIZE, indexes);
    return load->access.size < 4 ? emit(emitter, "zext <32 x %s> %s to <32 x i32>", type, values) : values;
}

static term gather(struct emitter *emitter, ir_value load, unsigned element)
{
    enum ir_type type = ir_element_type(&load->access);
    const char *vector = integer_type(emitter, type, WARP_SIZE);
    if (support_gathers(&load->access))
        return emit(emitter, "call %s @llvm.masked.gather(<32 x ptr> %s, i32 1, <32 x i1> %s, %s zeroinitializer)",
                    vector, gather_pointers(emitter, load, element), emitter->mask, vector);
    struct lane_loop loop = begin_loop(emitter, load, element);
    term bits = emit(emitter, "load i%d, ptr %s, align 1", 8 * load->access.size, loop.pointer);
    bits = load->access.size < 4 ? emit(emitter, "zext i%d %s to i32", 8 * load->access.size, bits) : bits;
    emit_set_field(emitter, integer_element(type), loop.value, 0, bits);
    end_loop(emitter, loop);
    return emit_field(emitter, vector, "%exchange", 0);
}

static void scatter(struct emitter *emitter, ir_value store, unsigned element)
{
    ir_value value = store->operands[1 + element];
    const char *vector = integer_type(emitter, value->type, WARP_SIZE);
    term values = vector_of(emitter, value, true);
    if (support_gathers(&store->access)) {
        emit_line(emitter, "call void @llvm.masked.scatter(%s %s, <32 x ptr> %s, i32 1, <32 x i1> %s)", vector, values,
                  gather_pointers(emitter, store, element), emitter->mask);
        return;
    }
    emit_set_field(emitter, vector, "%exchange", 0, values);
    struct lane_loop loop = begin_loop(emitter, store, element);
    term bits = emit_field(emitter, integer_element(value->type), loop.value, 0);
    bits = store->access.size < 4 ? emit(emitter, "trunc i32 %s to i%d", bits, 8 * store->access.size) : bits;
    emit_line(emitter, "store i%d %s, ptr %s, align 1", 8 * store->access.size, bits, loop.pointer);
    end_loop(emitter, loop);
}

/* Lane analysis cannot see through `i % n` or an index from memory, yet such lanes mostly lie side by side. */
static bool may_be_regular(const struct emitter *emitter, const struct ir_instruction *instruction)
{
    const struct ir_access *access = &instruction->access;
    const struct checked_site *checked = &emitter->sites[emitter->plan->site_of[instruction->index]->index];
    bool can_mask = cpu_level() >= (access->size < 4 ? CPU_AVX512 : CPU_AVX2);
    return checked->route == ROUTE_GATHER && access->space != IR_LOCAL && access->count == 1 &&
           (can_mask || !emitter->masked);
}

/* Goes on at `kind` if the active lanes are `stride` bytes apart, with lane 0's pointer; else at `not.kind`. */
static term branch_on_stride(struct emitter *emitter, ir_value instruction, int64_t stride, const char *kind,
                             uint32_t name)
{
    const char *element = integer_element(instruction->operands[0]->type);
    term base, offsets = lane_offsets(emitter, instruction, 0, &base);
    int64_t steps[WARP_SIZE];
    FOR_ALL_LANES (lane)
        steps[lane] = lane * stride;
    offsets =
        emit(emitter, "sub <32 x %s> %s, %s", element, offsets, constant_vector(emitter, element, WARP_SIZE, steps));
    term lane = emit(emitter, "call i32 @llvm.cttz(i32 %s, i1 true)", emitter->lanes);
    term first = emit(emitter, "extractelement <32 x %s> %s, i32 %s", element, offsets, lane);
    term differs =
        emit(emitter, "icmp ne <32 x %s> %s, %s", element, offsets, emit_splat(emitter, element, WARP_SIZE, first));
    term strays =
        emit(emitter, "and i32 %s, %s", emit(emitter, "bitcast <32 x i1> %s to i32", differs), emitter->lanes);
    emit_line(emitter, "br i1 %1$s, label %%%2$s%3$u, label %%not.%2$s%3$u\n%2$s%3$u:",
              emit(emitter, "icmp eq i32 %s, 0", strays), kind, name);
    return emit(emitter, "getelementptr i8, ptr %s, %s %s", base, element, first);
}

term emit_gather(struct emitter *emitter, ir_value load, unsigned element)
{
    if (is_worth_staging(emitter->plan->site_of[load->index]))
        return take_staged(emitter, load, element);
    if (!may_be_regular(emitter, load))
        return gather(emitter, load, element);
    const char *narrow = arena_format(emitter->arena, "i%d", 8 * load->access.size);
    const char *loaded = type_name(emitter, narrow, WARP_SIZE),
               *type = integer_type(emitter, ir_element_type(&load->access), WARP_SIZE);
    const char *widen = load->access.size < 4 ? "zext" : "bitcast";
    uint32_t name = emitter->names++;
    term pointer = branch_on_stride(emitter, load, load->access.size, "adjacent", name);
    term adjacent = emit(emitter, "call %1$s @llvm.masked.load(ptr %2$s, i32 1, <32 x i1> %3$s, %1$s zeroinitializer)",
                         loaded, pointer, emitter->mask);
    adjacent = emit(emitter, "%s %s %s to %s", widen, loaded, adjacent, type);
    emit_line(emitter, "br label %%gathered%1$u\nnot.adjacent%1$u:", name);
    pointer = branch_on_stride(emitter, load, 0, "alike", name);
    term alike = emit_splat(emitter, narrow, WARP_SIZE, emit(emitter, "load %s, ptr %s, align 1", narrow, pointer));
    alike = emit(emitter, "%s %s %s to %s", widen, loaded, alike, type);
    emit_line(emitter, "br label %%gathered%1$u\nnot.alike%1$u:", name);
    term apart = gather(emitter, load, element);
    emit_line(emitter, "br label %%apart%1$u\napart%1$u:\nbr label %%gathered%1$u\ngathered%1$u:", name);
    return emit(emitter, "phi %1$s [%2$s, %%adjacent%5$u], [%3$s, %%alike%5$u], [%4$s, %%apart%5$u]", type, adjacent,
                alike, apart, name);
}

void emit_scatter(struct emitter *emitter, ir_value store, unsigned element)
{
    if (!may_be_regular(emitter, store)) {
        scatter(emitter, store, element);
        return;
    }
    const char *type = arena_format(emitter->arena, "<32 x i%d>", 8 * store->access.size);
    term values = vector_of(emitter, store->operands[1], true);
    uint32_t name = emitter->names++;
    term pointer = branch_on_stride(emitter, store, store->access.size, "adjacent", name);
    values = store->access.size < 4 ? emit(emitter, "trunc <32 x i32> %s to %s", values, type) : values;
    emit_line(emitter, "call void @llvm.masked.store(%s %s, ptr %s, i32 1, <32 x i1> %s)", type, values, pointer,
              emitter->mask);
    emit_line(emitter, "br label %%scattered%1$u\nnot.adjacent%1$u:", name);
    scatter(emitter, store, element);
    emit_line(emitter, "br label %%scattered%1$u\nscattered%1$u:", name);
}

bool emit_atomic(struct emitter *emitter, ir_value atomic)
{
    if (!plan_is_plain_atomic(atomic) || emit_site_check(emitter, atomic)->route == ROUTE_INTERPRETER)
        return false;
    ir_value operand = atomic->operands[1];
    const char *element = integer_element(atomic->type), *vector = integer_type(emitter, atomic->type, WARP_SIZE);
    term addend = shape_is_uniform(shape_of(emitter, operand)) ? lane_of(emitter, operand, 0, true) : NULL;
    if (!addend)
        emit_set_field(emitter, vector, "%exchange", 0, vector_of(emitter, operand, true));
    struct lane_loop loop = begin_loop(emitter, atomic, 0);
    term old = emit_field(emitter, element, loop.pointer, 0);
    emit_set_field(
        emitter, element, loop.pointer, 0,
        emit(emitter, "add %s %s, %s", element, old, addend ? addend : emit_field(emitter, element, loop.value, 0)));
    if (emitter->used[atomic->index])
        emit_set_field(emitter, element, loop.value, 0, old);
    end_loop(emitter, loop);
    define_vector(emitter, atomic, emit_field(emitter, vector, "%exchange", 0));
    return true;
}
