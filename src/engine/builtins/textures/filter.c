/* Weighted sums of texels. The GPU works in fixed point, and doubles hold each of its steps exactly. */
#include <math.h>

#include "engine/builtins/textures/sampling.h"

enum { MANTISSA_BITS = 23, BIAS = 127, INFINITE_EXPONENT = 255, GUARD_BITS = 4 };

/* How floats of one kind are filtered. */
struct precision {
    int32_t aligned_bits;   /* Kept of each texel, below the greatest exponent of its footprint. */
    int32_t least_exponent; /* Of that greatest one, with a float's bias. */
    int32_t result_bits;
    double least_normal; /* A half's results are subnormal below it. A float's are flushed. */
};

static const struct precision *precision_of(const struct texel_format *format, unsigned channel)
{
    static const struct precision single = {MANTISSA_BITS + GUARD_BITS, 1, MANTISSA_BITS, 0},
                                  half = {10 + GUARD_BITS, BIAS - 14, 10, 0x1p-14}, srgb = {7, BIAS - 8, 10, 0x1p-14};
    switch (channel_kind(format, channel)) {
    case TEXEL_FLOAT: return format->bits[channel] == 16 ? &half : &single;
    case TEXEL_SRGB: return &srgb;
    default: return NULL;
    }
}

ALWAYS_INLINE double power_of_two(int32_t exponent)
{
    return BITS_AS(double, uint64_t, (uint64_t)(exponent + 1023) << 52);
}

ALWAYS_INLINE int32_t exponent_of(uint32_t bits)
{
    return (int32_t)(bits >> MANTISSA_BITS & INFINITE_EXPONENT);
}

/* Unsigned normalized channels are first widened to 16 bits, by repeating theirs. */
ALWAYS_INLINE void add_integers(const struct texel_format *format, const struct footprint *footprint, unsigned channel,
                                double *restrict sums)
{
    uint32_t repeater = 1, excess = 0, bits = format->bits[channel];
    if (channel_kind(format, channel) == TEXEL_UNSIGNED_NORMALIZED) {
        for (excess = bits; excess < 16; excess += bits)
            repeater |= 1U << excess;
        excess -= 16;
    }
    double wrap = format->kind == TEXEL_UNSIGNED ? 0x1p32 : 0;
    for (unsigned corner = 0; corner < footprint->count; corner++)
        FOR_ALL_LANES (lane) {
            double value = (int32_t)(footprint->texels[corner].channels[channel][lane] * repeater >> excess);
            sums[lane] += (value + (value < 0 ? wrap : 0)) * footprint->weights[corner][lane];
        }
}

/* Texels are cut off at a common last place. One without weight takes no part, but an infinity or a NaN
 * counts if its weight was only rounded away. */
ALWAYS_INLINE void sum_floats(const struct texel_format *format, const struct footprint *footprint, unsigned channel,
                              const struct precision *precision, double *restrict sums, int32_t *restrict greatest)
{
    lane_words values[CORNERS], scales;
    int32_t least_exponent = precision->least_exponent, aligned_bits = precision->aligned_bits;
    FOR_ALL_LANES (lane)
        greatest[lane] = least_exponent;
    for (unsigned corner = 0; corner < footprint->count; corner++) {
        const uint32_t *stored = footprint->texels[corner].channels[channel], *scale = values[corner];
        texels_convert(format, channel, stored, values[corner]);
        if (format->kind == TEXEL_SRGB) {
            /* Each eight neighbouring values share the exponent of the last. */
            FOR_ALL_LANES (lane)
                scales[lane] = srgb_decode(stored[lane] | 7);
            scale = scales;
        }
        FOR_ALL_LANES (lane) {
            int32_t exponent = exponent_of(scale[lane]) & -(footprint->weights[corner][lane] != 0);
            greatest[lane] = MAXIMUM(greatest[lane], exponent);
        }
    }
    double units[WARP_SIZE], per_unit[WARP_SIZE];
    FOR_ALL_LANES (lane) {
        units[lane] = power_of_two(greatest[lane] - BIAS - aligned_bits);
        per_unit[lane] = power_of_two(BIAS + aligned_bits - greatest[lane]);
        sums[lane] = -0.0;
    }
    for (unsigned corner = 0; corner < footprint->count; corner++)
        FOR_ALL_LANES (lane) {
            int32_t weight = footprint->weights[corner][lane];
            uint32_t bits = values[corner][lane], sign = 1U << 31;
            weight |= exponent_of(bits) == INFINITE_EXPONENT && footprint->touched[lane] >> corner & 1;
            bits = exponent_of(bits) ? bits : bits & sign;
            sums[lane] += trunc(float_of(weight ? bits : sign) * per_unit[lane]) * weight;
        }
    FOR_ALL_LANES (lane)
        sums[lane] *= units[lane];
}

/* The sums of several footprints are rounded down to a last place that moves in steps of four bits. */
ALWAYS_INLINE void merge_floats(const struct precision *precision, const double *added, const int32_t *added_exponents,
                                double *restrict sums, int32_t *restrict exponents)
{
    int32_t aligned_bits = precision->aligned_bits;
    FOR_ALL_LANES (lane) {
        exponents[lane] = MAXIMUM(exponents[lane], added_exponents[lane]);
        int32_t place = ((exponents[lane] - BIAS + 3) & ~3) - 3 - aligned_bits;
        sums[lane] = (floor(sums[lane] * power_of_two(-place)) + floor(added[lane] * power_of_two(-place))) *
                     power_of_two(place);
    }
}

CPU_VERSIONS(add, (const struct texel_format *format, const struct footprint *footprint, struct blend *restrict blend),
             (format, footprint, blend))
{
    for (unsigned channel = 0; channel < format->channels; channel++) {
        const struct precision *precision = precision_of(format, channel);
        if (!precision) {
            if (!blend->has_started)
                memset(blend->sums[channel], 0, sizeof blend->sums[channel]);
            add_integers(format, footprint, channel, blend->sums[channel]);
        } else if (!blend->has_started) {
            sum_floats(format, footprint, channel, precision, blend->sums[channel], blend->exponents[channel]);
        } else {
            double sums[WARP_SIZE];
            lane_integers exponents;
            sum_floats(format, footprint, channel, precision, sums, exponents);
            merge_floats(precision, sums, exponents, blend->sums[channel], blend->exponents[channel]);
        }
    }
    blend->has_started = true;
}

void blend_add(const struct texel_format *format, const struct footprint *footprint, struct blend *blend)
{
    add_versions[cpu_level()](format, footprint, blend);
}

/* Ties are rounded away from zero. */
ALWAYS_INLINE void finish_floats(const struct precision *precision, const double *sums, uint32_t *restrict values)
{
    uint64_t unit = UINT64_C(1) << (52 - precision->result_bits);
    double least_normal = precision->least_normal;
    uint32_t nan = INT32_MAX & UINT32_MAX << (MANTISSA_BITS - precision->result_bits);
    FOR_ALL_LANES (lane) {
        double magnitude = fabs(sums[lane]) / WHOLE, lift = magnitude < least_normal ? least_normal : 0;
        uint64_t bits = BITS_AS(uint64_t, double, magnitude + lift);
        magnitude = BITS_AS(double, uint64_t, (bits + unit / 2) & -unit) - lift;
        uint32_t value = bits_of((float)copysign(magnitude < 0x1p-126 ? 0 : magnitude, sums[lane]));
        values[lane] = sums[lane] != sums[lane] ? nan : value;
    }
}

/* The result has 16 bits. Signed bytes reach them by an approximate multiplication with 128/127. */
ALWAYS_INLINE void finish_normalized(bool is_signed, unsigned bits, const double *sums, uint32_t *restrict values)
{
    int32_t one = is_signed ? INT16_MAX : UINT16_MAX;
    bool widens = is_signed && bits == 8;
    FOR_ALL_LANES (lane) {
        int32_t sum = (int32_t)sums[lane];
        int32_t result = widens ? sum + (((sum >> 4) + (sum >> 12) + 4) >> 3) : (sum + WHOLE / 2) >> FRACTION_BITS;
        values[lane] = bits_of((float)MAXIMUM(result, -one) / (float)one);
    }
}

CPU_VERSIONS(finish,
             (const struct texel_format *format, const double *sums, unsigned channel, uint32_t *restrict values),
             (format, sums, channel, values))
{
    enum texel_kind kind = channel_kind(format, channel);
    const struct precision *precision = precision_of(format, channel);
    if (precision)
        finish_floats(precision, sums, values);
    else if (kind == TEXEL_UNSIGNED_NORMALIZED || kind == TEXEL_SIGNED_NORMALIZED)
        finish_normalized(kind == TEXEL_SIGNED_NORMALIZED, format->bits[channel], sums, values);
    else
        FOR_ALL_LANES (lane)
            values[lane] = ((int64_t)sums[lane] + WHOLE / 2) >> FRACTION_BITS;
}

void blend_finish(const struct texel_format *format, const struct blend *blend, unsigned channel, lane_words values)
{
    finish_versions[cpu_level()](format, blend->sums[channel], channel, values);
}
