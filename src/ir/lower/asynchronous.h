/* What the asynchronous instructions share with each other, and with stores and reductions. */
#pragma once
#include "ir/lower/lowering.h"

/* Operand number `index`, which is in brackets and in the cluster's shared memory, as a B32. */
ir_value shared_operand(struct lowering *lowering, unsigned index);
/* cp.async.mbarrier.arrive */
void lower_copy_arrival(struct lowering *lowering);
/* Ends st.async or red.async: tells its mbarrier, if it has one, of the bytes that it wrote at `address`. */
void signal_stored_bytes(struct lowering *lowering, struct address address, unsigned size);
/* st.bulk (copies.c) */
void lower_bulk_store(struct lowering *lowering);
