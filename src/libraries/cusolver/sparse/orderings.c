#include "libraries/cusolver/sparse/orderings.h"

static int32_t degree_of(const struct graph *graph, int32_t node)
{
    return (int32_t)(graph->starts[node + 1] - graph->starts[node]);
}

/* Lists a component breadth first, and returns its size. `depths` is NONE for the nodes that are not listed. */
static int32_t search(const struct graph *graph, int32_t root, int32_t *depths, int32_t *list)
{
    int32_t count = 1;
    list[0] = root;
    depths[root] = 0;
    for (int32_t i = 0; i < count; i++)
        for (int64_t at = graph->starts[list[i]]; at < graph->starts[list[i] + 1]; at++)
            if (depths[graph->neighbours[at]] == NONE) {
                list[count++] = graph->neighbours[at];
                depths[graph->neighbours[at]] = depths[list[i]] + 1;
            }
    return count;
}

/* Reverse Cuthill-McKee. Each component's root moves to the far end for as long as that makes the search deeper. */
static int32_t *by_bandwidth(struct job *job, struct graph graph)
{
    int32_t n = graph.order, *degrees = none_of(job, n), *depths = none_of(job, n), *order = none_of(job, n);
    for (int32_t node = 0; node < n; node++)
        degrees[node] = degree_of(&graph, node);
    const int64_t *by_degree = group_by(job, degrees, n, n, NULL).places;
    /* The graph is symmetric, so transposing it in this order sorts each node's neighbours by their degree. */
    struct graph sorted = {n, graph.starts, none_of(job, graph.starts[n])};
    for (int32_t i = n; i--;)
        for (int64_t at = graph.starts[by_degree[i]]; at < graph.starts[by_degree[i] + 1]; at++)
            sorted.neighbours[graph.starts[graph.neighbours[at]] + --degrees[graph.neighbours[at]]] = by_degree[i];
    for (int32_t i = 0, done = 0; i < n; i++) {
        if (depths[by_degree[i]] != NONE)
            continue;
        int32_t *list = order + done, count = search(&sorted, (int32_t)by_degree[i], depths, list);
        for (int32_t depth = 0; depths[list[count - 1]] > depth;) {
            depth = depths[list[count - 1]];
            for (int32_t j = 0; j < count; j++)
                depths[list[j]] = NONE;
            search(&sorted, list[count - 1], depths, list);
        }
        done += count;
    }
    int32_t *reverse = none_of(job, n);
    for (int32_t i = 0; i < n; i++)
        reverse[i] = order[n - 1 - i];
    return reverse;
}

/* Minimum degree on a quotient graph, with the approximate degrees of Amestoy, Davis and Duff. A variable that is
 * eliminated becomes an element, which lists the variables that it has made into a clique. */
struct node {
    enum { VARIABLE, ELEMENT, GONE } state;
    int32_t count, *list;           /* A variable's has variables and elements, and never grows. */
    int32_t degree, previous, next; /* The variables of one degree are a chain. */
    int32_t pivot;                  /* The latest whose clique it has met. */
    int32_t outside;                /* Of an element: its variables that are not in that clique. */
};

struct quotient {
    struct node *nodes;
    int32_t *chains, least;
};

static void chain(struct quotient *graph, int32_t variable, int32_t degree)
{
    struct node *node = &graph->nodes[variable];
    node->degree = degree;
    node->previous = NONE;
    if ((node->next = graph->chains[degree]) != NONE)
        graph->nodes[node->next].previous = variable;
    graph->chains[degree] = variable;
    graph->least = MINIMUM(graph->least, degree);
}

static void unchain(struct quotient *graph, const struct node *node)
{
    *(node->previous == NONE ? &graph->chains[node->degree] : &graph->nodes[node->previous].next) = node->next;
    if (node->next != NONE)
        graph->nodes[node->next].previous = node->previous;
}

/* Returns the size of the pivot's clique. The elements around the pivot lie within it, and go. */
static int32_t gather_clique(struct node *nodes, int32_t pivot, int32_t *clique)
{
    int32_t count = 0;
    nodes[pivot].state = GONE;
    for (const int32_t *at = nodes[pivot].list; at < nodes[pivot].list + nodes[pivot].count; at++) {
        bool is_element = nodes[*at].state == ELEMENT;
        const int32_t *members = is_element ? nodes[*at].list : at;
        for (int32_t i = 0; i < (is_element ? nodes[*at].count : 1); i++)
            if (nodes[members[i]].state == VARIABLE && nodes[members[i]].pivot != pivot) {
                nodes[members[i]].pivot = pivot;
                clique[count++] = members[i];
            }
        if (is_element)
            nodes[*at].state = GONE;
    }
    return count;
}

static void count_outsiders(struct node *nodes, int32_t pivot, const struct node *variable)
{
    for (int32_t i = 0; i < variable->count; i++) {
        struct node *element = &nodes[variable->list[i]];
        if (element->state == ELEMENT) {
            element->outside = (element->pivot == pivot ? element->outside : element->count) - 1;
            element->pivot = pivot;
        }
    }
}

/* Puts the pivot in place of all that its clique covers. Returns a bound on the neighbours outside the clique. */
static int64_t prune(struct node *nodes, int32_t pivot, struct node *variable)
{
    int64_t degree = 0;
    int32_t kept = 0;
    for (int32_t i = 0; i < variable->count; i++) {
        const struct node *other = &nodes[variable->list[i]];
        int32_t outside = other->state == ELEMENT ? other->outside : other->state == VARIABLE && other->pivot != pivot;
        if (outside)
            variable->list[kept++] = variable->list[i];
        degree += outside;
    }
    variable->list[kept] = pivot;
    variable->count = kept + 1;
    return degree;
}

/* Gathers each branch of the elimination tree, in which a pivot's parent is the first of its clique to follow it. That
 * leaves Cholesky's fill as it is, and keeps small the fronts of a QR in this order. */
static int32_t *by_branch(struct job *job, const struct node *nodes, const int32_t *order, int32_t live, int32_t n)
{
    const int32_t *step_of = inverse_permutation(job, order, n);
    int32_t *parents = none_of(job, live), *ends = none_of(job, live + 1), *gathered = none_of(job, n);
    int32_t *sizes = NEW_ARRAY(&job->arena, int32_t, live + 1);
    for (int32_t step = 0; step < live; step++) {
        const struct node *element = &nodes[order[step]];
        parents[step] = live; /* The root of all. */
        for (int32_t i = 0; i < element->count; i++)
            parents[step] = MINIMUM(parents[step], step_of[element->list[i]]);
        sizes[parents[step]] += ++sizes[step];
    }
    ends[live] = live;
    for (int32_t step = live; step--;) {
        ends[step] = ends[parents[step]] - 1;
        ends[parents[step]] -= sizes[step];
        gathered[ends[step]] = order[step];
    }
    complete_permutation(job, gathered, n);
    return gathered;
}

/* The nodes after the first n are elements from the start. */
static int32_t *by_degree(struct job *job, struct graph given, int32_t n)
{
    int32_t live = 0, *order = none_of(job, n), *clique = none_of(job, n);
    struct node *nodes = NEW_ARRAY(&job->arena, struct node, given.order);
    struct quotient graph = {nodes, none_of(job, n), 0};
    /* A dense row or column would be scanned at every step, so it plays no part, and comes last. */
    double dense = 16 + 10 * sqrt(n);
    for (int32_t index = given.order; index--;) {
        int32_t count = degree_of(&given, index), *list = given.neighbours + given.starts[index];
        nodes[index] = (struct node){count > dense ? GONE : index < n ? VARIABLE : ELEMENT, count, list, .pivot = NONE};
        if (nodes[index].state == VARIABLE) {
            int64_t degree = 0;
            for (int32_t i = 0; i < count; i++)
                degree += nodes[list[i]].state == ELEMENT ? nodes[list[i]].count - 1 : 1;
            chain(&graph, index, (int32_t)MINIMUM(degree, n - 1));
            live++;
        }
    }
    for (int32_t step = 0; step < live; step++) {
        while (graph.chains[graph.least] == NONE)
            graph.least++;
        int32_t pivot = order[step] = graph.chains[graph.least], count = gather_clique(nodes, pivot, clique);
        unchain(&graph, &nodes[pivot]);
        for (int32_t i = 0; i < count; i++)
            count_outsiders(nodes, pivot, &nodes[clique[i]]);
        for (int32_t i = 0; i < count; i++) {
            int64_t degree = count - 1 + prune(nodes, pivot, &nodes[clique[i]]);
            unchain(&graph, &nodes[clique[i]]);
            chain(&graph, clique[i], (int32_t)MINIMUM(degree, live - step - 2));
        }
        nodes[pivot] =
            (struct node){ELEMENT, count, arena_copy(&job->arena, clique, count * sizeof *clique), .pivot = NONE};
    }
    complete_permutation(job, order, n);
    return by_branch(job, nodes, order, live, n);
}

int32_t *symmetric_order(struct job *job, struct entries a, enum ordering ordering)
{
    if (ordering == AS_GIVEN)
        return identity(job, a.rows);
    struct graph graph = graph_of(job, mirrored(job, a, NULL), false);
    return ordering == BY_BANDWIDTH ? by_bandwidth(job, graph) : by_degree(job, graph, graph.order);
}

int32_t *column_order(struct job *job, struct entries a, enum ordering ordering)
{
    if (ordering < BY_DEGREE)
        return symmetric_order(job, a, ordering);
    struct collection links = {.job = job};
    for (int64_t at = 0; at < a.count; at++)
        collect(&links, (int32_t)a.columns + a.row_of[at], a.column_of[at], 0);
    struct entries both_ways = mirrored(job, collected(&links, a.columns + a.rows, CUDA_R_32F), NULL);
    return by_degree(job, graph_of(job, both_ways, false), (int32_t)a.columns);
}

/* Each column searches breadth first for a free row, through the columns that hold the rows that it meets. */
int32_t *match_rows(struct job *job, struct entries a)
{
    struct grouping columns = group_by(job, a.column_of, a.count, a.columns, NULL);
    int32_t *row_of = none_of(job, a.rows), *column_of = none_of(job, a.rows), *queue = none_of(job, a.rows);
    int32_t *found_by = none_of(job, a.rows), *found_in = none_of(job, a.rows);
    /* The rows of a search that failed lead to no free row, so they stay marked for the next. */
    for (int32_t root = 0, round = 0; root < a.columns; root++) {
        int32_t count = 1, free_row = NONE;
        queue[0] = root;
        for (int32_t i = 0; i < count && free_row == NONE; i++)
            FOR_EACH_IN_GROUP (at, columns, queue[i]) {
                int32_t row = a.row_of[at];
                if (found_in[row] == round || matrix_get(&a.values, at, 0) == 0)
                    continue;
                found_in[row] = round;
                found_by[row] = queue[i];
                if (column_of[row] == NONE) {
                    free_row = row;
                    break;
                }
                queue[count++] = column_of[row];
            }
        round += free_row != NONE;
        for (int32_t row = free_row, former; row != NONE; row = former) {
            former = row_of[found_by[row]];
            row_of[column_of[row] = found_by[row]] = row;
        }
    }
    return row_of;
}
