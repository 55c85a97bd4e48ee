/* The memory of allocation nodes. Its address is fixed when the node is made, and is known from then on, so that other
 * nodes can name it. It counts against the device only from a launch on. */
#pragma once
#include "driver/graphs/graph.h"
#include "driver/memory.h"

struct stream;

/* These give a new node its action. */
CUresult describe_allocation(struct node *node, CUgraphNodeParams *parameters);
CUresult describe_free(struct node *node, const CUgraphNodeParams *parameters);

/* A launch first rehearses its allocation and free nodes in their order, and takes effect only if all are right. */
struct rehearsal {
    bool frees_on_launch;
    struct graph_memory *touched;
};

CUresult rehearsal_add(struct rehearsal *rehearsal, const struct action *action);
/* Only counts the node's memory among what is needed. */
void rehearsal_touch(struct rehearsal *rehearsal, const struct action *action);
/* Takes from the devices what the launch needs. */
CUresult rehearsal_reserve(const struct rehearsal *rehearsal);
/* Ends every rehearsal. `launch` is the launch's last task, or NULL if nothing is to take effect. */
void rehearsal_end(struct rehearsal *rehearsal, struct task *launch);

/* Frees what a launch left allocated: in a stream's order, or without a stream after waiting for the device. */
CUresult graph_memory_free(struct allocation *allocation, struct stream *stream);
/* Whether it is graph memory that no launch has left allocated. */
bool allocation_is_dormant(const struct allocation *allocation);
