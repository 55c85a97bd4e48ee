/* malloc and free in kernels. A block of the heap is an object of its own, and uses its part of the heap's shadow. */
#include <inttypes.h>

#include "check/kernels/blocks.h"
#include "check/kernels/probes.h"

void probe_malloc(const struct ir_call *call)
{
    FOR_EACH_BIT (lane, call->active) {
        uint64_t address = call->operands[0]->b64[lane], size = call->operands[1]->b64[lane];
        struct memory_object *block = address ? object_add_heap_block(address, size, call->detail) : NULL;
        struct shadow *shadow = block ? object_of_driver_at(address)->shadow : NULL;
        if (shadow) {
            shadow_forget(shadow, address - shadow->start, round_up(size, WORD_BYTES));
            block->shadow = shadow;
        }
    }
}

static void report(const struct ir_call *call, unsigned lane, struct memory_object *object)
{
    const struct watched_block *block = block_of(call);
    uint64_t address = call->operands[0]->b64[lane];
    block->launch->has_bad_address = true;
    if (finding_repeats(FINDING_INVALID_FREE, call->detail, NULL, 1))
        return;
    struct finding finding = {
        FINDING_INVALID_FREE, .advice = "in a kernel, free only what malloc or new returned in a kernel, and only once",
        .site = site_of_thread(block->launch, block->number, thread_of(call, lane), call->detail)};
    struct text sentence = {0};
    text_format(&sentence, "a kernel frees ");
    if (object && object->kind != MEMORY_INTERNAL) {
        if (address != object->range.start)
            text_format(&sentence, "a pointer %" PRIu64 " bytes into ", address - object->range.start);
        object_describe(object, &sentence);
        text_format(&sentence, "%s", object->is_freed ? " that was freed before" : "");
        object_relate(object, &finding);
    } else {
        text_format(&sentence, "0x%" PRIx64 ", which is no block of the device heap", address);
    }
    launch_report(block->launch, &finding, &sentence);
}

void probe_free(const struct ir_call *call)
{
    FOR_EACH_BIT (lane, call->active) {
        uint64_t address = call->operands[0]->b64[lane];
        struct memory_object *object = address ? object_at(address) : NULL;
        if (object && object->is_heap_block && !object->is_freed && object->range.start == address)
            object_mark_freed(object, call->detail, 0);
        else if (address)
            report(call, lane, object);
    }
}
