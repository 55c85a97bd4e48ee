#include "driver/graphs/condition.h"

#include <stdlib.h>

static void close_condition(void *object)
{
    struct condition *condition = object;
    object_close(condition->word);
    object_release(condition->word);
}

static const struct object_class condition_class = {sizeof(struct condition), .close = close_condition};

static _Atomic uint32_t *value_of(const struct condition *condition)
{
    return (_Atomic uint32_t *)condition->word->host;
}

static struct condition *as_condition(struct object *object)
{
    return object->class == &condition_class ? (struct condition *)object : NULL;
}

static bool is_used(const struct condition *condition)
{
    struct node *node;
    return node_get(condition->node, &node) == CUDA_SUCCESS;
}

bool conditions_are_used(const struct holdings *holdings)
{
    for (size_t i = 0; i < holdings->count; i++) {
        const struct condition *condition = as_condition(holdings->items[i].object);
        if (condition && !is_used(condition))
            return false;
    }
    return true;
}

void conditions_reset(const struct holdings *holdings)
{
    for (size_t i = 0; i < holdings->count; i++) {
        const struct condition *condition = as_condition(holdings->items[i].object);
        if (condition && condition->has_default && object_handle(condition->word))
            *value_of(condition) = condition->default_value;
    }
}

uint32_t conditional_choice(const struct action *action)
{
    uint32_t value = *value_of(action->held);
    return action->parameters.conditional.type == CU_GRAPH_COND_TYPE_SWITCH ? value : !value;
}

CUresult driver_cuGraphConditionalHandleCreate(CUgraphConditionalHandle *handle, CUgraph graph_handle,
                                               CUcontext context_handle, unsigned default_value, unsigned flags)
{
    struct graph *graph;
    struct context *context;
    struct allocation *word;
    if (!handle || flags & ~CU_GRAPH_COND_ASSIGN_DEFAULT)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(graph_get(graph_handle, &graph));
    TRY(context_get(context_handle, &context));
    TRY(allocation_create(MEMORY_INTERNAL, context, sizeof(uint32_t), &word));
    struct condition *condition = object_create(&condition_class, NULL);
    if (!condition || !holdings_add(&graph->holdings, condition, 1)) {
        object_close(condition);
        object_close(word);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    allocation_clear(word);
    word->owner = condition;
    condition->word = object_retain(word);
    condition->graph = graph_handle;
    condition->has_default = flags;
    condition->default_value = default_value;
    return GIVE(handle, word->range.start);
}

/* A node may use the conditions of its own graph and of those around it. */
static struct condition *find_condition(const struct graph *graph, CUgraphConditionalHandle handle)
{
    const struct allocation *word = allocation_overlapping(handle, 1);
    bool is_word = word && word->kind == MEMORY_INTERNAL && word->range.start == handle && word->owner;
    struct condition *condition = is_word ? as_condition(word->owner) : NULL;
    for (; condition && graph; graph = graph->owner ? graph->owner->graph : NULL)
        if (graph->object.handle == condition->graph)
            return condition;
    return NULL;
}

static unsigned most_bodies(CUgraphConditionalNodeType type)
{
    switch (type) {
    case CU_GRAPH_COND_TYPE_IF: return 2;
    case CU_GRAPH_COND_TYPE_WHILE: return 1;
    case CU_GRAPH_COND_TYPE_SWITCH: return 1 << 20;
    default: return 0;
    }
}

CUresult describe_conditional(struct node *node, CUgraphNodeParams *parameters)
{
    CUDA_CONDITIONAL_NODE_PARAMS *conditional = &parameters->conditional;
    struct condition *condition = find_condition(node->graph, conditional->handle);
    struct context *context;
    TRY(context_get(conditional->ctx, &context));
    if (!condition || is_used(condition) || condition->word->object.context != context->root || !conditional->size ||
        conditional->size > most_bodies(conditional->type))
        return CUDA_ERROR_INVALID_VALUE;
    TRY(graph_check_nesting(node->graph, 1));

    node->bodies = calloc(conditional->size, sizeof *node->bodies);
    node->action = action_create(parameters, context, NULL, 0);
    if (!node->bodies || !node->action)
        return CUDA_ERROR_OUT_OF_MEMORY;
    node->action->held = object_retain(condition);
    condition->node = node->object.handle;
    while (node->body_count < conditional->size) {
        struct graph *body = graph_create();
        if (!body)
            return CUDA_ERROR_OUT_OF_MEMORY;
        node_adopt(node, body);
    }
    conditional->phGraph_out = node->bodies;
    return CUDA_SUCCESS;
}
