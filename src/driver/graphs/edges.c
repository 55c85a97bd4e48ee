/* A graph's shape: changing its edges, and the calls that list its nodes and edges. */
#include <stdlib.h>
#include <string.h>

#include "driver/graphs/graph.h"

bool edge_data_equal(CUgraphEdgeData a, CUgraphEdgeData b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

bool edge_create(struct node *from, struct node *to, CUgraphEdgeData data)
{
    struct graph_edge *edge = malloc(sizeof *edge);
    if (!edge)
        return false;
    *edge = (struct graph_edge){.nodes = {[FROM] = from, [TO] = to}, .data = data};
    chain_append(&from->graph->edges, &edge->link);
    from->graph->edge_count++;
    for (enum end end = FROM; end <= TO; end++) {
        chain_append(&edge->nodes[end]->edges[end], &edge->node_links[end]);
        edge->nodes[end]->edge_counts[end]++;
    }
    return true;
}

static void edge_destroy(struct graph_edge *edge)
{
    chain_remove(&edge->link);
    edge->nodes[FROM]->graph->edge_count--;
    for (enum end end = FROM; end <= TO; end++) {
        chain_remove(&edge->node_links[end]);
        edge->nodes[end]->edge_counts[end]--;
    }
    free(edge);
}

static struct graph_edge *edge_of(struct link *link, enum end end)
{
    return CONTAINER(link - end, struct graph_edge, node_links);
}

void node_disconnect(struct node *node)
{
    for (enum end end = FROM; end <= TO; end++)
        for (struct link *link; (link = chain_take(&node->edges[end]));)
            edge_destroy(edge_of(link, end));
}

/* Searches from the end that has fewer edges, so that a wide fork or join stays quick. */
static struct graph_edge *edge_between(struct node *const nodes[2])
{
    enum end end = nodes[FROM]->edge_counts[FROM] < nodes[TO]->edge_counts[TO] ? FROM : TO;
    for (struct link *link = nodes[end]->edges[end].first; link; link = link->next)
        if (edge_of(link, end)->nodes[!end] == nodes[!end])
            return edge_of(link, end);
    return NULL;
}

static bool data_is_valid(CUgraphEdgeData data, CUgraphNodeType from, CUgraphNodeType to)
{
    if (!edge_data_equal(data, (CUgraphEdgeData){.from_port = data.from_port, .type = data.type}) ||
        data.from_port > (from == CU_GRAPH_NODE_TYPE_KERNEL ? CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER : 0))
        return false;
    if (data.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC)
        return data.from_port && to == CU_GRAPH_NODE_TYPE_KERNEL;
    return data.type == CU_GRAPH_DEPENDENCY_TYPE_DEFAULT && data.from_port != CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
}

CUresult graph_member(const struct graph *graph, CUgraphNode handle, struct node **node)
{
    TRY(node_get(handle, node));
    return (*node)->graph == graph ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult dependencies_check(const struct graph *graph, struct dependencies dependencies)
{
    if (dependencies.count && !dependencies.nodes)
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t mark = driver_new_id();
    for (size_t i = 0; i < dependencies.count; i++) {
        struct node *node;
        TRY(graph_member(graph, dependencies.nodes[i], &node));
        if (node->mark == mark)
            return CUDA_ERROR_INVALID_VALUE;
        node->mark = mark;
    }
    return CUDA_SUCCESS;
}

CUresult node_connect(struct node *node, CUgraphNodeType type, struct dependencies dependencies)
{
    for (size_t i = 0; i < dependencies.count; i++) {
        struct node *from;
        CUgraphEdgeData data = edge_data_at(dependencies.data, i);
        TRY(node_get(dependencies.nodes[i], &from));
        if (!data_is_valid(data, action_type(from->action), type))
            return CUDA_ERROR_INVALID_VALUE;
        if (!edge_create(from, node, data))
            return CUDA_ERROR_OUT_OF_MEMORY;
    }
    return CUDA_SUCCESS;
}

static CUresult ends_get(const struct graph *graph, CUgraphNode from, CUgraphNode to, struct node *nodes[2])
{
    TRY(graph_member(graph, from, &nodes[FROM]));
    return graph_member(graph, to, &nodes[TO]);
}

static CUresult add_edge(const struct graph *graph, CUgraphNode from, CUgraphNode to, CUgraphEdgeData data)
{
    struct node *nodes[2];
    TRY(ends_get(graph, from, to, nodes));
    if (from == to || edge_between(nodes) ||
        !data_is_valid(data, action_type(nodes[FROM]->action), action_type(nodes[TO]->action)))
        return CUDA_ERROR_INVALID_VALUE;
    return edge_create(nodes[FROM], nodes[TO], data) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult driver_cuGraphAddDependencies_v2(CUgraph handle, const CUgraphNode *from, const CUgraphNode *to,
                                          const CUgraphEdgeData *data, size_t count)
{
    struct graph *graph;
    TRY(graph_get(handle, &graph));
    if (count && (!from || !to))
        return CUDA_ERROR_INVALID_VALUE;
    size_t former_count = graph->edge_count;
    CUresult status = CUDA_SUCCESS;
    for (size_t i = 0; !status && i < count; i++)
        status = add_edge(graph, from[i], to[i], edge_data_at(data, i));
    while (status && graph->edge_count > former_count)
        edge_destroy(CONTAINER(graph->edges.last, struct graph_edge, link));
    return status;
}

CUresult driver_cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count)
{
    return driver_cuGraphAddDependencies_v2(graph, from, to, NULL, count);
}

static struct graph_edge *find_edge(const struct graph *graph, CUgraphNode from, CUgraphNode to)
{
    struct node *nodes[2];
    return ends_get(graph, from, to, nodes) ? NULL : edge_between(nodes);
}

CUresult driver_cuGraphRemoveDependencies_v2(CUgraph handle, const CUgraphNode *from, const CUgraphNode *to,
                                             const CUgraphEdgeData *data, size_t count)
{
    struct graph *graph;
    TRY(graph_get(handle, &graph));
    if (count && (!from || !to))
        return CUDA_ERROR_INVALID_VALUE;
    if (count && graph->has_memory_nodes)
        return CUDA_ERROR_NOT_SUPPORTED;
    for (size_t i = 0; i < count; i++) {
        const struct graph_edge *edge = find_edge(graph, from[i], to[i]);
        if (!edge || (data && !edge_data_equal(edge->data, data[i])))
            return CUDA_ERROR_INVALID_VALUE;
    }
    for (size_t i = 0; i < count; i++) {
        struct graph_edge *edge = find_edge(graph, from[i], to[i]);
        if (edge)
            edge_destroy(edge);
    }
    return CUDA_SUCCESS;
}

CUresult driver_cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count)
{
    return driver_cuGraphRemoveDependencies_v2(graph, from, to, NULL, count);
}

/* The program's arrays for a list. Without any, it only asks how long the list is. */
struct listing {
    CUgraphNode *nodes[2];
    CUgraphEdgeData *data;
    size_t *room;
    size_t count;
    bool is_lossy;
};

static bool only_counts(const struct listing *listing)
{
    return !listing->nodes[FROM] && !listing->nodes[TO];
}

static CUresult listing_check(const struct listing *listing)
{
    return listing->room && (only_counts(listing) ? !listing->data : *listing->room != 0) ? CUDA_SUCCESS
                                                                                          : CUDA_ERROR_INVALID_VALUE;
}

static void listing_store(const struct listing *listing, size_t index, const struct graph_edge *edge)
{
    for (enum end end = FROM; end <= TO; end++)
        if (listing->nodes[end])
            listing->nodes[end][index] = object_handle(edge->nodes[end]);
    if (listing->data)
        listing->data[index] = edge->data;
}

static void listing_add(struct listing *listing, const struct graph_edge *edge)
{
    if (only_counts(listing)) {
        listing->count++;
    } else if (listing->count < *listing->room) {
        listing->is_lossy |= !listing->data && !edge_data_equal(edge->data, (CUgraphEdgeData){0});
        listing_store(listing, listing->count++, edge);
    }
}

static CUresult listing_finish(const struct listing *listing)
{
    if (listing->is_lossy)
        return CUDA_ERROR_LOSSY_QUERY;
    for (size_t i = listing->count; !only_counts(listing) && i < *listing->room; i++)
        listing_store(listing, i, &(struct graph_edge){0});
    return GIVE(listing->room, listing->count);
}

static CUresult list_nodes(CUgraph handle, struct listing listing, bool only_roots)
{
    struct graph *graph;
    TRY(graph_get(handle, &graph));
    TRY(listing_check(&listing));
    FOR_EACH_NODE (node, graph)
        if (!only_roots || !node->edge_counts[TO])
            listing_add(&listing, &(struct graph_edge){.nodes = {node}});
    return listing_finish(&listing);
}

CUresult driver_cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    return list_nodes(graph, (struct listing){{nodes}, .room = count}, false);
}

CUresult driver_cuGraphGetRootNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    return list_nodes(graph, (struct listing){{nodes}, .room = count}, true);
}

CUresult driver_cuGraphGetEdges_v2(CUgraph handle, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data,
                                   size_t *count)
{
    struct graph *graph;
    struct listing listing = {{[FROM] = from, [TO] = to}, data, .room = count};
    TRY(graph_get(handle, &graph));
    TRY(!from == !to ? listing_check(&listing) : CUDA_ERROR_INVALID_VALUE);
    FOR_EACH_NODE (node, graph)
        FOR_EACH_EDGE_FROM (edge, node)
            listing_add(&listing, edge);
    return listing_finish(&listing);
}

CUresult driver_cuGraphGetEdges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count)
{
    return driver_cuGraphGetEdges_v2(graph, from, to, NULL, count);
}

/* The node is `end` of the edges, and the listing takes their other ends. */
static CUresult list_neighbours(CUgraphNode handle, enum end end, struct listing listing)
{
    struct node *node;
    TRY(node_get(handle, &node));
    TRY(listing_check(&listing));
    for (struct link *link = node->edges[end].first; link; link = link->next)
        listing_add(&listing, edge_of(link, end));
    return listing_finish(&listing);
}

CUresult driver_cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode *nodes, CUgraphEdgeData *data,
                                              size_t *count)
{
    return list_neighbours(node, TO, (struct listing){{[FROM] = nodes}, data, .room = count});
}

CUresult driver_cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode *nodes, size_t *count)
{
    return driver_cuGraphNodeGetDependencies_v2(node, nodes, NULL, count);
}

CUresult driver_cuGraphNodeGetDependentNodes_v2(CUgraphNode node, CUgraphNode *nodes, CUgraphEdgeData *data,
                                                size_t *count)
{
    return list_neighbours(node, FROM, (struct listing){{[TO] = nodes}, data, .room = count});
}

CUresult driver_cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode *nodes, size_t *count)
{
    return driver_cuGraphNodeGetDependentNodes_v2(node, nodes, NULL, count);
}
