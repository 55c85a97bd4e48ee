/* tex and tld4: from coordinates to the texels that take part, and their weights. */
#include <math.h>
#include <stdatomic.h>

#include "base/message.h"
#include "engine/builtins/textures/sampling.h"

static const union lanes zeros;

/* One instruction's read of one texture. */
struct read {
    struct group group;
    const struct ir_texture_read *form;
    unsigned axes; /* Along which texels are chosen. */
    const union lanes *layer, *coordinates[3], *offsets[3];
    const union lanes *const *level_operands;
    lane_integers slices;
    uint32_t *results[TEXTURE_CHANNELS];
};

/* The two texels around a coordinate, and the weight of the second. Without filtering there is only the first. */
struct span {
    lane_integers indices[2], weights;
};

/* To a GPU, a 1D array without layers is a plane of one row, and a read of it has y = 0. */
static enum ir_geometry geometry_wanted(const struct ir_texture_read *form)
{
    return form->geometry == IR_LINE && !form->is_layered && !form->by_index ? IR_PLANE : form->geometry;
}

/* NaNs and subnormals count as 0. */
ALWAYS_INLINE float limit_coordinate(float value, float limit)
{
    value = fabsf(value) >= 0x1p-126F ? value : 0;
    value = value < limit ? value : limit;
    return value > -limit ? value : -limit;
}

ALWAYS_INLINE void apply_mode(enum address_mode mode, int32_t size, int32_t *restrict indices)
{
    int32_t period = mode == ADDRESS_MIRROR ? 2 * size : size;
    float per_period = 1 / (float)period;
    if (mode == ADDRESS_CLAMP)
        FOR_ALL_LANES (lane)
            indices[lane] = clamp(indices[lane], 0, size - 1);
    else if (mode == ADDRESS_BORDER)
        FOR_ALL_LANES (lane)
            indices[lane] = (uint32_t)indices[lane] < (uint32_t)size ? indices[lane] : OUTSIDE;
    else
        FOR_ALL_LANES (lane) {
            int32_t index = indices[lane] - (int32_t)floorf(((float)indices[lane] + 0.5F) * per_period) * period;
            indices[lane] = index < size ? index : period - 1 - index;
        }
}

/* In 256ths of a texel. A normalized coordinate is first cut off at 21 binary places, or more for a large texture. */
ALWAYS_INLINE void find_positions(const struct texture *texture, unsigned axis, uint32_t size, double rounding,
                                  const float *coordinates, int32_t *restrict positions)
{
    if (!texture->is_normalized) {
        FOR_ALL_LANES (lane)
            positions[lane] = (int32_t)floor((double)limit_coordinate(coordinates[lane], 0x1p21F) * WHOLE + rounding);
        return;
    }
    bool repeats = texture->modes[axis] == ADDRESS_WRAP || texture->modes[axis] == ADDRESS_MIRROR;
    double steps = size > 1 << 14 ? 0x1p22 : 0x1p21, scale = size / steps * WHOLE, period = repeats ? 2 : 0;
    float limit = repeats ? 0x1p24F : 2 + 64.0F / (float)size;
    FOR_ALL_LANES (lane) {
        double coordinate = limit_coordinate(coordinates[lane], limit);
        double fixed = floor(coordinate * steps) - floor(coordinate / 2) * period * steps;
        positions[lane] = (int32_t)floor(fixed * scale + rounding);
    }
}

/* An offset wraps around in four bits, or six for a gather. */
ALWAYS_INLINE int32_t offset_at(const union lanes *offsets, unsigned lane, unsigned bits)
{
    return (int32_t)(offsets->b32[lane] << (32 - bits)) >> (32 - bits);
}

ALWAYS_INLINE void find_span(const struct read *read, unsigned axis, uint32_t size, bool has_two,
                             struct span *restrict span)
{
    const struct texture *texture = read->group.texture;
    unsigned offset_bits = read->form->gathers ? 6 : 4;
    const union lanes *offsets = read->offsets[axis];
    lane_integers positions;
    find_positions(texture, axis, size, has_two ? (1 - WHOLE) / 2.0 : 0, read->coordinates[axis]->f32, positions);
    FOR_ALL_LANES (lane) {
        span->weights[lane] = positions[lane] & (WHOLE - 1);
        span->indices[0][lane] = (positions[lane] >> FRACTION_BITS) + offset_at(offsets, lane, offset_bits);
        span->indices[1][lane] = span->indices[0][lane] + 1;
    }
    for (unsigned end = 0; end <= has_two && !(has_two && texture->is_seamless); end++)
        apply_mode(texture->modes[axis], (int32_t)size, span->indices[end]);
}

ALWAYS_INLINE int32_t part_of(int32_t share, int32_t weight)
{
    return (share * weight + WHOLE / 2) >> FRACTION_BITS;
}

/* Weights are rounded at each step, in such a way that they still add up to the share. */
ALWAYS_INLINE void weigh_corners(const int32_t *shares, const int32_t *across, const int32_t *down,
                                 lane_integers *restrict weights)
{
    FOR_ALL_LANES (lane) {
        int32_t right = part_of(shares[lane], across[lane]), left = shares[lane] - right;
        weights[0][lane] = part_of(left, WHOLE - down[lane]);
        weights[2][lane] = left - weights[0][lane];
        weights[3][lane] = part_of(right, down[lane]);
        weights[1][lane] = right - weights[3][lane];
    }
}

/* Only three faces meet at a cube's corner. Their texels share the weight of the missing fourth. */
static void load_seamless(const struct read *read, const struct texture_level *level, const struct span spans[2],
                          struct footprint *footprint)
{
    int32_t side = (int32_t)level->size[0];
    for (unsigned corner = 0; corner < CORNERS; corner++) {
        lane_integers x, y, slices;
        FOR_ALL_LANES (lane) {
            x[lane] = clamp(spans[0].indices[corner % 2][lane], -1, side);
            y[lane] = clamp(spans[1].indices[corner / 2][lane], -1, side);
            slices[lane] = read->slices[lane];
            int beyond = (x[lane] < 0 || x[lane] == side) + (y[lane] < 0 || y[lane] == side);
            if (beyond == 1) {
                cube_cross_edge(side, &x[lane], &y[lane], &slices[lane]);
            } else if (beyond) {
                int32_t third = part_of(footprint->weights[corner][lane], WHOLE / 3);
                footprint->weights[corner ^ 1][lane] += third;
                footprint->weights[corner ^ 2][lane] += third;
                footprint->weights[corner][lane] -= 2 * third;
                x[lane] = clamp(x[lane], 0, side - 1);
                y[lane] = clamp(y[lane], 0, side - 1);
            }
        }
        texels_load(&read->group, level, (struct places){x, y, slices}, read->group.texture->border,
                    &footprint->texels[corner]);
    }
}

ALWAYS_INLINE void load_footprint(const struct read *read, const struct texture_level *level,
                                  const struct span spans[2], const int32_t *slices, struct footprint *footprint)
{
    if (footprint->count == CORNERS && read->group.texture->is_seamless) {
        load_seamless(read, level, spans, footprint);
        return;
    }
    for (unsigned corner = 0; corner < footprint->count; corner++) {
        struct places places = {spans[0].indices[corner % 2], spans[1].indices[corner / 2], slices};
        texels_load(&read->group, level, places, read->group.texture->border, &footprint->texels[corner]);
    }
}

static void deliver_texels(const struct read *read, const struct texels *texels)
{
    const struct texel_format *format = &read->group.texture->format;
    for (unsigned channel = 0; channel < format->channels; channel++)
        texels_convert(format, channel, texels->channels[channel], read->results[channel]);
}

static void deliver_corners(const struct read *read, const struct footprint *footprint)
{
    static const unsigned corners[CORNERS] = {2, 3, 1, 0};
    const struct texel_format *format = &read->group.texture->format;
    unsigned channel = read->form->gathered_channel;
    for (unsigned index = 0; channel < format->channels && index < CORNERS; index++) {
        const uint32_t *stored = footprint->texels[corners[index]].channels[channel];
        if (format->kind != TEXEL_SIGNED_NORMALIZED) {
            texels_convert(format, channel, stored, read->results[index]);
            continue;
        }
        /* Signed bytes are widened as if they were filtered. */
        struct blend blend;
        FOR_ALL_LANES (lane)
            blend.sums[channel][lane] = (int32_t)stored[lane] * WHOLE;
        blend_finish(format, &blend, channel, read->results[index]);
    }
}

/* Adds each lane's share of one level to the blend. Without a blend, it delivers the texels as they are. */
CPU_VERSIONS(sample_level,
             (const struct read *read, const struct texture_level *level, const int32_t *shares, struct blend *blend),
             (read, level, shares, blend))
{
    const struct texture *texture = read->group.texture;
    bool has_two = texture->is_filtered || read->form->gathers, is_deep = read->axes == 3;
    struct span spans[3];
    for (unsigned axis = 0; axis < read->axes; axis++)
        find_span(read, axis, level->size[axis], has_two, &spans[axis]);
    if (read->axes == 1)
        spans[1] = (struct span){0};

    struct footprint footprint;
    footprint.count = !has_two ? 1 : read->axes == 1 ? 2 : CORNERS;
    for (unsigned end = 0; end <= (has_two && is_deep); end++) {
        lane_integers slice_shares;
        memcpy(has_two ? slice_shares : footprint.weights[0], shares, sizeof slice_shares);
        if (has_two && is_deep)
            FOR_ALL_LANES (lane) {
                int32_t front = part_of(shares[lane], WHOLE - spans[2].weights[lane]);
                slice_shares[lane] = end ? shares[lane] - front : front;
            }
        if (has_two)
            weigh_corners(slice_shares, spans[0].weights, spans[1].weights, footprint.weights);
        FOR_ALL_LANES (lane) {
            uint32_t corners = (spans[0].weights[lane] ? 0xf : 0x5) & (spans[1].weights[lane] ? 0xf : 0x3);
            footprint.touched[lane] = shares[lane] && (!end || spans[2].weights[lane]) ? corners : 0;
        }
        load_footprint(read, level, spans, is_deep ? spans[2].indices[end] : read->slices, &footprint);
        if (blend)
            blend_add(&texture->format, &footprint, blend);
        else if (has_two)
            deliver_corners(read, &footprint);
        else
            deliver_texels(read, &footprint.texels[0]);
    }
}

static void read_gradients(const struct read *read, unsigned lane, float gradients[2][3])
{
    unsigned count = ir_coordinate_count(read->form->geometry);
    for (unsigned gradient = 0; gradient < 2; gradient++)
        for (unsigned axis = 0; axis < 3; axis++)
            gradients[gradient][axis] = axis < count ? read->level_operands[gradient * count + axis]->f32[lane] : 0;
}

static void project_lane(const struct read *read, unsigned lane, int32_t *face, float coordinates[2],
                         float gradients[2][3])
{
    const union lanes *const *direction = read->level_operands - 3;
    cube_project((float[]){direction[0]->f32[lane], direction[1]->f32[lane], direction[2]->f32[lane]}, face,
                 coordinates, gradients);
}

static int32_t level_asked(const struct read *read, unsigned lane)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    const struct texture *texture = read->group.texture;
    if (read->form->level == IR_LEVEL_GIVEN)
        return (int32_t)floorf(limit_coordinate(read->level_operands[0]->f32[lane], 128) * WHOLE);
    if (texture->is_anisotropic && !atomic_flag_test_and_set(&has_warned))
        message("anisotropic filtering is not simulated; reads with gradients act as if maxAnisotropy were 1");
    float gradients[2][3];
    read_gradients(read, lane, gradients);
    if (texture->geometry == IR_CUBE)
        project_lane(read, lane, &(int32_t){0}, (float[2]){0}, gradients);
    for (unsigned gradient = 0; gradient < 2; gradient++)
        for (unsigned axis = 0; texture->is_normalized && axis < 3; axis++)
            gradients[gradient][axis] *= (float)texture->levels[0].size[axis];
    return level_of_gradients(gradients);
}

/* Returns a bit for each level that some lane needs. */
static uint32_t choose_levels(const struct read *read, lane_integers levels)
{
    const struct texture *texture = read->group.texture;
    int32_t base = level_adjust(texture, 0);
    uint32_t needed = 0;
    FOR_ALL_LANES (lane)
        levels[lane] = base;
    if (texture->level_count == 1 && !texture->is_anisotropic)
        return 1;
    FOR_EACH_BIT (lane, read->group.lanes) {
        if (read->form->level != IR_LEVEL_BASE)
            levels[lane] = level_adjust(texture, level_asked(read, lane));
        needed |= 1U << levels[lane] / WHOLE | 1U << (levels[lane] + WHOLE - 1) / WHOLE;
    }
    return needed;
}

/* Reads one level of each lane's texture at a time, and keeps the results of the lanes that asked for it. */
static void keep_lanes(uint32_t lanes, uint32_t *const from[TEXTURE_CHANNELS], uint32_t *const to[TEXTURE_CHANNELS])
{
    for (unsigned channel = 0; channel < TEXTURE_CHANNELS; channel++)
        FOR_EACH_BIT (lane, lanes)
            to[channel][lane] = from[channel][lane];
}

static void sample(struct read *read)
{
    const struct texture *texture = read->group.texture;
    bool blends = !read->form->gathers && (texture->is_filtered || texture->blends_levels);
    lane_integers levels, shares;
    uint32_t needed = choose_levels(read, levels), *results[TEXTURE_CHANNELS];
    struct blend blend;
    struct texels scratch;
    bool is_mixed = !blends && !is_power_of_two(needed);
    blend.has_started = false;
    memcpy(results, read->results, sizeof results);
    for (unsigned channel = 0; is_mixed && channel < TEXTURE_CHANNELS; channel++)
        read->results[channel] = memset(scratch.channels[channel], 0, sizeof(lane_words));
    FOR_EACH_BIT (level, needed) {
        FOR_ALL_LANES (lane)
            shares[lane] = MAXIMUM(WHOLE - __builtin_abs(levels[lane] - (int32_t)level * WHOLE), 0);
        sample_level_versions[cpu_level()](read, &texture->levels[level], shares, blends ? &blend : NULL);
        for (unsigned lane = 0; is_mixed && lane < WARP_SIZE; lane++)
            keep_lanes((uint32_t)(levels[lane] / WHOLE == (int32_t)level) << lane, read->results, results);
    }
    for (unsigned channel = 0; blends && channel < texture->format.channels; channel++)
        blend_finish(&texture->format, &blend, channel, results[channel]);
}

static void sample_layers(struct read *read)
{
    const struct texture *texture = read->group.texture;
    uint32_t faces = texture->geometry == IR_CUBE ? CUBE_FACES : 1, last = texture->levels[0].size[2] / faces - 1;
    union lanes projected[2];
    FOR_ALL_LANES (lane)
        read->slices[lane] = (int32_t)(MINIMUM(read->layer->b32[lane], last) * faces);
    for (unsigned lane = 0; faces > 1 && lane < WARP_SIZE; lane++) {
        int32_t face;
        float coordinates[2];
        project_lane(read, lane, &face, coordinates, NULL);
        read->slices[lane] += face;
        for (unsigned axis = 0; axis < 2; axis++) {
            projected[axis].f32[lane] = coordinates[axis];
            read->coordinates[axis] = &projected[axis];
        }
    }
    sample(read);
}

/* By index there is no filtering, and all that lies outside is zero. */
CPU_VERSIONS(fetch_level, (const struct read *read, const struct texture_level *level), (read, level))
{
    lane_integers indices[3];
    struct texels texels;
    for (unsigned axis = 0; axis < 3; axis++) {
        const union lanes *given = axis == 2 && read->axes < 3 ? read->layer : read->coordinates[axis];
        const union lanes *offsets = read->offsets[axis];
        bool clamps = read->form->level == IR_LEVEL_GIVEN && axis < read->axes;
        FOR_ALL_LANES (lane)
            indices[axis][lane] = (int32_t)(given->b32[lane] + offset_at(offsets, lane, 4));
        apply_mode(clamps ? ADDRESS_CLAMP : ADDRESS_BORDER, (int32_t)level->size[axis], indices[axis]);
    }
    texels_load(&read->group, level, (struct places){indices[0], indices[1], indices[2]}, (const char *)&zeros,
                &texels);
    deliver_texels(read, &texels);
}

static void fetch(const struct read *read)
{
    const struct texture *texture = read->group.texture;
    uint32_t level = 0;
    if (read->form->level == IR_LEVEL_GIVEN)
        level = read->level_operands[0]->b32[__builtin_ctz(read->group.lanes)];
    if (level < texture->level_count)
        fetch_level_versions[cpu_level()](read, &texture->levels[level]);
}

/* A texture of the wrong geometry reads as zeros, and so do the channels that it lacks, but for BC4's and BC5's alpha.
 */
static void read_group(struct read *read)
{
    const struct texture *texture = read->group.texture;
    const struct ir_texture_read *form = read->form;
    for (unsigned channel = 0; channel < TEXTURE_CHANNELS; channel++)
        memset(read->results[channel], 0, sizeof(lane_words));
    if (!texture->size || texture->geometry != geometry_wanted(form))
        return;
    if (texture->format.compression == COMPRESSED_BC4_OR_5 && !form->gathers)
        FOR_ALL_LANES (lane)
            read->results[3][lane] = bits_of(1);
    read->axes = texture->geometry == IR_CUBE ? 2 : ir_coordinate_count(texture->geometry);
    if (form->geometry == IR_LINE && texture->levels[0].size[1] == 1 && texture->modes[1] != ADDRESS_BORDER)
        read->axes = 1;
    if (form->by_index && texture->geometry != IR_CUBE)
        fetch(read);
    else if (!texture->is_buffer)
        sample_layers(read);
}

/* Lanes that fetch from different levels by index go separately. */
static void narrow_to_level(struct read *read, uint32_t *rest)
{
    const uint32_t *levels = read->level_operands[0]->b32;
    uint32_t lanes = read->group.lanes, others = 0;
    FOR_EACH_BIT (lane, lanes)
        others |= (uint32_t)(levels[lane] != levels[__builtin_ctz(lanes)]) << lane;
    read->group.lanes &= ~others;
    *rest |= others;
}

void builtin_texture_read(const struct ir_call *call)
{
    const struct ir_texture_read *form = call->detail;
    unsigned count = ir_coordinate_count(form->geometry);
    const union lanes *const *coordinates = call->operands + 1 + form->is_layered;
    struct read read;
    struct texels scratch;
    uint32_t *results[TEXTURE_CHANNELS];
    read.form = form;
    read.layer = form->is_layered ? call->operands[1] : &zeros;
    read.level_operands = coordinates + count;
    for (uint32_t rest = call->active; rest;) {
        bool is_first = rest == call->active;
        read.group = group_take(call, &rest, false);
        if (form->by_index && form->level == IR_LEVEL_GIVEN)
            narrow_to_level(&read, &rest);
        for (unsigned axis = 0; axis < 3; axis++) {
            read.coordinates[axis] = axis < count ? coordinates[axis] : &zeros;
            read.offsets[axis] =
                axis < count && form->has_offsets ? call->operands[call->operand_count - count + axis] : &zeros;
        }
        uint32_t *targets[TEXTURE_CHANNELS];
        for (unsigned channel = 0; channel < TEXTURE_CHANNELS; channel++) {
            results[channel] = call->results[channel]->b32;
            read.results[channel] = targets[channel] = is_first ? results[channel] : scratch.channels[channel];
        }
        read_group(&read);
        if (!is_first)
            keep_lanes(read.group.lanes, targets, results);
    }
}
