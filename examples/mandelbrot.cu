// Draws the Mandelbrot set in the terminal, and checks the GPU's work on the host.
// This is ordinary CUDA: `cusim run mandelbrot.cu` runs it without a GPU, and plain nvcc builds it for one.
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

constexpr int COLUMNS = 72, ROWS = 48; // Cells of the picture. A line of text shows two rows.
constexpr int CELL = 24;               // Points along a cell's side.
constexpr int WIDTH = COLUMNS * CELL, HEIGHT = ROWS * CELL, POINTS = WIDTH * HEIGHT;
constexpr int LIMIT = 2047; // A point that lasts this many steps is taken to be in the set.

#define CHECK(call)                                                      \
    do {                                                                 \
        if (cudaError_t error = (call)) {                                \
            fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(error)); \
            exit(1);                                                     \
        }                                                                \
    } while (0)

// Every rounding is spelled out, so the host and the GPU must agree exactly, even on the set's chaotic edge.
__host__ __device__ int steps_to_escape(int x, int y)
{
    const float spacing = 2.2f / HEIGHT;
    const float real = fmaf(x - WIDTH / 2, spacing, -0.65f), imaginary = fmaf(y - HEIGHT / 2, spacing, 0);
    float a = 0, b = 0;
    int steps = 0;
    for (; steps < LIMIT && fmaf(a, a, b * b) <= 4; steps++) {
        float next = fmaf(a, a, fmaf(-b, b, real));
        b = fmaf(2 * a, b, imaginary);
        a = next;
    }
    return steps;
}

__global__ void iterate(int *steps)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < WIDTH && y < HEIGHT)
        steps[y * WIDTH + x] = steps_to_escape(x, y);
}

// Each block counts in shared memory, and then adds its counts to the total.
__global__ void count_steps(const int *steps, int *histogram)
{
    __shared__ int counts[LIMIT + 1];
    for (int bin = threadIdx.x; bin <= LIMIT; bin += blockDim.x)
        counts[bin] = 0;
    __syncthreads();
    for (int point = blockIdx.x * blockDim.x + threadIdx.x; point < POINTS; point += gridDim.x * blockDim.x)
        atomicAdd(&counts[steps[point]], 1);
    __syncthreads();
    for (int bin = threadIdx.x; bin <= LIMIT; bin += blockDim.x)
        atomicAdd(&histogram[bin], counts[bin]);
}

// One warp averages the brightness of a cell's points.
__global__ void shade(const int *steps, const float *brightness, float *cells)
{
    const int *corner = steps + (blockIdx.y * WIDTH + blockIdx.x) * CELL;
    float sum = 0;
    for (int point = threadIdx.x; point < CELL * CELL; point += warpSize)
        sum += brightness[corner[point / CELL * WIDTH + point % CELL]];
    for (int distance = warpSize / 2; distance; distance /= 2)
        sum += __shfl_down_sync(~0u, sum, distance);
    if (threadIdx.x == 0)
        cells[blockIdx.y * COLUMNS + blockIdx.x] = sum / (CELL * CELL);
}

// From night blue through amber to white. Layer 38 is the text's colour, and 48 its background.
void set_colour(int layer, float light)
{
    printf("\033[%d;2;%d;%d;%dm", layer, int(255 * powf(light, 1.1f)), int(235 * powf(light, 1.5f)),
           int(300 * sqrtf(light) * (1 - light) + 200 * powf(light, 6)));
}

void draw(const float *cells)
{
    const bool colour = isatty(STDOUT_FILENO) && !getenv("NO_COLOR");
    for (int row = 0; row < ROWS; row += 2) {
        for (int column = 0; column < COLUMNS; column++) {
            float upper = cells[row * COLUMNS + column], lower = cells[(row + 1) * COLUMNS + column];
            if (colour) {
                set_colour(38, upper);
                set_colour(48, lower);
                fputs("▀", stdout);
            } else {
                putchar(" .:-=+*#%@"[int((upper + lower) * 4.99f)]);
            }
        }
        puts(colour ? "\033[0m" : "");
    }
}

template <typename T> T *allocate(size_t count)
{
    T *items;
    CHECK(cudaMallocManaged(&items, count * sizeof(T)));
    CHECK(cudaMemset(items, 0, count * sizeof(T)));
    return items;
}

int main()
{
    cudaDeviceProp gpu;
    CHECK(cudaGetDeviceProperties(&gpu, 0));
    int *steps = allocate<int>(POINTS), *histogram = allocate<int>(LIMIT + 1);
    float *brightness = allocate<float>(LIMIT + 1), *cells = allocate<float>(COLUMNS * ROWS);

    cudaEvent_t start, stop;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    CHECK(cudaEventRecord(start));
    iterate<<<dim3((WIDTH + 15) / 16, (HEIGHT + 15) / 16), dim3(16, 16)>>>(steps);
    CHECK(cudaEventRecord(stop));
    count_steps<<<64, 256>>>(steps, histogram);
    CHECK(cudaDeviceSynchronize());

    // A point is as bright as the share of points that escaped sooner. The set itself stays black.
    for (int bin = 0, sooner = 0; bin < LIMIT; sooner += histogram[bin++])
        brightness[bin] = powf(float(sooner) / (POINTS - histogram[LIMIT]), 4);
    shade<<<dim3(COLUMNS, ROWS), 32>>>(steps, brightness, cells);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    draw(cells);

    float milliseconds;
    CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
    printf("%s: %d threads took %.0f million steps in %.0f ms\n", gpu.name, POINTS,
           std::accumulate(steps, steps + POINTS, 0.0) / 1e6, milliseconds);

    int checked = 0, wrong = 0;
    for (int point = 0; point < POINTS; point += 101, checked++)
        wrong += steps[point] != steps_to_escape(point % WIDTH, point / WIDTH);
    std::vector<int> counts(LIMIT + 1);
    for (int point = 0; point < POINTS; point++)
        counts.at(steps[point])++;
    for (int bin = 0; bin <= LIMIT; bin++)
        wrong += counts[bin] != histogram[bin];
    printf("%s: the host recomputed %d points and the histogram, and %d values differ\n", wrong ? "FAILED" : "PASSED",
           checked, wrong);
    return wrong != 0;
}
