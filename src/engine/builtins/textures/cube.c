/* The faces of a cubemap. Face 2n looks along axis n, and face 2n + 1 against it. */
#include <math.h>

#include "engine/builtins/textures/sampling.h"

/* The directions in which a face's x and y grow. */
static const struct face_axis {
    int axis, sign;
} faces[CUBE_FACES][2] = {
    {{2, -1}, {1, -1}}, {{2, 1}, {1, -1}}, {{0, 1}, {2, 1}}, {{0, 1}, {2, -1}}, {{0, 1}, {1, -1}}, {{0, -1}, {1, -1}},
};

/* From -1 to 1. */
static float along_face(const float direction[3], int32_t face, unsigned index)
{
    const struct face_axis *along = &faces[face][index];
    float place = direction[along->axis] * (float)along->sign * (1 / fabsf(direction[face / 2]));
    return isnan(place) ? 0 : place;
}

int32_t cube_project(const float direction[3], float coordinates[2], float gradients[2][3])
{
    float x = fabsf(direction[0]), y = fabsf(direction[1]), z = fabsf(direction[2]);
    int32_t major = x > z || y > z ? y >= x : 2, face = 2 * major + (direction[major] < 0);
    for (unsigned i = 0; i < 2; i++)
        coordinates[i] = (float)(floor((along_face(direction, face, i) + 1.0) * 0x1p22) * 0x1p-23);
    /* The GPU does not differentiate, but takes the whole step. */
    for (unsigned gradient = 0; gradients && gradient < 2; gradient++) {
        float *step = gradients[gradient];
        float moved[3] = {direction[0] + step[0], direction[1] + step[1], direction[2] + step[2]};
        for (unsigned i = 0; i < 3; i++)
            step[i] = i < 2 ? (along_face(moved, face, i) - along_face(direction, face, i)) / 2 : 0;
    }
    return face;
}

/* Works on the texel's centre, in half texels from the centre of the cube. */
void cube_cross_edge(int32_t side, int32_t *x, int32_t *y, int32_t *slice)
{
    int32_t face = *slice % CUBE_FACES, *indices[2] = {x, y}, centre[3];
    centre[face / 2] = face % 2 ? 1 - side : side - 1;
    for (unsigned i = 0; i < 2; i++)
        centre[faces[face][i].axis] = faces[face][i].sign * (2 * *indices[i] + 1 - side);
    int32_t axis = faces[face][*x >= 0 && *x < side].axis, next = 2 * axis + (centre[axis] < 0);
    for (unsigned i = 0; i < 2; i++)
        *indices[i] = (faces[next][i].sign * centre[faces[next][i].axis] + side - 1) / 2;
    *slice += next - face;
}
