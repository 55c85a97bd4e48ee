#include "engine/builtins/output.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "device/extent.h"
#include "engine/builtins/builtin.h"
#include "engine/builtins/conversion.h"
#include "engine/builtins/services.h"

enum { MOST_ARGUMENTS = 32, TEXT_LIMIT = 64 << 10, LONGEST_RUN = 256 };

struct record {
    struct record *next;
    bool is_assertion;
    uint32_t size, count;
    uint64_t arguments[]; /* `count` of them, then the format and the strings, to which an argument is an offset. */
};

struct output {
    pthread_mutex_t lock, flush_lock;
    struct record *first, **end;
    uint64_t size, lost;
    bool has_truncated;
    _Atomic uint64_t unwritten; /* Records, with those that a flush is writing. */
};

/* A record in the making. It is on the stack because a kernel's bad pointer leaves by a fault. */
struct draft {
    const struct ir_call *call;
    unsigned lane;
    bool is_truncated;
    uint32_t count, length;
    uint64_t arguments[MOST_ARGUMENTS];
    char text[TEXT_LIMIT];
};

struct output *output_create(void)
{
    struct output *output = malloc(sizeof *output);
    if (output)
        *output = (struct output){
            .lock = PTHREAD_MUTEX_INITIALIZER, .flush_lock = PTHREAD_MUTEX_INITIALIZER, .end = &output->first};
    return output;
}

static void free_records(struct record *record)
{
    for (struct record *next; record; record = next) {
        next = record->next;
        free(record);
    }
}

void output_destroy(struct output *output)
{
    if (output)
        free_records(output->first);
    free(output);
}

static void start_draft(struct draft *draft, const struct ir_call *call, unsigned lane)
{
    draft->call = call;
    draft->lane = lane;
    draft->is_truncated = false;
    draft->count = draft->length = 0;
}

/* How much may be read without knowing where the string ends. The windows of other spaces go by bytes. */
static uint32_t readable_run(const struct draft *draft, uint64_t address)
{
    struct extent extent;
    if (address >= IR_SHARED_WINDOW || !extent_find(call_launch(draft->call)->device, address, false, &extent))
        return 1;
    return MINIMUM(extent.start + extent.size - address, LONGEST_RUN);
}

/* Gives the copy's offset. */
static uint64_t copy_string(struct draft *draft, uint64_t address, int precision)
{
    uint32_t start = MINIMUM(draft->length, TEXT_LIMIT - 1), room = TEXT_LIMIT - 1 - start, length = 0;
    uint32_t wanted = MINIMUM((uint32_t)precision, room);
    for (uint32_t step = 0, found = 0; found == step && length < wanted; length += found) {
        uint64_t next = address + length;
        step = MINIMUM(readable_run(draft, next), wanted - length);
        call_read(draft->call, draft->lane, IR_GENERIC, next, draft->text + start + length, step);
        found = strnlen(draft->text + start + length, step);
    }
    draft->is_truncated |= length == room;
    draft->text[start + length] = '\0';
    draft->length = start + length + 1;
    return start;
}

/* The format is at offset 0, so that stands for a null string. */
static uint64_t copy_string_argument(struct draft *draft, uint64_t address, int precision)
{
    return address ? copy_string(draft, address, precision) : 0;
}

static uint64_t copy_argument(struct draft *draft, uint64_t *address, size_t size)
{
    uint64_t value = 0;
    *address = round_up(*address, size);
    call_tell_touch(draft->call, draft->lane, IR_GENERIC, *address, size, TOUCH_ARGUMENT);
    call_read(draft->call, draft->lane, IR_GENERIC, *address, &value, size);
    *address += size;
    return draft->arguments[draft->count++] = value;
}

static unsigned arguments_needed(const struct conversion *conversion)
{
    return conversion->kind ? 1 + conversion->width_is_argument + conversion->precision_is_argument : 0;
}

static void copy_arguments(struct draft *draft, uint64_t address)
{
    struct conversion conversion;
    for (const char *at = draft->text; conversion_next(at, &conversion); at = conversion.end) {
        if (draft->count + arguments_needed(&conversion) > MOST_ARGUMENTS)
            return;
        if (!conversion.kind)
            continue;
        if (conversion.width_is_argument)
            copy_argument(draft, &address, sizeof(int));
        if (conversion.precision_is_argument)
            conversion.precision = (int)copy_argument(draft, &address, sizeof(int));
        uint64_t value = copy_argument(draft, &address, conversion.kind == ARGUMENT_INT ? sizeof(int) : sizeof value);
        if (conversion.kind == ARGUMENT_STRING)
            draft->arguments[draft->count - 1] = copy_string_argument(draft, value, conversion.precision);
    }
}

/* The buffer is a ring: the oldest records make room. */
static bool submit(const struct draft *draft, bool is_assertion)
{
    struct services *services = call_launch(draft->call)->services;
    uint64_t limit = services_freeze_limit(services, SERVICES_PRINTF_SIZE);
    size_t size = sizeof(struct record) + draft->count * sizeof *draft->arguments + draft->length;
    struct record *record = malloc(size);
    if (!record)
        return false;
    *record = (struct record){.is_assertion = is_assertion, .size = size, .count = draft->count};
    memcpy(record->arguments, draft->arguments, draft->count * sizeof *draft->arguments);
    memcpy(record->arguments + draft->count, draft->text, draft->length);

    struct output *output = services->output;
    pthread_mutex_lock(&output->lock);
    *output->end = record;
    output->end = &record->next;
    output->size += size;
    output->has_truncated |= draft->is_truncated;
    output->unwritten++;
    while (output->size > limit && output->first != record) {
        struct record *oldest = output->first;
        output->first = oldest->next;
        output->size -= oldest->size;
        output->lost++;
        free(oldest);
    }
    pthread_mutex_unlock(&output->lock);
    return true;
}

static int print(const struct ir_call *call, unsigned lane)
{
    enum { NO_FORMAT = -1, INTERNAL_ERROR = -2 };
    if (!call->operands[0]->b64[lane])
        return NO_FORMAT;
    struct draft draft;
    start_draft(&draft, call, lane);
    copy_string(&draft, call->operands[0]->b64[lane], -1);
    if (call->operands[1]->b64[lane])
        copy_arguments(&draft, call->operands[1]->b64[lane]);
    return submit(&draft, false) ? (int)draft.count : INTERNAL_ERROR;
}

void builtin_print(const struct ir_call *call)
{
    FOR_EACH_BIT (lane, call->active)
        call->results[0]->b32[lane] = print(call, lane);
}

static void record_assertion(const struct ir_call *call, unsigned lane)
{
    static const char format[] = "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n";
    static const enum ir_special position[] = {IR_BLOCK_X,  IR_BLOCK_Y,  IR_BLOCK_Z,
                                               IR_THREAD_X, IR_THREAD_Y, IR_THREAD_Z};
    struct draft draft;
    start_draft(&draft, call, lane);
    memcpy(draft.text, format, draft.length = sizeof format);
    uint64_t *argument = draft.arguments;
    *argument++ = copy_string_argument(&draft, call->operands[1]->b64[lane], -1);
    *argument++ = call->operands[2]->b32[lane];
    *argument++ = copy_string_argument(&draft, call->operands[3]->b64[lane], -1);
    for (size_t i = 0; i < COUNT_OF(position); i++)
        *argument++ = call_special(call, lane, position[i]);
    *argument++ = copy_string_argument(&draft, call->operands[0]->b64[lane], -1);
    draft.count = argument - draft.arguments;
    submit(&draft, true);
}

void builtin_assert_fail(const struct ir_call *call)
{
    FOR_EACH_BIT (lane, call->active)
        record_assertion(call, lane);
    call_fault(call, __builtin_ctz(call->active), IR_FAULT_ASSERT, 0);
}

static void write_conversion(FILE *stream, const struct conversion *conversion, const uint64_t *argument,
                             const char *text)
{
    int width = conversion->width_is_argument ? (int)*argument++ : conversion->width;
    int precision = conversion->precision_is_argument ? (int)*argument++ : conversion->precision;
    const char *format = conversion->host_format;
    double number;
    memcpy(&number, argument, sizeof number);
    switch (conversion->kind) {
    case ARGUMENT_INT: fprintf(stream, format, width, precision, (int)*argument); break;
    case ARGUMENT_LONG: fprintf(stream, format, width, precision, (long long)*argument); break;
    case ARGUMENT_DOUBLE: fprintf(stream, format, width, precision, number); break;
    case ARGUMENT_POINTER: fprintf(stream, format, width, precision, (void *)*argument); break;
    case ARGUMENT_STRING: fprintf(stream, format, width, precision, *argument ? text + *argument : "(null)"); break;
    case ARGUMENT_NONE: break;
    }
}

/* A conversion that is unknown, or has no argument, comes out as it stands. */
static void write_record(const struct record *record)
{
    FILE *stream = record->is_assertion ? stderr : stdout;
    const uint64_t *argument = record->arguments, *end = argument + record->count;
    const char *text = (const char *)end, *at = text;
    flockfile(stream);
    for (struct conversion conversion; conversion_next(at, &conversion); at = conversion.end) {
        fwrite(at, 1, conversion.start - at, stream);
        if (conversion.kind && arguments_needed(&conversion) <= end - argument) {
            write_conversion(stream, &conversion, argument, text);
            argument += arguments_needed(&conversion);
        } else {
            fwrite(conversion.start, 1, conversion.end[-1] == '%' ? 1 : conversion.end - conversion.start, stream);
        }
    }
    fputs(at, stream);
    funlockfile(stream);
}

void output_flush(struct output *output)
{
    if (!output->unwritten)
        return;
    pthread_mutex_lock(&output->flush_lock);
    pthread_mutex_lock(&output->lock);
    struct record *first = output->first;
    uint64_t taken = output->unwritten, lost = output->lost;
    bool has_truncated = output->has_truncated;
    output->first = NULL;
    output->end = &output->first;
    output->size = output->lost = 0;
    output->has_truncated = false;
    pthread_mutex_unlock(&output->lock);

    if (lost)
        message("the printf buffer overflowed, and the oldest %llu outputs are lost, as on a GPU. Synchronize more "
                "often, or raise cudaLimitPrintfFifoSize before the first launch",
                (unsigned long long)lost);
    if (has_truncated)
        message("a kernel's printf had more than 64 KiB of format and strings, and was cut there. Print it in parts");
    for (const struct record *record = first; record; record = record->next)
        write_record(record);
    fflush(stdout);
    free_records(first);
    output->unwritten -= taken;
    pthread_mutex_unlock(&output->flush_lock);
}
