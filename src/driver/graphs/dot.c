/* A graph as a file for Graphviz. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "driver/graphs/graph.h"
#include "driver/memory.h"
#include "driver/module.h"

#define FLAG(name) CU_GRAPH_DEBUG_DOT_FLAGS_##name

static const struct look {
    const char *name;
    unsigned flag; /* That asks for its parameters. */
} looks[] = {
    [CU_GRAPH_NODE_TYPE_KERNEL] = {"KERNEL", FLAG(KERNEL_NODE_PARAMS)},
    [CU_GRAPH_NODE_TYPE_MEMCPY] = {"MEMCPY", FLAG(MEMCPY_NODE_PARAMS)},
    [CU_GRAPH_NODE_TYPE_MEMSET] = {"MEMSET", FLAG(MEMSET_NODE_PARAMS)},
    [CU_GRAPH_NODE_TYPE_HOST] = {"HOST", FLAG(HOST_NODE_PARAMS)},
    [CU_GRAPH_NODE_TYPE_GRAPH] = {"CHILD_GRAPH", 0},
    [CU_GRAPH_NODE_TYPE_EMPTY] = {"EMPTY", 0},
    [CU_GRAPH_NODE_TYPE_WAIT_EVENT] = {"EVENT_WAIT", FLAG(EVENT_NODE_PARAMS)},
    [CU_GRAPH_NODE_TYPE_EVENT_RECORD] = {"EVENT_RECORD", FLAG(EVENT_NODE_PARAMS)},
    [CU_GRAPH_NODE_TYPE_MEM_ALLOC] = {"MEM_ALLOC", FLAG(MEM_ALLOC_NODE_PARAMS)},
    [CU_GRAPH_NODE_TYPE_MEM_FREE] = {"MEM_FREE", FLAG(MEM_FREE_NODE_PARAMS)},
    [CU_GRAPH_NODE_TYPE_BATCH_MEM_OP] = {"BATCH_MEM_OP", FLAG(BATCH_MEM_OP_NODE_PARAMS)},
    [CU_GRAPH_NODE_TYPE_CONDITIONAL] = {"CONDITIONAL", FLAG(CONDITIONAL_NODE_PARAMS)},
};

#define NODE "\"graph_%llu_node_%zu\""
#define NAME_OF(node) (unsigned long long)(node)->graph->id, (size_t)(node)->note

static char place_letter(CUmemorytype type, const struct box *box)
{
    return type == CU_MEMORYTYPE_ARRAY ? 'A' : box->kind >= MEMORY_PINNED ? 'H' : 'D';
}

static void print_parameters(FILE *file, const CUgraphNodeParams *node)
{
    static const char *const conditionals[] = {
        [CU_GRAPH_COND_TYPE_IF] = "IF", [CU_GRAPH_COND_TYPE_WHILE] = "WHILE", [CU_GRAPH_COND_TYPE_SWITCH] = "SWITCH"};
    const CUDA_KERNEL_NODE_PARAMS_v3 *kernel = &node->kernel;
    const CUDA_MEMCPY3D *copy = &node->memcpy.copyParams;
    switch (node->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        fprintf(file, "\\n<<<(%u,%u,%u),(%u,%u,%u),%u>>>", kernel->gridDimX, kernel->gridDimY, kernel->gridDimZ,
                kernel->blockDimX, kernel->blockDimY, kernel->blockDimZ, kernel->sharedMemBytes);
        break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        fprintf(file, "\\n%zu x %zu x %zu bytes", copy->WidthInBytes, copy->Height, copy->Depth);
        break;
    case CU_GRAPH_NODE_TYPE_MEMSET:
        fprintf(file, "\\n%zu x %zu elements of %u bytes at %#llx, value %u", node->memset.width, node->memset.height,
                node->memset.elementSize, node->memset.dst, node->memset.value);
        break;
    case CU_GRAPH_NODE_TYPE_HOST: fprintf(file, "\\n%p(%p)", (void *)node->host.fn, node->host.userData); break;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: fprintf(file, "\\nevent %p", (void *)node->eventWait.event); break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        fprintf(file, "\\n%zu bytes at %#llx", node->alloc.bytesize, node->alloc.dptr);
        break;
    case CU_GRAPH_NODE_TYPE_MEM_FREE: fprintf(file, "\\n%#llx", node->free.dptr); break;
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: fprintf(file, "\\n%u operations", node->memOp.count); break;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        fprintf(file, "\\n%s on %#llx", conditionals[node->conditional.type],
                (unsigned long long)node->conditional.handle);
        break;
    default: break;
    }
}

/* A kernel's name is a PTX identifier, and so needs no quoting. */
static void print_node(FILE *file, const struct node *node, unsigned flags)
{
    const struct action *action = node->action;
    const struct work *work = action->work;
    const struct look *look = &looks[action_type(action)];
    bool is_kernel = action_is(action, NODE_BIT(KERNEL));
    fprintf(file, NODE "[shape=\"%s\" label=\"%zu\\n%s", NAME_OF(node), is_kernel ? "octagon" : "rectangle",
            (size_t)node->note, look->name);
    if (is_kernel)
        fprintf(file, "\\n%s", work->kernel.function->entry->function->symbol->name);
    if (action_is(action, NODE_BIT(MEMCPY)))
        fprintf(file, "\\n%cto%c", place_letter(work->copy.description.srcMemoryType, &work->copy.from),
                place_letter(work->copy.description.dstMemoryType, &work->copy.to));
    for (unsigned i = 0; i < node->body_count; i++)
        fprintf(file, "\\ngraph_%llu", (unsigned long long)node_body(node, i)->id);
    if (flags & look->flag)
        print_parameters(file, &action->parameters);
    if (is_kernel && flags & FLAG(KERNEL_NODE_ATTRIBUTES))
        fprintf(file, "\\ncooperative %d, cluster (%u,%u,%u)", work->kernel.cooperative, work->kernel.cluster[0],
                work->kernel.cluster[1], work->kernel.cluster[2]);
    if (flags & FLAG(HANDLES))
        fprintf(file, "\\nnode %p", node->object.handle);
    fputs("\"];\n", file);
}

static void print_graph(FILE *file, const struct graph *graph, unsigned flags)
{
    unsigned long long id = graph->id;
    fprintf(file, "subgraph cluster_%llu {\nlabel=\"graph_%llu\" graph[style=\"dashed\"];\n", id, id);
    size_t number = 0;
    FOR_EACH_NODE (node, graph) {
        node->note = number++;
        print_node(file, node, flags);
    }
    FOR_EACH_IN_CHAIN (struct graph_edge, edge, graph->edges, link) {
        fprintf(file, NODE " -> " NODE, NAME_OF(edge->nodes[FROM]), NAME_OF(edge->nodes[TO]));
        if (edge->data.from_port)
            fprintf(file, " [label=\"port %u, type %u\"]", edge->data.from_port, edge->data.type);
        fputs(";\n", file);
    }
    fputs("}\n", file);
    FOR_EACH_NODE (node, graph)
        for (unsigned i = 0; i < node->body_count; i++)
            print_graph(file, node_body(node, i), flags);
}

CUresult driver_cuGraphDebugDotPrint(CUgraph handle, const char *path, unsigned flags)
{
    struct graph *graph;
    TRY(path ? graph_get(handle, &graph) : CUDA_ERROR_INVALID_VALUE);
    FILE *file = fopen(path, "we");
    if (file) {
        fputs("digraph dot {\n", file);
        print_graph(file, graph, flags & FLAG(VERBOSE) ? ~0U : flags);
        fputs("}\n", file);
        bool has_failed = ferror(file);
        if (fclose(file) == 0 && !has_failed)
            return CUDA_SUCCESS;
    }
    return driver_explain(CUDA_ERROR_OPERATING_SYSTEM, "cannot write the graph to %s: %s", path, strerror(errno));
}
