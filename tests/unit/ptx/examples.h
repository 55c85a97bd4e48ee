/* Instructions made from the table of forms. */
#pragma once
#include "ptx/forms.h"

struct example {
    const struct form *form;
    const struct ptx_instruction *instruction; /* Without operands. */
    const char *text;                          /* With operands, and its semicolon. */
    struct ptx_target target;                  /* The oldest that has it. */
    uint32_t version;
};

/* Every choice of every form is in at least `rounds` examples, with seeded random choices around it. */
void for_each_example(uint32_t rounds, void (*visit)(const struct example *example, void *data), void *data);
/* A module whose kernel `example` holds the instruction. */
void write_example_module(struct text *text, const char *instruction, struct ptx_target target, uint32_t version);
