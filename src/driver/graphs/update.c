/* Changing an executable graph. Any change would be easy here, but only those that a GPU allows are made. */
#include <stdlib.h>
#include <string.h>

#include "driver/graphs/plan.h"

#define REFUSAL(name) CU_GRAPH_EXEC_UPDATE_ERROR_##name

static const uint32_t UNPAIRED = UINT32_MAX;

static int number_attribute(const struct action *action, CUlaunchAttributeID id)
{
    const CUlaunchAttributeValue *value = action_attribute(action, id);
    return value ? value->priority : 0;
}

static CUgraphExecUpdateResult compare_kernels(const struct action *old, const struct action *new, uint64_t flags)
{
    if (old->context->root != new->context->root)
        return REFUSAL(UNSUPPORTED_FUNCTION_CHANGE);
    if (old->work->kernel.cooperative != new->work->kernel.cooperative ||
        (flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY &&
         number_attribute(old, CU_LAUNCH_ATTRIBUTE_PRIORITY) != number_attribute(new, CU_LAUNCH_ATTRIBUTE_PRIORITY)))
        return REFUSAL(ATTRIBUTES_CHANGED);
    return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

static bool is_one_row(const CUDA_MEMCPY3D *copy)
{
    return copy->Height == 1 && copy->Depth == 1 && copy->srcMemoryType != CU_MEMORYTYPE_ARRAY &&
           copy->dstMemoryType != CU_MEMORYTYPE_ARRAY;
}

static bool boxes_equal(const struct box *a, const struct box *b)
{
    return a->host == b->host && a->pitch == b->pitch && a->slice_pitch == b->slice_pitch;
}

static bool copies_are_alike(const struct copy_work *old, const struct copy_work *new)
{
    const CUDA_MEMCPY3D *before = &old->description, *after = &new->description;
    if (before->srcMemoryType != after->srcMemoryType || before->dstMemoryType != after->dstMemoryType ||
        before->Height != after->Height || before->Depth != after->Depth)
        return false;
    return is_one_row(before) || (before->WidthInBytes == after->WidthInBytes && boxes_equal(&old->from, &new->from) &&
                                  boxes_equal(&old->to, &new->to));
}

static bool fills_are_alike(const struct fill_work *old, const struct fill_work *new)
{
    const CUDA_MEMSET_NODE_PARAMS *before = &old->description, *after = &new->description;
    return before->height == after->height &&
           (before->height == 1 || (before->width == after->width && before->pitch == after->pitch &&
                                    before->elementSize == after->elementSize));
}

static bool batches_are_alike(const struct values_work *old, const struct values_work *new)
{
    for (unsigned i = 0; old->count == new->count &&i < old->count; i++)
        if (old->operations[i].operation != new->operations[i].operation)
            return false;
    return old->count == new->count;
}

static bool parameters_are_alike(const struct action *old, const struct action *new)
{
    if (old->context && old->context->root != new->context->root)
        return false;
    switch (action_type(old)) {
    case CU_GRAPH_NODE_TYPE_MEMCPY: return copies_are_alike(&old->work->copy, &new->work->copy);
    case CU_GRAPH_NODE_TYPE_MEMSET: return fills_are_alike(&old->work->fill, &new->work->fill);
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: return batches_are_alike(&old->work->values, &new->work->values);
    default: return true;
    }
}

static CUgraphExecUpdateResult compare_actions(const struct action *old, const struct action *new, uint64_t flags)
{
    const CUDA_CONDITIONAL_NODE_PARAMS *before = &old->parameters.conditional, *after = &new->parameters.conditional;
    if (action_type(old) != action_type(new))
        return REFUSAL(NODE_TYPE_CHANGED);
    if (action_is(old, NODE_BIT(KERNEL)))
        return compare_kernels(old, new, flags);
    if (action_is(old, NODE_BIT(CONDITIONAL)) && (before->type != after->type || before->size != after->size))
        return REFUSAL(NOT_SUPPORTED);
    return parameters_are_alike(old, new) ? CU_GRAPH_EXEC_UPDATE_SUCCESS : REFUSAL(PARAMETERS_CHANGED);
}

/* Which step of a new plan takes the place of which of the old one. */
struct pairing {
    const struct plan *old;
    struct plan *new;
    uint32_t *new_steps, *old_steps; /* Each by the other's number. */
    uint32_t *queue, paired_count;   /* The old steps, in the order of their pairing. */
    uint64_t flags;
    CUgraphExecUpdateResultInfo *verdict;
};

static CUresult refuse(const struct pairing *pairing, CUgraphExecUpdateResult result, CUgraphNode node,
                       CUgraphNode from)
{
    *pairing->verdict = (CUgraphExecUpdateResultInfo){result, node, from};
    return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
}

static CUresult pair_dependencies(struct pairing *pairing, const struct step *old, const struct step *new)
{
    for (uint32_t i = 0; i < MINIMUM(old->dependency_count, new->dependency_count); i++) {
        struct dependency before = pairing->old->dependencies[old->first_dependency + i];
        struct dependency after = pairing->new->dependencies[new->first_dependency + i];
        if (pairing->new_steps[before.step] == UNPAIRED && pairing->old_steps[after.step] == UNPAIRED) {
            pairing->new_steps[before.step] = after.step;
            pairing->old_steps[after.step] = before.step;
            pairing->queue[pairing->paired_count++] = before.step;
        }
        if (pairing->new_steps[before.step] != after.step || !edge_data_equal(before.data, after.data))
            return refuse(pairing, REFUSAL(TOPOLOGY_CHANGED), new->node, pairing->new->steps[after.step].node);
    }
    if (old->dependency_count == new->dependency_count)
        return CUDA_SUCCESS;
    CUgraphNode culprit = new->node;
    if (!culprit && new->dependency_count > old->dependency_count)
        culprit =
            pairing->new->steps[pairing->new->dependencies[new->first_dependency + old->dependency_count].step].node;
    return refuse(pairing, REFUSAL(TOPOLOGY_CHANGED), culprit, NULL);
}

static CUresult inherit(const struct plan *old, struct plan *new, uint64_t flags, CUgraphExecUpdateResultInfo *verdict);

/* From the last steps back, as CUDA pairs them. */
static CUresult pair_steps(struct pairing *pairing)
{
    const struct plan *old = pairing->old;
    struct plan *new = pairing->new;
    TRY(pair_dependencies(pairing, &old->end, &new->end));
    for (const uint32_t *next = pairing->queue; next < pairing->queue + pairing->paired_count; next++)
        TRY(pair_dependencies(pairing, &old->steps[*next], &new->steps[pairing->new_steps[*next]]));
    for (uint32_t i = 0; i < old->step_count; i++) {
        const struct step *before = &old->steps[i];
        struct step *after = &new->steps[pairing->new_steps[i]];
        CUgraphExecUpdateResult result = compare_actions(before->action, after->action, pairing->flags);
        if (result)
            return refuse(pairing, result, after->node, NULL);
        for (uint32_t body = 0; body < before->body_count; body++)
            TRY(inherit(old->bodies[before->first_body + body], new->bodies[after->first_body + body], pairing->flags,
                        pairing->verdict));
        after->is_disabled = before->is_disabled;
        new->keys[i] = (struct node_key){old->keys[i].id, pairing->new_steps[old->keys[i].value]};
    }
    return CUDA_SUCCESS;
}

/* Makes a new plan fit to replace the old one: it answers to the same nodes, and the same ones are disabled. */
static CUresult inherit(const struct plan *old, struct plan *new, uint64_t flags, CUgraphExecUpdateResultInfo *verdict)
{
    struct pairing pairing = {old, new, .flags = flags, .verdict = verdict};
    if (old->step_count != new->step_count)
        return refuse(&pairing, REFUSAL(TOPOLOGY_CHANGED), NULL, NULL);
    size_t size = (3 * (size_t)old->step_count + 1) * sizeof(uint32_t);
    pairing.new_steps = malloc(size);
    if (!pairing.new_steps)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memset(pairing.new_steps, (uint8_t)UNPAIRED, size);
    pairing.old_steps = pairing.new_steps + old->step_count;
    pairing.queue = pairing.old_steps + old->step_count;
    CUresult status = pair_steps(&pairing);
    free(pairing.new_steps);
    return status;
}

static CUresult get_source(CUgraph handle, struct graph **graph)
{
    TRY(graph_get(handle, graph));
    return graph_is_bound(*graph) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static CUresult update(const struct executable *executable, struct plan **place, const struct graph *graph,
                       CUgraphExecUpdateResultInfo *verdict)
{
    struct plan *plan;
    if (graph_has_rival(graph, executable)) {
        verdict->result = REFUSAL(NOT_SUPPORTED);
        return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    }
    TRY(plan_create(graph, &(struct flaw){0}, &plan));
    CUresult status = inherit(*place, plan, executable->flags, verdict);
    plan_release(status ? plan : *place);
    if (!status)
        *place = plan;
    return status;
}

CUresult driver_cuGraphExecUpdate_v2(CUgraphExec handle, CUgraph graph_handle, CUgraphExecUpdateResultInfo *verdict)
{
    struct executable *executable;
    struct graph *graph;
    TRY(GIVE(verdict, (CUgraphExecUpdateResultInfo){0}));
    TRY(executable_get(handle, &executable));
    TRY(get_source(graph_handle, &graph));
    verdict->result = CU_GRAPH_EXEC_UPDATE_ERROR;
    TRY(update(executable, &executable->plan, graph, verdict));
    verdict->result = CU_GRAPH_EXEC_UPDATE_SUCCESS;
    executable_claim(executable, graph);
    return CUDA_SUCCESS;
}

CUresult driver_cuGraphExecUpdate(CUgraphExec handle, CUgraph graph, CUgraphNode *culprit,
                                  CUgraphExecUpdateResult *result)
{
    CUgraphExecUpdateResultInfo verdict;
    CUresult status = driver_cuGraphExecUpdate_v2(handle, graph, &verdict);
    OFFER(culprit, verdict.errorNode);
    OFFER(result, verdict.result);
    return status;
}

/* A node's place in an executable. Its plan, and those around that, have no other user. */
struct place {
    struct executable *executable;
    struct plan *plan;
    struct step *step;
};

static CUresult descend(const struct node *node, struct place *place)
{
    const struct node *owner = node->graph->owner;
    struct plan **plan = &place->executable->plan;
    uintptr_t step;
    if (owner && !node_key_find((*plan)->keys, (*plan)->step_count, node, &step)) {
        TRY(descend(owner, place));
        unsigned body = 0;
        while (owner->bodies[body] != node->graph->object.handle)
            body++;
        plan = &place->plan->bodies[place->step->first_body + body];
    }
    if (!node_key_find((*plan)->keys, (*plan)->step_count, node, &step))
        return CUDA_ERROR_INVALID_VALUE;
    TRY(plan_own(plan));
    place->plan = *plan;
    place->step = &place->plan->steps[step];
    return CUDA_SUCCESS;
}

static CUresult find_place(CUgraphExec handle, CUgraphNode node_handle, uint32_t types, struct place *place)
{
    struct node *node;
    TRY(executable_get(handle, &place->executable));
    TRY(node_get(node_handle, &node));
    return action_is(node->action, types) ? descend(node, place) : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuGraphExecNodeSetParams(CUgraphExec handle, CUgraphNode node, CUgraphNodeParams *parameters)
{
    struct place place;
    struct action *action;
    if (!parameters_are_clean(parameters))
        return CUDA_ERROR_INVALID_VALUE;
    TRY(find_place(handle, node, UINT32_MAX, &place));
    struct step *step = place.step;
    if (action_type(step->action) != parameters->type)
        return CUDA_ERROR_INVALID_VALUE;
    if (action_is(step->action, MEMORY_NODES | NODE_BIT(CONDITIONAL)))
        return CUDA_ERROR_NOT_SUPPORTED;
    if (step->body_count) {
        struct graph *child;
        TRY(get_source(parameters->graph.graph, &child));
        return update(place.executable, &place.plan->bodies[step->first_body], child,
                      &(CUgraphExecUpdateResultInfo){0});
    }
    TRY(action_from_parameters(parameters, step->action, &action));
    if (compare_actions(step->action, action, place.executable->flags)) {
        action_release(action);
        return CUDA_ERROR_INVALID_VALUE;
    }
    action_replace(&step->action, action);
    return CUDA_SUCCESS;
}

CUresult driver_cuGraphNodeSetEnabled(CUgraphExec handle, CUgraphNode node, unsigned is_enabled)
{
    struct place place;
    TRY(find_place(handle, node, DEVICE_WORK_NODES, &place));
    place.step->is_disabled = !is_enabled;
    return CUDA_SUCCESS;
}

CUresult driver_cuGraphNodeGetEnabled(CUgraphExec handle, CUgraphNode node, unsigned *is_enabled)
{
    struct place place;
    TRY(find_place(handle, node, DEVICE_WORK_NODES, &place));
    return GIVE(is_enabled, !place.step->is_disabled);
}
