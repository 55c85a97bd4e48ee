/* A driver to forward to. Whatever it does not define comes from cusim's own, which it links. */
#include <cuda.h>
#include <stdio.h>

CUresult cuGetExportTable(const void **ppExportTable, const CUuuid *pExportTableId)
{
    static char answer[64];
    (void)snprintf(answer, sizeof answer, "the table for '%s'", pExportTableId->bytes);
    *ppExportTable = answer;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    return dptr ? CUDA_ERROR_ECC_UNCORRECTABLE : CUDA_SUCCESS;
}
