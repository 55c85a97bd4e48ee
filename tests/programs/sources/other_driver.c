/* A driver to forward to. Whatever it does not define comes from cusim's own, which it links. */
#include <cuda.h>
#include <stdio.h>

CUresult cuGetExportTable(const void **table, const CUuuid *identifier)
{
    static char answer[64];
    (void)snprintf(answer, sizeof answer, "the table for '%s'", identifier->bytes);
    *table = answer;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address)
{
    return address ? CUDA_ERROR_ECC_UNCORRECTABLE : CUDA_SUCCESS;
}
