#include "driver/graphs/plan.h"

#include <stdlib.h>
#include <string.h>

#include "driver/graphs/condition.h"

struct plan *plan_retain(struct plan *plan)
{
    plan->references++;
    return plan;
}

void plan_release(struct plan *plan)
{
    if (!plan || --plan->references)
        return;
    for (uint32_t i = 0; i < plan->step_count; i++)
        action_release(plan->steps[i].action);
    for (uint32_t i = 0; i < plan->body_count; i++)
        plan_release(plan->bodies[i]);
    holdings_release(&plan->holdings);
    free(plan);
}

/* An empty plan with room for these, in one block. */
static struct plan *plan_allocate(size_t steps, size_t dependencies, size_t bodies, const struct holdings *holdings)
{
    struct plan *plan = calloc(1, sizeof *plan + steps * (sizeof *plan->steps + sizeof *plan->keys) +
                                      bodies * sizeof *plan->bodies + dependencies * sizeof *plan->dependencies);
    if (!plan || !holdings_copy(&plan->holdings, holdings)) {
        free(plan);
        return NULL;
    }
    plan->references = 1;
    plan->steps = (struct step *)(plan + 1);
    plan->keys = (struct node_key *)(plan->steps + steps);
    plan->bodies = (struct plan **)(plan->keys + steps);
    plan->dependencies = (struct dependency *)(plan->bodies + bodies);
    return plan;
}

CUresult plan_own(struct plan **place)
{
    struct plan *shared = *place;
    if (shared->references == 1)
        return CUDA_SUCCESS;
    struct plan *plan =
        plan_allocate(shared->step_count, shared->dependency_count, shared->body_count, &shared->holdings);
    if (!plan)
        return CUDA_ERROR_OUT_OF_MEMORY;
    for (; plan->step_count < shared->step_count; plan->step_count++) {
        plan->steps[plan->step_count] = shared->steps[plan->step_count];
        action_retain(plan->steps[plan->step_count].action);
    }
    for (; plan->body_count < shared->body_count; plan->body_count++)
        plan->bodies[plan->body_count] = plan_retain(shared->bodies[plan->body_count]);
    plan->end = shared->end;
    plan->dependency_count = shared->dependency_count;
    memcpy(plan->keys, shared->keys, plan->step_count * sizeof *plan->keys);
    memcpy(plan->dependencies, shared->dependencies, plan->dependency_count * sizeof *plan->dependencies);
    plan_release(shared);
    *place = plan;
    return CUDA_SUCCESS;
}

CUresult plan_visit(const struct plan *plan, CUresult (*visit)(const struct step *step, void *data), void *data)
{
    for (const struct step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        TRY(visit(step, data));
        for (uint32_t i = 0; i < step->body_count; i++)
            TRY(plan_visit(plan->bodies[step->first_body + i], visit, data));
    }
    return CUDA_SUCCESS;
}

static CUresult refuse(struct flaw *flaw, CUgraphInstantiateResult result, const struct node *node, const char *cause)
{
    *flaw = (struct flaw){result, object_handle(node)};
    return driver_explain(CUDA_ERROR_INVALID_VALUE, "cannot instantiate a graph: %s", cause);
}

/* A node's note counts its dependencies that have no step yet, and then is the number of its own. */
static void add_step(struct plan *plan, struct node *node, uint64_t mark)
{
    struct step *step = &plan->steps[plan->step_count];
    *step = (struct step){action_retain(node->action), node->object.handle, plan->dependency_count,
                          .dependency_count = node->edge_counts[TO]};
    FOR_EACH_EDGE_TO (edge, node)
        plan->dependencies[plan->dependency_count++] = (struct dependency){edge->nodes[FROM]->note, edge->data};
    node->note = plan->step_count++;
    node->mark = mark;
}

/* Each node without a step depends on another such, so a walk back from one comes round. */
static const struct node *node_on_cycle(struct node *node, uint64_t has_step)
{
    uint64_t visited = driver_new_id();
    const struct node *last = node;
    while (node->mark != visited) {
        last = node;
        node->mark = visited;
        FOR_EACH_EDGE_TO (edge, last)
            if (edge->nodes[FROM]->mark != has_step)
                node = edge->nodes[FROM];
    }
    return last;
}

static CUresult add_steps(struct plan *plan, const struct graph *graph, struct flaw *flaw)
{
    uint64_t mark = driver_new_id();
    FOR_EACH_NODE (node, graph)
        if (!(node->note = node->edge_counts[TO]))
            add_step(plan, node, mark);
    for (uint32_t i = 0; i < plan->step_count; i++) {
        struct node *node;
        TRY(node_get(plan->steps[i].node, &node));
        FOR_EACH_EDGE_FROM (edge, node)
            if (!--edge->nodes[TO]->note)
                add_step(plan, edge->nodes[TO], mark);
    }
    plan->end.first_dependency = plan->dependency_count;
    struct node_key *key = plan->keys;
    FOR_EACH_NODE (node, graph) {
        if (node->mark != mark)
            return refuse(flaw, CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE, node_on_cycle(node, mark),
                          "its edges form a cycle");
        *key++ = (struct node_key){node->id, node->note};
    }
    for (struct link *link = graph->nodes.last; link; link = link->previous) {
        const struct node *node = CONTAINER(link, struct node, link);
        if (!node->edge_counts[FROM])
            plan->dependencies[plan->dependency_count++].step = node->note;
    }
    plan->end.dependency_count = plan->dependency_count - plan->end.first_dependency;
    return CUDA_SUCCESS;
}

static CUresult add_bodies(struct plan *plan, const struct node *node, struct flaw *flaw)
{
    const uint32_t allowed = DEVICE_WORK_NODES | NODE_BIT(EMPTY) | NODE_BIT(GRAPH) | NODE_BIT(CONDITIONAL);
    struct step *step = &plan->steps[node->note];
    step->first_body = plan->body_count;
    step->body_count = node->body_count;
    for (unsigned i = 0; i < node->body_count; i++) {
        const struct graph *body = node_body(node, i);
        const struct node *stranger =
            action_is(node->action, NODE_BIT(CONDITIONAL)) ? graph_find(body, ~allowed) : NULL;
        if (stranger)
            return refuse(flaw, CUDA_GRAPH_INSTANTIATE_NODE_OPERATION_NOT_SUPPORTED, stranger,
                          "a conditional's body may hold only kernels, copies, memsets, and graphs of those");
        TRY(plan_create(body, flaw, &plan->bodies[plan->body_count]));
        plan->body_count++;
    }
    return CUDA_SUCCESS;
}

static CUresult fill(struct plan *plan, const struct graph *graph, struct flaw *flaw)
{
    if (graph->is_captured)
        return CUDA_ERROR_ILLEGAL_STATE;
    if (!conditions_are_used(&graph->holdings))
        return refuse(flaw, CUDA_GRAPH_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED, NULL,
                      "one of its conditional handles has no node");
    TRY(add_steps(plan, graph, flaw));
    FOR_EACH_NODE (node, graph)
        TRY(add_bodies(plan, node, flaw));
    return CUDA_SUCCESS;
}

CUresult plan_create(const struct graph *graph, struct flaw *flaw, struct plan **result)
{
    size_t bodies = 0;
    FOR_EACH_NODE (node, graph)
        bodies += node->body_count;
    struct plan *plan =
        plan_allocate(graph->node_count, graph->edge_count + graph->node_count, bodies, &graph->holdings);
    CUresult status = plan ? fill(plan, graph, flaw) : CUDA_ERROR_OUT_OF_MEMORY;
    if (status)
        plan_release(plan);
    else
        *result = plan;
    return status;
}
