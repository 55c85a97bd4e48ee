/* The device heap behind malloc and free in kernels. */
#pragma once

struct heap *heap_create(void);
void heap_destroy(struct heap *heap);
