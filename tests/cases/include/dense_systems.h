/* The matrices of cuSOLVER's dense cases. */
#pragma once
#include "numerical.h"

enum { M = 7, N = 5, LD = 8, SIZE = 64 };
static void *a, *b, *u, *v, *w, *tau;

/* Either triangle stands for a positive definite matrix whose eigenvalues lie well apart. There is room for two. */
static void *definite(int growth)
{
    void *matrix = numbers(type, 2 * SIZE);
    EACH (i, 2 * N)
        poke(type, matrix, i / N * N * LD + i % N * (LD + 1), 9 + growth * (i * 3 % N));
    return matrix;
}

static void renew(void)
{
    a = definite(8);
    b = definite(0);
    u = numbers(type, 2 * SIZE);
    v = numbers(type, 2 * SIZE);
    w = numbers(real_of(type), 2 * N);
    tau = numbers(type, M);
}
