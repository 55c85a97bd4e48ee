#include "libraries/cufft/pieces.h"

/* The axes that are longer than 1. The last axis of a real transform counts as its complex half. */
struct extents {
    int rank;
    int64_t sides[AXES], stored[AXES];
};

static struct extents extents_of(const struct geometry *geometry)
{
    struct extents extents = {.stored = {1, 1, 1, 1}};
    for (int axis = 0; axis < AXES; axis++) {
        int64_t side = geometry->sides[axis];
        if (side > 1) {
            extents.sides[extents.rank] = side;
            extents.stored[extents.rank++] = axis == LAST_AXIS && is_real(geometry) ? side / 2 + 1 : side;
        }
    }
    return extents;
}

enum sharing sharing_of(const struct geometry *geometry)
{
    return members_of(geometry) > 1 ? BY_MEMBERS : extents_of(geometry).rank > 1 ? BY_SLABS : BY_STRINGS;
}

bool is_real_plane(const struct geometry *geometry)
{
    return is_real(geometry) && sharing_of(geometry) == BY_SLABS && extents_of(geometry).rank == 2;
}

cufftResult check_sharing(const struct geometry *geometry, int gpus)
{
    enum { SHORTEST_SIDE = 32 };
    static const int64_t shortest_lines[MOST_GPUS + 1] = {[2] = 64, [4] = 64, [8] = 128, [16] = 1024};
    const struct extents extents = extents_of(geometry);
    const int64_t *sides = extents.sides;
    REQUIRE(complex_size(geometry) >= sizeof(cufftComplex), CUFFT_SETUP_FAILED);
    if (sharing_of(geometry) == BY_STRINGS)
        REQUIRE(!is_real(geometry) && is_power_of_two(sides[0]) && shortest_lines[gpus] &&
                    sides[0] >= shortest_lines[gpus],
                CUFFT_INVALID_SIZE);
    if (sharing_of(geometry) == BY_SLABS)
        REQUIRE(MINIMUM(sides[0], sides[1]) >= SHORTEST_SIDE, CUFFT_INVALID_SIZE);
    return CUFFT_SUCCESS;
}

/* The choices are those that cufftXtQueryPlan reports on an H100. */
cufftXt1dFactors factors_of(const struct geometry *geometry, int gpus)
{
    static const uint8_t second_shifts[] = {[6] = 2, 3, 3, 3, 4, 4, 4, 5, 5, 5, 6, 6, 6, 7, 8, 9, 9, 9, 8, 9};
    int64_t size = extents_of(geometry).sides[0], strings = size >= 16 * gpus * gpus * gpus ? 4 * gpus : gpus;
    int64_t second = 1 << second_shifts[MINIMUM((size_t)__builtin_ctzll(size), COUNT_OF(second_shifts) - 1)];
    int64_t first = size / second, string = size / strings, substring = first / strings;
    return (cufftXt1dFactors){size,
                              strings,
                              string,
                              substring,
                              first,
                              second,
                              string - 1,
                              substring - 1,
                              first - 1,
                              second - 1,
                              __builtin_ctzll(string),
                              __builtin_ctzll(substring),
                              __builtin_ctzll(first),
                              __builtin_ctzll(second)};
}

/* Every format of a single transform sees it as rows of cells, and cuts all the rows into the same parts. */
struct cut {
    int64_t rows, cells, cell_size, parts;
};

static struct cut cut_of(const struct plan *plan, int format)
{
    const struct extents extents = extents_of(&plan->geometry);
    const int64_t *sides = extents.stored, element = (int64_t)complex_size(&plan->geometry);
    if (format == CUFFT_XT_FORMAT_INPLACE)
        return (struct cut){1, sides[0], sides[1] * sides[2] * element, plan->gpu_count};
    if (extents.rank > 1)
        return (struct cut){sides[0], sides[1], sides[2] * element, plan->gpu_count};
    cufftXt1dFactors factors = factors_of(&plan->geometry, plan->gpu_count);
    int64_t rows = format == CUFFT_XT_FORMAT_INPLACE_SHUFFLED ? factors.factor2 : factors.factor1;
    return (struct cut){rows, factors.size / rows, element, factors.stringCount};
}

static size_t members_size(const struct plan *plan, int format, int gpu)
{
    struct geometry own = with_members(plan->geometry, part_length(members_of(&plan->geometry), plan->gpu_count, gpu));
    size_t input = format == CUFFT_XT_FORMAT_OUTPUT ? 0 : span_of(&own, own.input_type, own.input_steps);
    size_t output = format == CUFFT_XT_FORMAT_INPUT ? 0 : span_of(&own, own.output_type, own.output_steps);
    return members_of(&own) ? MAXIMUM(input, output) : 0;
}

bool find_strip(const struct plan *plan, int format, int gpu, int index, struct strip *strip)
{
    if (sharing_of(&plan->geometry) == BY_MEMBERS) {
        size_t size = members_size(plan, format, gpu);
        *strip = (struct strip){0, size, 1, size};
        while (gpu--)
            strip->start += members_size(plan, format, gpu);
        return !index && size;
    }
    struct cut cut = cut_of(plan, format);
    int64_t own_parts = cut.parts / plan->gpu_count, part = gpu * own_parts + index;
    *strip =
        (struct strip){part_start(cut.cells, cut.parts, part) * cut.cell_size,
                       part_length(cut.cells, cut.parts, part) * cut.cell_size, cut.rows, cut.cells * cut.cell_size};
    return index < own_parts;
}

static size_t strips_size(const struct plan *plan, int format, int gpu)
{
    size_t size = 0;
    struct strip strip;
    for (int index = 0; find_strip(plan, format, gpu, index, &strip); index++)
        size += strip.width * strip.height;
    return size;
}

size_t piece_size(const struct plan *plan, int format, int gpu)
{
    const struct geometry *geometry = &plan->geometry;
    if (sharing_of(geometry) != BY_SLABS)
        return strips_size(plan, format, gpu);
    bool is_natural = format == CUFFT_XT_FORMAT_INPLACE, is_shuffled = format == CUFFT_XT_FORMAT_INPLACE_SHUFFLED;
    if (is_real_plane(geometry))
        REQUIRE(type_is_complex(geometry->input_type) ? is_shuffled : is_natural, 0);
    REQUIRE(is_natural || is_shuffled, 0);
    /* A transform turns the one format into the other. */
    size_t natural = strips_size(plan, CUFFT_XT_FORMAT_INPLACE, gpu);
    size_t shuffled = strips_size(plan, CUFFT_XT_FORMAT_INPLACE_SHUFFLED, gpu);
    return MAXIMUM(natural, shuffled);
}

size_t whole_size(const struct plan *plan, int format)
{
    size_t size = 0;
    for (int gpu = 0; gpu < plan->gpu_count; gpu++)
        size += strips_size(plan, format, gpu);
    return size;
}
