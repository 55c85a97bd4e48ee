/* Boundary tags with a free list for each power of two. The tags are in host memory, out of a kernel's reach. */
#include "engine/builtins/heap.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "engine/builtins/builtin.h"
#include "engine/builtins/services.h"

/* Positions and sizes count granules. Positions start at 1, so that 0 is none. */
enum { GRANULE = 16, CLASS_COUNT = 32 };

enum block_state { NO_BLOCK, BLOCK_FREE, BLOCK_TAKEN };

struct block {
    enum block_state state;
    uint32_t size;
    uint32_t left; /* The block just before. */
    uint32_t previous_free, next_free;
};

struct heap {
    pthread_mutex_t lock;
    uint64_t origin; /* The address of position 0. */
    uint32_t size;
    struct block *blocks; /* By position, with an empty one at each end. Only pages where blocks start are touched. */
    uint32_t free_lists[CLASS_COUNT];
};

struct heap *heap_create(void)
{
    struct heap *heap = malloc(sizeof *heap);
    if (heap)
        *heap = (struct heap){.lock = PTHREAD_MUTEX_INITIALIZER};
    return heap;
}

static size_t tags_size(uint32_t granules)
{
    return ((size_t)granules + 2) * sizeof(struct block);
}

void heap_destroy(struct heap *heap)
{
    if (heap && heap->blocks)
        munmap(heap->blocks, tags_size(heap->size));
    free(heap);
}

static unsigned class_of(uint32_t size)
{
    return CLASS_COUNT - 1 - __builtin_clz(size);
}

static void add_free(struct heap *heap, uint32_t position, uint32_t size, uint32_t left)
{
    uint32_t *list = &heap->free_lists[class_of(size)];
    heap->blocks[position] = (struct block){BLOCK_FREE, size, left, 0, *list};
    heap->blocks[position + size].left = position;
    heap->blocks[*list].previous_free = position;
    *list = position;
}

static struct block remove_free(struct heap *heap, uint32_t position)
{
    struct block block = heap->blocks[position];
    *(block.previous_free ? &heap->blocks[block.previous_free].next_free : &heap->free_lists[class_of(block.size)]) =
        block.next_free;
    heap->blocks[block.next_free].previous_free = block.previous_free;
    heap->blocks[position].state = NO_BLOCK;
    return block;
}

static bool open_heap(struct heap *heap, struct services *services)
{
    uint64_t limit = services_freeze_limit(services, SERVICES_HEAP_SIZE);
    uint32_t size = limit / GRANULE;
    void *tags =
        mmap(NULL, tags_size(size), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (tags == MAP_FAILED)
        return false;
    uint64_t address = services->host.allocate(services->host.context, (uint64_t)size * GRANULE);
    if (!address) {
        munmap(tags, tags_size(size));
        return false;
    }
    heap->origin = address - GRANULE;
    heap->size = size;
    heap->blocks = tags;
    add_free(heap, 1, size, 0);
    return true;
}

/* Any block of a larger class fits. The size's own class is searched through only when there is none. */
static uint32_t find_free(const struct heap *heap, uint32_t size)
{
    uint32_t position = heap->free_lists[class_of(size)];
    if (heap->blocks[position].size >= size)
        return position;
    for (unsigned class = class_of(size) + 1; class < CLASS_COUNT; class ++)
        if (heap->free_lists[class])
            return heap->free_lists[class];
    while (position && heap->blocks[position].size < size)
        position = heap->blocks[position].next_free;
    return position;
}

static uint64_t allocate(struct heap *heap, uint64_t bytes, uint64_t alignment)
{
    uint64_t size = divide_rounding_up(MAXIMUM(bytes, 1), GRANULE), slack = alignment / GRANULE - 1;
    uint32_t position = size + slack <= heap->size ? find_free(heap, size + slack) : 0;
    if (!position)
        return 0;
    struct block whole = remove_free(heap, position);
    uint64_t address = round_up(heap->origin + (uint64_t)position * GRANULE, alignment);
    uint32_t start = (address - heap->origin) / GRANULE, end = start + size;
    heap->blocks[start] = (struct block){.state = BLOCK_TAKEN, .size = size, .left = whole.left};
    heap->blocks[end].left = start;
    if (start > position)
        add_free(heap, position, start - position, whole.left);
    if (end < position + whole.size)
        add_free(heap, end, position + whole.size - end, start);
    return address;
}

static bool release(struct heap *heap, uint64_t address)
{
    uint64_t position = (address - heap->origin) / GRANULE;
    if (!heap->blocks || address % GRANULE || position > heap->size || heap->blocks[position].state != BLOCK_TAKEN)
        return false;
    struct block block = heap->blocks[position];
    heap->blocks[position].state = NO_BLOCK;
    if (heap->blocks[position + block.size].state == BLOCK_FREE)
        block.size += remove_free(heap, position + block.size).size;
    if (heap->blocks[block.left].state == BLOCK_FREE) {
        position = block.left;
        struct block left = remove_free(heap, position);
        block.size += left.size;
        block.left = left.left;
    }
    add_free(heap, position, block.size, block.left);
    return true;
}

void builtin_malloc(const struct ir_call *call)
{
    struct services *services = call_launch(call)->services;
    struct heap *heap = services->heap;
    pthread_mutex_lock(&heap->lock);
    bool is_open = heap->blocks || open_heap(heap, services);
    FOR_EACH_BIT (lane, call->active) {
        uint64_t alignment = call->operand_count > 1 ? call->operands[1]->b64[lane] : GRANULE;
        call->results[0]->b64[lane] = is_open && is_power_of_two(alignment)
                                          ? allocate(heap, call->operands[0]->b64[lane], MAXIMUM(alignment, GRANULE))
                                          : 0;
    }
    pthread_mutex_unlock(&heap->lock);
}

/* CUDA leaves a bad or repeated free undefined. A fault names the place. */
void builtin_free(const struct ir_call *call)
{
    struct heap *heap = call_launch(call)->services->heap;
    FOR_EACH_BIT (lane, call->active) {
        uint64_t address = call->operands[0]->b64[lane];
        pthread_mutex_lock(&heap->lock);
        bool is_valid = !address || release(heap, address);
        pthread_mutex_unlock(&heap->lock);
        if (!is_valid)
            call_fault(call, lane, IR_FAULT_ILLEGAL_ADDRESS, address);
    }
}
