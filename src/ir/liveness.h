/* What must survive from one block to the next. A cell is a variable, or a value that another block uses. */
#pragma once
#include "ir/ir.h"

typedef LIST(uint32_t) ir_numbers;

struct ir_cell {
    enum ir_type type;
    ir_numbers writers; /* The blocks that write it, in order. */
    ir_numbers live_at; /* The blocks at whose start it is live. */
};

enum { IR_NO_CELL = -1 };

struct ir_liveness {
    LIST(struct ir_cell) cells; /* The variables come first, by index. */
    int32_t *cell_of_value;     /* By value index; IR_NO_CELL if it stays within its block. */
    ir_numbers *live_in;        /* By block index: its cells, in order. */
};

/* Follows `sources`. The result may grow as the square of the program, so past a limit this abandons the job. */
struct ir_liveness ir_find_liveness(struct ir_program *program);

/* Is the number in this ordered list? */
bool ir_contains(const ir_numbers *numbers, uint32_t number);
