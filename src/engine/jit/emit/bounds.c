/* The check of a site's bounds and alignment. If it fails, the interpreter finds the fault or a better extent. */
#include <inttypes.h>

#include "engine/jit/emit/emitter.h"

struct region {
    enum ir_type type;
    const char *element; /* Of addresses. */
    term start, size, host;
    enum side_exit exit;
};

static term special_field(struct emitter *emitter, enum ir_special special)
{
    return emit_field(emitter, "i32", "%block", offsetof(struct block, specials) + special * sizeof(uint64_t));
}

static struct region find_region(struct emitter *emitter, const struct site *site)
{
    const struct block_layout *layout = &emitter->version->kernel->layout;
    enum ir_space space = site->first->access.space;
    struct region region = {ir_address_type(space), integer_element(ir_address_type(space)), .start = "0",
                            .exit = SIDE_EXIT_SCHEDULER};
    if (space < IR_SHARED) {
        size_t extent = layout->extents + site->index * sizeof(struct extent);
        region.start = emit_field(emitter, "i64", "%block", extent + offsetof(struct extent, start));
        region.size = emit_field(emitter, "i64", "%block", extent + offsetof(struct extent, size));
        region.host = emit_field(emitter, "ptr", "%block", extent + offsetof(struct extent, host));
        region.exit = space == IR_GENERIC ? SIDE_EXIT_GENERIC : SIDE_EXIT_GLOBAL;
    } else if (space == IR_LOCAL) {
        region.size = special_field(emitter, IR_STACK_SIZE);
        region.host = emit_field(emitter, "ptr", "%warp", offsetof(struct warp, local));
    } else if (space == IR_PARAMETERS) {
        region.size = arena_format(emitter->arena, "%u", emitter->plan->program->parameter_size);
        region.host = emit_pointer(emitter, "%block", layout->parameters);
    } else {
        region.start = emitter->version->specialization.clustered ? special_field(emitter, IR_SHARED_ORIGIN) : "0";
        region.size = emit_field(emitter, "i32", "%block", offsetof(struct block, shared_size));
        region.host = emit_pointer(emitter, "%block", layout->shared);
    }
    return region;
}

/* The first offset into the region at which this many bytes no longer fit. */
static term limit_for(struct emitter *emitter, const struct region *region, int64_t bytes)
{
    return emit(emitter, "call %s @llvm.usub.sat(%s %s, %s %" PRId64 ")", region->element, region->element,
                region->size, region->element, bytes - 1);
}

/* Returns each lane's offset into the region, at the site's lowest offset. */
static term check_lanes(struct emitter *emitter, const struct site *site, const struct region *region)
{
    const char *element = region->element, *type = type_name(emitter, element, WARP_SIZE);
    term addresses = vector_of(emitter, site->first->operands[0], true);
    term shift = emit_splat(emitter, element, WARP_SIZE,
                            emit(emitter, "sub %s %" PRId64 ", %s", element, site->lowest, region->start));
    term offsets = emit(emitter, "add %s %s, %s", type, addresses, shift);
    term limit = emit_splat(emitter, element, WARP_SIZE, limit_for(emitter, region, site->end - site->lowest));
    term valid = emit(emitter, "icmp ult %s %s, %s", type, offsets, limit);
    term low_bits = emit(emitter, "and %s %s, splat (%s %u)", type, addresses, element, site->alignment - 1);
    term aligned = emit(emitter, "icmp eq %s %s, splat (%s %u)", type, low_bits, element,
                        -(uint32_t)site->aligned_offset % site->alignment);
    emit_require_lanes(emitter, emit(emitter, "and <32 x i1> %s, %s", valid, aligned), region->exit);
    return offsets;
}

static term check_row(struct emitter *emitter, const struct site *site, const struct region *region, unsigned row,
                      bool lanes_are_checked)
{
    ir_value address = site->first->operands[0];
    const struct shape *shape = shape_of(emitter, address);
    const char *element = region->element;
    unsigned count = WARP_SIZE / shape->rows;
    struct spread spread = shape_spread(shape, region->type, row * count, count);
    term scalar = lane_of(emitter, address, row * count, true);
    term offset =
        emit(emitter, "sub %s %s, %s", element,
             emit(emitter, "add %s %s, %" PRId64, element, scalar, site->lowest + spread.lowest), region->start);
    term low_bits = "0";
    if (shape->alignment < __builtin_ctz(site->alignment) || site->aligned_offset % (int32_t)site->alignment)
        low_bits = emit(emitter, "and %s %s, %u", element,
                        emit(emitter, "add %s %s, %d", element, scalar, site->aligned_offset), site->alignment - 1);
    if (emitter->masked && shape->rows > 1) {
        /* A row with no active lane has any scalar, and is sent where reading is harmless. */
        term is_idle = emit(emitter, "icmp eq i32 %s, 0",
                            emit(emitter, "and i32 %s, %u", emitter->lanes, ((1U << count) - 1) << row * count));
        offset = emit(emitter, "select i1 %s, %s 0, %s %s", is_idle, element, element, offset);
        low_bits = emit(emitter, "select i1 %s, %s 0, %s %s", is_idle, element, element, low_bits);
    }
    if (!lanes_are_checked) {
        term limit = limit_for(emitter, region, site->end - site->lowest + spread.highest - spread.lowest);
        term valid = emit(emitter, "icmp ult %s %s, %s", element, offset, limit);
        emit_require(emitter,
                     emit(emitter, "and i1 %s, %s", valid, emit(emitter, "icmp eq %s %s, 0", element, low_bits)),
                     region->exit);
    }
    if (site->first->access.space == IR_LOCAL)
        return offset;
    return emit_pointer(emitter, emit(emitter, "getelementptr i8, ptr %s, %s %s", region->host, element, offset),
                        -spread.lowest);
}

static struct checked_site check_site(struct emitter *emitter, const struct site *site)
{
    const struct shape *shape = shape_of(emitter, site->first->operands[0]);
    struct checked_site checked = {.route = support_route(emitter->version, site, shape)};
    if (checked.route == ROUTE_INTERPRETER)
        return checked;
    struct region region = find_region(emitter, site);
    checked.host = region.host;
    if (checked.route == ROUTE_GATHER || support_checks_lanes(emitter->version, site, shape))
        checked.offsets = check_lanes(emitter, site, &region);
    for (unsigned row = 0; checked.route == ROUTE_ROWS && row < shape->rows; row++)
        checked.rows[row] = check_row(emitter, site, &region, row, checked.offsets);
    return checked;
}

const struct checked_site *emit_site_check(struct emitter *emitter, ir_value access)
{
    const struct site *site = emitter->plan->site_of[access->index];
    if (site->first == access)
        emitter->sites[site->index] = check_site(emitter, site);
    return &emitter->sites[site->index];
}
