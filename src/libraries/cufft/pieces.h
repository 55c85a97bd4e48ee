/* How a plan for several GPUs deals its data out. Programs rely on this, since their kernels work on the pieces. */
#pragma once
#include "libraries/cufft/call.h"

/* The members of a batch stay whole. A single transform is cut up, in one way if it has one axis, and else in slabs. */
enum sharing { BY_MEMBERS, BY_STRINGS, BY_SLABS };

enum sharing sharing_of(const struct geometry *geometry);
cufftResult check_sharing(const struct geometry *geometry, int gpus);
cufftXt1dFactors factors_of(const struct geometry *geometry, int gpus);
/* Whether it is a single real transform in two dimensions, whose real and complex sides each have one format. */
bool is_real_plane(const struct geometry *geometry);

/* Where a part begins, if the first parts each take one of the remainder. */
static inline int64_t part_start(int64_t length, int64_t parts, int64_t part)
{
    return length / parts * part + MINIMUM(part, length % parts);
}

static inline int64_t part_length(int64_t length, int64_t parts, int64_t part)
{
    return part_start(length, parts, part + 1) - part_start(length, parts, part);
}

/* The bytes that a GPU holds. It is 0 for a format that the plan has no use for. */
size_t piece_size(const struct plan *plan, int format, int gpu);
/* The bytes of the data in its natural order. */
size_t whole_size(const struct plan *plan, int format);

/* A rectangle of the whole, which is packed in its piece. A piece is a series of them. */
struct strip {
    size_t start, width, height, pitch;
};

/* False past the piece's last. */
bool find_strip(const struct plan *plan, int format, int gpu, int index, struct strip *strip);
