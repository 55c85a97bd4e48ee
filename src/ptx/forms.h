/* The table of instruction forms, and the checks that it drives. forms.c explains the notation. */
#pragma once
#include "ptx/module.h"

/* The table is complete up to this version. What it lacks of a later one is `unknown`, not invalid. */
enum { PTX_NEWEST_KNOWN_VERSION = 91 };

struct form {
    const char *opcodes, *words, *operands, *requirement;
};

struct form_set {
    const char *name, *choices;
};

/* Each ends with a row of NULL. */
extern const struct form ptx_forms[];
extern const struct form_set ptx_form_sets[];

/* notation.c */

struct span {
    const char *start;
    size_t length;
};

struct requirement {
    uint32_t architecture, last_architecture; /* 0 if there is no last. */
    bool needs_variant;
    uint32_t version;
};

struct span span_of(const char *string);
/* Takes from `rest` what lies before the first `separator`, or all of it. */
struct span span_split(struct span *rest, char separator);
/* Takes the braces off something optional. */
bool span_unwrap(struct span *span);
/* Whether the word is one of `choices`. If so, what that choice requires is added to `requirement`. */
bool choices_include(struct span choices, const char *word, struct requirement *requirement);
void requirement_add(struct requirement *requirement, struct span text);
/* NULL, or words such as "needs .target sm_80 or later". */
const char *requirement_unmet(struct arena *arena, struct requirement requirement, struct ptx_target target,
                              uint32_t version);

/* 0 for a target that we do not know. */
uint32_t ptx_first_version_of(struct ptx_target target);

/* spelling.c */

enum slot_kind {
    SLOT_DESTINATION = 'd',
    SLOT_DESTINATION_OR_SINK = 'x',
    SLOT_SOURCE = 'a',
    SLOT_SOURCE_OR_SPECIAL = 's',
    SLOT_SOURCE_OR_SYMBOL = 'v',
    SLOT_SOURCE_OR_GAP = 'g',
    SLOT_NUMBER = 'n',
    SLOT_ADDRESS = 'm',
    SLOT_TEXTURE = 't',
    SLOT_LABEL = 'l',
    SLOT_LIST = 'L',
};

enum { SLOT_SCALAR = 0, SLOT_ANY_LENGTH = -1, SLOT_PARTS = -2 };

/* What a form expects of one operand, for one spelling. */
struct slot {
    enum slot_kind kind;
    enum ptx_type type;
    int32_t length; /* Of a vector, or the least number of a texture's coordinates. */
    bool is_optional, may_be_wider, may_be_negated;
    enum { SLOT_SINGLE, SLOT_MAY_PAIR, SLOT_PAIRED } pair;
    struct span selectors;
    struct requirement requirement;
};

struct candidate {
    const struct form *form;
    struct requirement requirement;
    LIST(struct slot) slots;
    uint32_t required_count;
};

/* An opcode with its modifiers and types, and the forms that they match. */
struct spelling {
    struct ptx_instruction instruction; /* Without operands. */
    const char *complaint;              /* If none matches. */
    LIST(struct candidate) candidates;
};

struct spelling *spelling_read(struct arena *arena, const char *text, size_t length);
/* A bit for each enum ptx_space among the modifiers. */
uint32_t ptx_spaces_named(const struct ptx_instruction *instruction);

/* check.c */

struct checker {
    struct arena *arena;
    const enum ptx_type *registers;
    struct ptx_target target;
    uint32_t version;
};

struct verdict {
    const char *complaint; /* NULL if all is well. */
    bool is_known;         /* A form fits, so a complaint is about the target or the version. */
};

/* Operands that fit a form which the target and version allow are given their types and final shape. */
struct verdict spelling_check(const struct checker *checker, const struct spelling *spelling,
                              struct ptx_operand *operands, uint32_t count);
/* The same for one argument or result of a call. */
bool argument_fits(const struct checker *checker, struct ptx_operand *operand, const struct ptx_symbol *formal,
                   bool is_result);
