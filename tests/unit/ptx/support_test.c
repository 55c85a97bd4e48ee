/* Parses and lowers examples of every form, and holds the support list in docs/ptx.md to what happened.
 * With UPDATE=1 in the environment, it rewrites the list. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ir/lower/lower.h"
#include "ptx/examples.h"
#include "ptx/texts.h"
#include "unit.h"

static const char list_start[] = "| Instruction | Types | Oldest target | Runs |\n| --- | --- | --- | --- |\n";

/* Modifiers, then types. */
enum { WORD_COUNT = PTX_MOD_COUNT + PTX_TYPE_COUNT };

struct gap {
    bool words[WORD_COUNT];
    const char *spelling;
};

struct family {
    struct ptx_target oldest;
    bool types[PTX_TYPE_COUNT], lowered_words[WORD_COUNT], is_lowered;
    LIST(struct gap *) gaps;
};

static struct arena arena;
static struct family families[PTX_OP_COUNT];

struct attempt {
    struct arena arena;
    const struct ptx_module *module;
    struct text log;
};

static void lower(void *data)
{
    struct attempt *attempt = data;
    struct lower_options options = {.architecture = attempt->module->target.architecture};
    ir_lower(&attempt->arena, attempt->module, ptx_find(attempt->module, "example")->function, options, &attempt->log);
}

static bool can_lower(const struct example *example)
{
    struct text text = {0};
    write_example_module(&text, example->text, example->target, example->version);
    struct attempt attempt = {.module = LOAD(text.characters)};
    FOR_EACH (instruction, body_of(attempt.module, "example")->instructions)
        assert_null(instruction.unknown);
    bool is_lowered = arena_try(&attempt.arena, lower, &attempt) == ARENA_DONE;
    if (!is_lowered)
        assert_mentions(text_string(&attempt.log), example->instruction->spelling);
    arena_release(&attempt.arena);
    text_release(&attempt.log);
    text_release(&text);
    return is_lowered;
}

static void record(const struct example *example, UNUSED void *data)
{
    const struct ptx_instruction *instruction = example->instruction;
    struct family *family = &families[instruction->opcode];
    if (!family->oldest.architecture || example->target.architecture < family->oldest.architecture ||
        (example->target.architecture == family->oldest.architecture && !example->target.variant))
        family->oldest = example->target;
    bool *words = family->lowered_words;
    if (can_lower(example)) {
        family->is_lowered = true;
    } else {
        struct gap *gap = NEW(&arena, struct gap);
        gap->spelling = arena_format(&arena, "%s", instruction->spelling);
        APPEND(&arena, family->gaps, gap);
        words = gap->words;
    }
    for (uint32_t index = 0; index < instruction->modifier_count; index++)
        words[instruction->modifiers[index]] = true;
    for (uint32_t index = 0; index < instruction->type_count; index++)
        words[PTX_MOD_COUNT + instruction->types[index]] = family->types[instruction->types[index]] = true;
}

/* The word that is in the most gaps and in nothing that runs, or 0. */
static uint32_t likeliest_cause(const struct family *family)
{
    uint32_t best = 0, best_count = 0;
    for (uint32_t word = 1; word < WORD_COUNT; word++) {
        uint32_t count = 0;
        FOR_EACH (gap, family->gaps)
            count += gap->words[word] && !family->lowered_words[word];
        if (count > best_count) {
            best = word;
            best_count = count;
        }
    }
    return best;
}

static void write_gaps(struct text *text, struct family *family)
{
    const char *separator = "not with ";
    for (uint32_t word; (word = likeliest_cause(family)); separator = ", ") {
        text_format(text, "%s`.%s`", separator,
                    word < PTX_MOD_COUNT ? ptx_modifier_names[word] : ptx_types[word - PTX_MOD_COUNT].name);
        uint32_t kept = 0;
        FOR_EACH (gap, family->gaps)
            if (!gap->words[word])
                family->gaps.items[kept++] = gap;
        family->gaps.count = kept;
    }
    if (family->gaps.count)
        text_format(text, "%ssome combinations, such as `%s`", separator, family->gaps.items[0]->spelling);
}

static void write_list(void *text)
{
    for_each_example(2, record, NULL);
    for (enum ptx_opcode opcode = 1; opcode < PTX_OP_COUNT; opcode++) {
        struct family *family = &families[opcode];
        if (!family->oldest.architecture)
            fail_msg("%s has no form", ptx_opcode_names[opcode]);
        text_format(text, "| `%s` |", ptx_opcode_names[opcode]);
        for (enum ptx_type type = 1; type < PTX_TYPE_COUNT; type++)
            if (family->types[type])
                text_format(text, " %s", ptx_types[type].name);
        text_format(text, " | sm_%u%.1s | ", family->oldest.architecture, &family->oldest.variant);
        if (family->is_lowered && family->gaps.count)
            write_gaps(text, family);
        else
            text_format(text, family->is_lowered ? "yes" : "no");
        text_format(text, " |\n");
    }
}

TEST(the_documented_list_is_what_lowering_supports)
{
    struct text list = {0};
    assert_int_equal(arena_try(&arena, write_list, &list), ARENA_DONE);
    arena_release(&arena);

    char *page = NULL;
    FILE *file = fopen(PTX_MANUAL, "r");
    if (!file) {
        fail_msg("cannot read " PTX_MANUAL);
        return;
    }
    assert_true(getdelim(&page, &(size_t){0}, '\0', file) > 0);
    assert_int_equal(fclose(file), 0);
    assert_mentions(page, list_start);
    int kept = strstr(page, list_start) + strlen(list_start) - page;
    if (getenv("UPDATE") && (file = fopen(PTX_MANUAL, "w"))) {
        assert_true(fprintf(file, "%.*s%s", kept, page, list.characters) > 0);
        assert_int_equal(fclose(file), 0);
    } else if (strcmp(page + kept, list.characters)) {
        fail_msg("the list in docs/ptx.md is stale: run this test with UPDATE=1");
    }
    free(page);
    text_release(&list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_documented_list_is_what_lowering_supports)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
