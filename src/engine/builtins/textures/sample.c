/* tex and tld4: from coordinates to the texels that take part, and their weights. */
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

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
    lane_integers slices, levels;
    union lanes on_face[2]; /* The coordinates, for a cube. */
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

/* To how many binary places normalized coordinates are cut off. */
static unsigned coordinate_bits(const struct texture *texture, const struct texture_level *level)
{
    uint32_t size = MAXIMUM(MAXIMUM(level->size[0], level->size[1]), level->size[2]);
    return 21 + (size > 1 << 13) + (size > 1U << (texture->is_mipmapped ? 14 : 16));
}

/* In 256ths of a texel. */
ALWAYS_INLINE void find_positions(const struct texture *texture, const struct texture_level *level, unsigned axis,
                                  double rounding, const float *coordinates, int32_t *restrict positions)
{
    uint32_t size = level->size[axis];
    if (!texture->is_normalized) {
        FOR_ALL_LANES (lane)
            positions[lane] = (int32_t)floor((double)limit_coordinate(coordinates[lane], 0x1p21F) * WHOLE + rounding);
        return;
    }
    bool repeats = texture->modes[axis] == ADDRESS_WRAP || texture->modes[axis] == ADDRESS_MIRROR;
    double steps = 1 << coordinate_bits(texture, level), scale = size / steps * WHOLE, period = repeats ? 2 : 0;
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

ALWAYS_INLINE void find_span(const struct read *read, const struct texture_level *level, unsigned axis, bool has_two,
                             struct span *restrict span)
{
    const struct texture *texture = read->group.texture;
    const union lanes *offsets = read->offsets[axis];
    unsigned offset_bits = read->form->gathers ? 6 : 4;
    int32_t size = (int32_t)level->size[axis];
    bool crosses_edges = has_two && texture->is_seamless;
    /* Beyond a clamped edge, one texel has all the weight. */
    bool clamps = texture->modes[axis] == ADDRESS_CLAMP && !crosses_edges;
    lane_integers positions;
    find_positions(texture, level, axis, has_two ? (1 - WHOLE) / 2.0 : 0, read->coordinates[axis]->f32, positions);
    FOR_ALL_LANES (lane) {
        int32_t index = (positions[lane] >> FRACTION_BITS) + offset_at(offsets, lane, offset_bits);
        span->weights[lane] = (clamps & ((uint32_t)index >= (uint32_t)size - 1)) ? 0 : positions[lane] & (WHOLE - 1);
        span->indices[0][lane] = index;
        span->indices[1][lane] = index + 1;
    }
    for (unsigned end = 0; end <= has_two && !crosses_edges; end++)
        apply_mode(texture->modes[axis], size, span->indices[end]);
}

ALWAYS_INLINE int32_t part_of(int32_t share, int32_t weight)
{
    return (share * weight + WHOLE / 2) >> FRACTION_BITS;
}

/* A level's share is split by slice, then by column, then by row. Each step rounds, and keeps the sum. */
ALWAYS_INLINE void weigh(const struct read *read, unsigned level, const struct span *spans, unsigned end,
                         struct footprint *restrict footprint)
{
    int32_t across_mask = footprint->count > 1 ? -1 : 0, down_mask = footprint->count > 2 ? -1 : 0;
    const int32_t *depths = footprint->count > 1 && read->axes == 3 ? spans[2].weights : (const int32_t *)zeros.b32;
    FOR_ALL_LANES (lane) {
        int32_t across = spans[0].weights[lane] & across_mask, down = spans[1].weights[lane] & down_mask;
        int32_t whole = MAXIMUM(WHOLE - abs(read->levels[lane] - (int32_t)level * WHOLE), 0);
        int32_t front = part_of(whole, WHOLE - depths[lane]), share = end ? whole - front : front;
        int32_t right = part_of(share, across), left = share - right;
        footprint->weights[0][lane] = part_of(left, WHOLE - down);
        footprint->weights[2][lane] = left - footprint->weights[0][lane];
        footprint->weights[3][lane] = part_of(right, down);
        footprint->weights[1][lane] = right - footprint->weights[3][lane];
        uint32_t corners = (across ? 0xf : 0x5) & (down ? 0xf : 0x3);
        footprint->touched[lane] = ((whole != 0) & (!end | (depths[lane] != 0))) ? corners : 0;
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

/* Each gathered texel goes through the filter alone, which flushes and widens it. */
static void deliver_corners(const struct read *read, const struct footprint *footprint)
{
    static const unsigned corners[CORNERS] = {2, 3, 1, 0};
    const struct texel_format *format = &read->group.texture->format;
    unsigned channel = read->form->gathered_channel;
    struct footprint single;
    struct blend blend;
    single.count = 1;
    FOR_ALL_LANES (lane) {
        single.weights[0][lane] = WHOLE;
        single.touched[lane] = 1;
    }
    for (unsigned index = 0; channel < format->channels && index < CORNERS; index++) {
        single.texels[0] = footprint->texels[corners[index]];
        blend.has_started = false;
        blend_add(format, &single, &blend);
        blend_finish(format, &blend, channel, read->results[index]);
    }
}

/* Adds each lane's share of one level to the blend. Without a blend, it delivers the texels as they are. */
ALWAYS_INLINE void sample_level(const struct read *read, unsigned number, struct blend *blend)
{
    const struct texture *texture = read->group.texture;
    const struct texture_level *level = &texture->levels[number];
    bool has_two = texture->is_filtered || read->form->gathers, is_deep = read->axes == 3;
    struct span spans[3];
    for (unsigned axis = 0; axis < 2U + is_deep; axis++)
        if (axis < read->axes)
            find_span(read, level, axis, has_two, &spans[axis]);
        else
            spans[axis] = (struct span){0};

    struct footprint footprint;
    footprint.count = !has_two ? 1 : read->axes == 1 ? 2 : CORNERS;
    for (unsigned end = 0; end <= (has_two && is_deep); end++) {
        if (blend)
            weigh(read, number, spans, end, &footprint);
        else if (has_two)
            memset(footprint.weights, 0, sizeof footprint.weights);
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

static int32_t project_lane(const struct read *read, unsigned lane, float coordinates[2], float gradients[2][3])
{
    const union lanes *const *direction = read->level_operands - 3;
    return cube_project((float[]){direction[0]->f32[lane], direction[1]->f32[lane], direction[2]->f32[lane]},
                        coordinates, gradients);
}

static int32_t level_asked(const struct read *read, unsigned lane)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    const struct texture *texture = read->group.texture;
    const union lanes *given = read->level_operands[0];
    if (read->form->by_index)
        return read->form->level == IR_LEVEL_GIVEN ? (int32_t)MINIMUM(given->b32[lane], TEXTURE_LEVELS) * WHOLE : 0;
    if (read->form->level == IR_LEVEL_GIVEN)
        return level_adjust(texture, (int32_t)floorf(limit_coordinate(given->f32[lane], 128) * WHOLE));
    if (texture->is_anisotropic && !atomic_flag_test_and_set(&has_warned))
        message("anisotropic filtering is not simulated; reads with gradients act as if maxAnisotropy were 1");
    float gradients[2][3];
    read_gradients(read, lane, gradients);
    if (texture->geometry == IR_CUBE)
        project_lane(read, lane, (float[2]){0}, gradients);
    for (unsigned gradient = 0; gradient < 2; gradient++)
        for (unsigned axis = 0; texture->is_normalized && axis < 3; axis++)
            gradients[gradient][axis] *= (float)texture->levels[0].size[axis];
    return level_adjust(texture, level_of_gradients(gradients));
}

static bool blends(const struct read *read)
{
    const struct texture *texture = read->group.texture;
    return !read->form->gathers && !read->form->by_index && (texture->is_filtered || texture->blends_levels);
}

/* Returns a bit for each level that is needed. Only a blend can take several, so lanes may go back to `rest`. */
ALWAYS_INLINE uint32_t choose_levels(struct read *read, uint32_t *rest)
{
    const struct texture *texture = read->group.texture;
    int32_t *levels = read->levels, base = read->form->by_index ? 0 : level_adjust(texture, 0);
    uint32_t lanes = read->group.lanes, needed = 0;
    FOR_ALL_LANES (lane)
        levels[lane] = base;
    if (read->form->level == IR_LEVEL_BASE)
        lanes &= -lanes;
    FOR_EACH_BIT (lane, lanes) {
        if (read->form->level != IR_LEVEL_BASE)
            levels[lane] = level_asked(read, lane);
        if (blends(read) || levels[lane] == levels[__builtin_ctz(lanes)]) {
            needed |= (blends(read) && levels[lane] % WHOLE ? 3U : 1U) << levels[lane] / WHOLE;
        } else {
            read->group.lanes &= ~(1U << lane);
            *rest |= 1U << lane;
        }
    }
    return needed;
}

ALWAYS_INLINE void sample(struct read *read, uint32_t levels)
{
    const struct texture *texture = read->group.texture;
    uint32_t faces = texture->geometry == IR_CUBE ? CUBE_FACES : 1, last = texture->levels[0].size[2] / faces - 1;
    FOR_ALL_LANES (lane)
        read->slices[lane] = (int32_t)(MINIMUM(read->layer->b32[lane], last) * faces);
    for (unsigned lane = 0; faces > 1 && lane < WARP_SIZE; lane++) {
        float coordinates[2];
        read->slices[lane] += project_lane(read, lane, coordinates, NULL);
        for (unsigned axis = 0; axis < 2; axis++) {
            read->on_face[axis].f32[lane] = coordinates[axis];
            read->coordinates[axis] = &read->on_face[axis];
        }
    }
    struct blend blend;
    blend.has_started = false;
    FOR_EACH_BIT (level, levels)
        sample_level(read, level, blends(read) ? &blend : NULL);
    for (unsigned channel = 0; blend.has_started && channel < texture->format.channels; channel++)
        blend_finish(&texture->format, &blend, channel, read->results[channel]);
}

/* By index there is no filtering and no address mode. What lies outside is zero, or clamped if a level is given. */
ALWAYS_INLINE void fetch(const struct read *read, const struct texture_level *level)
{
    lane_integers indices[3];
    struct texels texels;
    enum address_mode mode = read->form->level == IR_LEVEL_GIVEN ? ADDRESS_CLAMP : ADDRESS_BORDER;
    for (unsigned axis = 0; axis < 3; axis++) {
        bool is_layer = axis == 2 && read->axes < 3;
        const union lanes *given = is_layer ? read->layer : read->coordinates[axis];
        const union lanes *offsets = read->group.texture->is_buffer ? &zeros : read->offsets[axis];
        uint32_t limit = is_layer ? INT32_MAX : UINT32_MAX;
        FOR_ALL_LANES (lane)
            indices[axis][lane] = (int32_t)(MINIMUM(given->b32[lane], limit) + offset_at(offsets, lane, 4));
        apply_mode(mode, (int32_t)level->size[axis], indices[axis]);
    }
    texels_load(&read->group, level, (struct places){indices[0], indices[1], indices[2]}, (const char *)&zeros,
                &texels);
    deliver_texels(read, &texels);
}

/* A texture of the wrong geometry reads as zeros. So do the channels that it lacks, but for BC4's and BC5's alpha. */
CPU_VERSIONS(read_group, (struct read * read, uint32_t *rest), (read, rest))
{
    const struct texture *texture = read->group.texture;
    const struct ir_texture_read *form = read->form;
    for (unsigned channel = 0; channel < TEXTURE_CHANNELS; channel++)
        memset(read->results[channel], 0, sizeof(lane_words));
    if (!texture->size || texture->geometry != geometry_wanted(form) || (texture->is_buffer && !form->by_index))
        return;
    if (texture->format.compression == COMPRESSED_BC4_OR_5 && !form->gathers)
        FOR_ALL_LANES (lane)
            read->results[3][lane] = bits_of(1);
    read->axes = texture->geometry == IR_CUBE ? 2 : ir_coordinate_count(texture->geometry);
    if (form->geometry == IR_LINE && texture->levels[0].size[1] == 1 && texture->modes[1] != ADDRESS_BORDER)
        read->axes = 1;
    uint32_t levels = choose_levels(read, rest), first = __builtin_ctz(levels);
    if (!form->by_index)
        sample(read, levels);
    else if (first < texture->level_count)
        fetch(read, &texture->levels[first]);
}

void builtin_texture_read(const struct ir_call *call)
{
    const struct ir_texture_read *form = call->detail;
    unsigned count = ir_coordinate_count(form->geometry);
    const union lanes *const *coordinates = call->operands + 1 + form->is_layered;
    struct read read;
    struct texels later;
    union lanes spilled;
    read.form = form;
    read.layer = form->is_layered ? call->operands[1] : &zeros;
    read.level_operands = coordinates + count;
    for (unsigned axis = 0; axis < 3; axis++) {
        bool has_offset = axis < count && form->has_offsets;
        read.coordinates[axis] = axis < count ? coordinates[axis] : &zeros;
        read.offsets[axis] = has_offset ? call->operands[call->operand_count - count + axis] : &zeros;
    }
    if (form->has_offsets && geometry_wanted(form) != form->geometry) {
        /* What does not fit in the offset for x, such as its sign, becomes one for y. */
        FOR_ALL_LANES (lane)
            spilled.b32[lane] = read.offsets[0]->b32[lane] >> 4;
        read.offsets[1] = &spilled;
    }
    /* The first group writes all lanes of the results, and each later one replaces its own. */
    for (uint32_t rest = call->active; rest;) {
        bool is_first = rest == call->active;
        for (unsigned channel = 0; channel < TEXTURE_CHANNELS; channel++)
            read.results[channel] = is_first ? call->results[channel]->b32 : later.channels[channel];
        read.group = group_take(call, &rest, false);
        read_group_versions[cpu_level()](&read, &rest);
        for (unsigned channel = 0; !is_first && channel < TEXTURE_CHANNELS; channel++)
            FOR_EACH_BIT (lane, read.group.lanes)
                call->results[channel]->b32[lane] = later.channels[channel][lane];
    }
}
