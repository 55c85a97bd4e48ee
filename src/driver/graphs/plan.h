/* A plan is a checked copy of a graph, in the form in which it is launched. Launches under way hold a reference, and a
 * plan that is shared is copied before it is changed. */
#pragma once
#include "driver/graphs/graph.h"

struct step {
    struct action *action;
    CUgraphNode node; /* For reports. It may be stale. */
    uint32_t first_dependency, dependency_count;
    uint32_t first_body, body_count;
    bool is_disabled;
};

struct dependency {
    uint32_t step;
    CUgraphEdgeData data;
};

struct plan {
    size_t references;
    uint32_t step_count, dependency_count, body_count;
    struct step *steps; /* Each comes after all that it depends on. */
    struct step end;    /* Has no action, and depends on each step on which nothing else does, the newest first. */
    struct dependency *dependencies;
    struct plan **bodies;
    struct node_key *keys; /* The step of each node from which the executable was made. */
    struct holdings holdings;
};

/* Why a graph cannot be instantiated. */
struct flaw {
    CUgraphInstantiateResult result;
    CUgraphNode node;
};

CUresult plan_create(const struct graph *graph, struct flaw *flaw, struct plan **result);
struct plan *plan_retain(struct plan *plan);
/* Accepts NULL. */
void plan_release(struct plan *plan);
/* Replaces a plan that has other users with a copy. */
CUresult plan_own(struct plan **place);
/* Visits the steps in order, each before those of its bodies, up to the first error. */
CUresult plan_visit(const struct plan *plan, CUresult (*visit)(const struct step *step, void *data), void *data);

/* What a CUgraphExec stands for. */
struct executable {
    struct object object;
    struct plan *plan;
    uint64_t flags;
    uint64_t graph_id; /* Of the graph that it was made or last updated from. */
    struct task *last_launch;
};

CUresult executable_get(CUgraphExec handle, struct executable **executable);
/* Whether the graph may have only one executable at a time, and has another than this, which may be NULL. */
bool graph_has_rival(const struct graph *graph, const struct executable *executable);
void executable_claim(struct executable *executable, struct graph *graph);
