/* The faces of a cubemap. Face 2n looks along axis n, and face 2n + 1 against it. */
#include <math.h>

#include "engine/builtins/textures/sampling.h"

/* The directions in which a face's x and y grow. */
static const struct face_axis {
    int8_t axis, sign;
} faces[CUBE_FACES][2] = {
    {{2, -1}, {1, -1}}, {{2, 1}, {1, -1}}, {{0, 1}, {2, 1}}, {{0, 1}, {2, -1}}, {{0, 1}, {1, -1}}, {{0, -1}, {1, -1}},
};

void cube_project(const float direction[3], int32_t *face, float coordinates[2], float gradients[2][3])
{
    float x = fabsf(direction[0]), y = fabsf(direction[1]), z = fabsf(direction[2]);
    int major = x > z || y > z ? y >= x : 2;
    float scale = 1 / fabsf(direction[major]);
    *face = 2 * major + (direction[major] < 0);
    const struct face_axis *axes = faces[*face];
    for (unsigned i = 0; i < 2; i++) {
        float along = direction[axes[i].axis] * (float)axes[i].sign * scale;
        coordinates[i] = isnan(along) ? 0.5F : (float)(floor((along + 1.0) * 0x1p22) * 0x1p-23);
    }
    for (unsigned gradient = 0; gradients && gradient < 2; gradient++) {
        float *step = gradients[gradient], growth = step[major] / direction[major], projected[3] = {0};
        for (unsigned i = 0; i < 2; i++)
            projected[i] = (step[axes[i].axis] - direction[axes[i].axis] * growth) * scale / 2;
        memcpy(step, projected, sizeof projected);
    }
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
