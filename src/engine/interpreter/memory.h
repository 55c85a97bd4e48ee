/* Loads, stores and atomics of a warp, with every check. All faults of memory are found here. */
#pragma once
#include "engine/interpreter/steps.h"

void memory_move(const struct frame *frame, const struct step *step);
void memory_atomic(const struct frame *frame, const struct step *step);
/* What an atomic makes of one element. `flushes` is for sums in f32. */
uint64_t memory_combine(enum ir_atomic atomic, size_t size, bool flushes, uint64_t old, uint64_t operand);

struct request {
    const struct ir_instruction *instruction;
    enum ir_space space;
    size_t size, alignment;
    bool write;
};

struct location {
    enum ir_space space; /* Never generic. */
    char *host;          /* NULL in local memory, */
    uint32_t local;      /* which has this address. */
};

/* Where one lane's access goes. Faults if it is not valid. `cached` is an extent to try first, and to update. */
struct location memory_locate(struct warp *warp, unsigned lane, const struct request *request, uint64_t address,
                              struct extent *cached);
/* Copies between a location and the host's memory. */
void memory_copy(const struct warp *warp, unsigned lane, struct location location, void *bytes, size_t size,
                 bool write);

/* A step's access, made ready for a loop over its lanes. */
struct accesses {
    struct request request;
    struct extent *cached;
    const union lanes *addresses;
    /* If every active lane is valid and within one extent: its host memory, and each lane's offset there. */
    char *host;
    uint64_t offsets[WARP_SIZE];
};

void accesses_prepare(struct accesses *accesses, const struct frame *frame, const struct step *step);
struct location accesses_locate(const struct accesses *accesses, struct warp *warp, unsigned lane);
