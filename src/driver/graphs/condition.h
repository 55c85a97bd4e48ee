/* The variable behind a conditional node. It is a word of device memory, and its handle is that word's address, so
 * cudaGraphSetConditional() is a store. */
#pragma once
#include "driver/graphs/graph.h"
#include "driver/memory.h"

struct condition {
    struct object object;
    struct allocation *word; /* Closed if the context has ended. */
    CUgraph graph;           /* For which it was made. */
    CUgraphNode node;        /* The last one that used it. */
    bool has_default;
    uint32_t default_value;
};

/* Gives a new conditional node its action and its empty bodies. */
CUresult describe_conditional(struct node *node, CUgraphNodeParams *parameters);
/* Whether each condition among these has its node. */
bool conditions_are_used(const struct holdings *holdings);
/* Gives each condition among these the value with which a launch begins, if it has one. */
void conditions_reset(const struct holdings *holdings);
/* Which body a conditional node runs now. Past the last one for none. */
uint32_t conditional_choice(const struct action *action);
