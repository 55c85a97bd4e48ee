/* cudaGraphSetConditional. A conditional node's handle is the address of its variable. */
#include "engine/builtins/builtin.h"

void builtin_set_condition(const struct ir_call *call)
{
    FOR_EACH_BIT (lane, call->active) {
        _Atomic uint32_t *variable =
            call_locate(call, lane, IR_GLOBAL, call->operands[0]->b64[lane], sizeof *variable, sizeof *variable, true);
        *variable = call->operands[1]->b32[lane];
    }
}
