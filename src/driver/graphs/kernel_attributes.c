/* The attributes of kernel nodes. */
#include <string.h>

#include "driver/graphs/graph.h"
#include "driver/stream.h"

/* The union was smaller in older headers, so only the member is touched. */
#define SIZE(member) sizeof(((CUlaunchAttributeValue *)0)->member)
static const size_t sizes[] = {
    [CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW] = SIZE(accessPolicyWindow),
    [CU_LAUNCH_ATTRIBUTE_COOPERATIVE] = SIZE(cooperative),
    [CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION] = SIZE(clusterDim),
    [CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE] = SIZE(clusterSchedulingPolicyPreference),
    [CU_LAUNCH_ATTRIBUTE_PRIORITY] = SIZE(priority),
    [CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP] = SIZE(memSyncDomainMap),
    [CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN] = SIZE(memSyncDomain),
    [CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION] = SIZE(preferredClusterDim),
    [CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE] = SIZE(deviceUpdatableKernelNode),
    [CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = SIZE(sharedMemCarveout),
    [CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING] = SIZE(nvlinkUtilCentricScheduling),
};

static CUresult get(CUgraphNode handle, CUkernelNodeAttrID id, const void *value, struct node **node)
{
    TRY(node_get_of_type(handle, CU_GRAPH_NODE_TYPE_KERNEL, node));
    if (id == CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION && LIMIT(COMPUTE_CAPABILITY_MAJOR) < 10)
        return CUDA_ERROR_INVALID_VALUE;
    return value && (unsigned)id < COUNT_OF(sizes) && sizes[id] ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuGraphKernelNodeGetAttribute(CUgraphNode handle, CUkernelNodeAttrID id, CUkernelNodeAttrValue *value)
{
    struct node *node;
    TRY(get(handle, id, value, &node));
    if (id == CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING)
        return CUDA_ERROR_INVALID_VALUE;
    CUlaunchAttributeValue unset = {0};
    if (id == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP)
        unset.memSyncDomainMap.remote = LIMIT(MEM_SYNC_DOMAIN_COUNT) > 1;
    const CUlaunchAttributeValue *found = action_attribute(node->action, id);
    memcpy(value, found ? found : &unset, sizes[id]);
    if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY)
        value->priority = priority_in_range(value->priority);
    return CUDA_SUCCESS;
}

CUresult driver_cuGraphKernelNodeSetAttribute(CUgraphNode handle, CUkernelNodeAttrID id,
                                              const CUkernelNodeAttrValue *value)
{
    struct node *node;
    CUlaunchAttributeValue whole = {0};
    TRY(get(handle, id, value, &node));
    return action_set_attribute(&node->action, id, memcpy(&whole, value, sizes[id]));
}

CUresult driver_cuGraphKernelNodeCopyAttributes(CUgraphNode target_handle, CUgraphNode source_handle)
{
    struct node *target, *source;
    TRY(node_get_of_type(target_handle, CU_GRAPH_NODE_TYPE_KERNEL, &target));
    TRY(node_get_of_type(source_handle, CU_GRAPH_NODE_TYPE_KERNEL, &source));
    if (target->action->context != source->action->context)
        return CUDA_ERROR_INVALID_VALUE;
    return action_copy_attributes(&target->action, source->action);
}
