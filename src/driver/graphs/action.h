/* What a node does. An action never changes, so graphs, their clones and their executables share it, and setting a
 * node's parameters gives the node another. */
#pragma once
#include "driver/work.h"

struct action {
    size_t references;
    CUgraphNodeParams parameters; /* As queries give them. What they point to lasts as long as the action. */
    struct context *context;      /* Where it runs. NULL for wherever the graph is launched. */
    uint64_t context_id;          /* A primary context gets another when it is reset. */
    struct work *work;            /* NULL for empty, child and conditional nodes. */
    void *held;                   /* Its condition or its graph memory. */
    struct action *origin;        /* Where `parameters` point, if only attributes have changed since. */
    void *storage[];
};

/* With one reference. NULL if memory ran out. Takes over the reference to `work`, whatever the result. */
struct action *action_create(const CUgraphNodeParams *parameters, struct context *context, struct work *work,
                             size_t storage_size);
struct action *action_retain(struct action *action);
/* Accepts NULL. */
void action_release(struct action *action);
/* Takes over the reference to `action`. */
void action_replace(struct action **place, struct action *action);

/* Describes a node that is one piece of work, or none. A kernel keeps the attributes of `former`, which may be NULL. */
CUresult action_from_parameters(const CUgraphNodeParams *parameters, const struct action *former,
                                struct action **action);
/* The same for captured work. Takes over the reference to it, whatever the result. */
CUresult action_from_work(struct work *work, struct context *context, struct action **action);

/* The attribute of a kernel, or NULL if it was never set. */
const CUlaunchAttributeValue *action_attribute(const struct action *action, CUlaunchAttributeID id);
/* Refuses the attributes that are not simulated. */
CUresult action_check_attributes(const struct action *action);
/* Replaces a kernel's action with one that has this attribute. */
CUresult action_set_attribute(struct action **place, CUlaunchAttributeID id, const CUlaunchAttributeValue *value);
/* The same with all of another kernel's attributes instead of its own. */
CUresult action_copy_attributes(struct action **place, const struct action *source);

static inline CUgraphNodeType action_type(const struct action *action)
{
    return action->parameters.type;
}

/* Sets of node types. */
#define NODE_BIT(name) (1U << CU_GRAPH_NODE_TYPE_##name)
#define MEMORY_NODES (NODE_BIT(MEM_ALLOC) | NODE_BIT(MEM_FREE))
#define DEVICE_WORK_NODES (NODE_BIT(KERNEL) | NODE_BIT(MEMCPY) | NODE_BIT(MEMSET))

static inline bool action_is(const struct action *action, uint32_t types)
{
    return types >> action_type(action) & 1;
}

#define NODE_PARAMETERS(name, ...) ((CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_##name, __VA_ARGS__})
