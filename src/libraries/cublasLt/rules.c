/* Which products cuBLASLt accepts. */
#include "libraries/cublasLt/call.h"

bool lt_has_types(cublasComputeType_t compute, cudaDataType scale, cudaDataType a, cudaDataType b, cudaDataType c,
                  cudaDataType d)
{
    cudaDataType precision = compute_precision(compute);
    if (type_is_fp8(a) && type_is_fp8(b)) {
        bool is_narrow = c == CUDA_R_16F || c == CUDA_R_16BF, has_range = a == CUDA_R_8F_E5M2 || b == CUDA_R_8F_E5M2;
        return precision == CUDA_R_32F && scale == CUDA_R_32F && (a != b || !has_range) &&
               (d == c ? is_narrow || c == CUDA_R_32F
                       : is_narrow && (d == CUDA_R_8F_E4M3 || (d == CUDA_R_8F_E5M2 && has_range)));
    }
    if (a != b || c != d)
        return false;
    if (a == CUDA_R_4F_E2M1)
        return precision == CUDA_R_32F && scale == CUDA_R_32F &&
               (c == CUDA_R_16F || c == CUDA_R_16BF || c == CUDA_R_32F);
    if (a == CUDA_C_16F || a == CUDA_C_16BF)
        return precision == CUDA_R_32F && scale == CUDA_C_32F && (c == a || c == CUDA_C_32F);
    if (precision == CUDA_R_32I && c == CUDA_R_8I)
        return a == CUDA_R_8I && scale == CUDA_R_32F;
    /* The documentation does not list this one, but an H100 takes it. */
    if (compute == CUBLAS_COMPUTE_32F_FAST_TF32 && a == CUDA_R_32F && c == CUDA_R_16F)
        return scale == CUDA_R_32F;
    return product_has_types(compute, a, c) && scale == (type_is_complex(c) ? c : precision);
}

static cublasStatus_t check_epilogue(const struct description *operation, const struct layout *d)
{
    cublasLtEpilogue_t epilogue = operation->epilogue;
    VALID(epilogue && epilogue <= CUBLASLT_EPILOGUE_BGRADB);
    if (epilogue == CUBLASLT_EPILOGUE_DEFAULT)
        return CUBLAS_STATUS_SUCCESS;
    SUPPORTED(!type_is_complex(d->type) && d->type != CUDA_R_32I &&
              (d->order == CUBLASLT_ORDER_COL || !(epilogue & (USES_BIAS | HAS_AUXILIARY))));
    SUPPORTED(operation->bias_type == NO_TYPE || type_size(operation->bias_type));
    SUPPORTED(operation->auxiliary_type == NO_TYPE || type_size(operation->auxiliary_type));
    int64_t multiple = epilogue & (HAS_RELU | HAS_RELU_GRADIENT) ? 128 : 8;
    if (epilogue & HAS_AUXILIARY)
        VALID(operation->auxiliary_leading >= d->rows &&
              (operation->auxiliary_leading | operation->auxiliary_stride) % multiple == 0);
    return CUBLAS_STATUS_SUCCESS;
}

/* Blackwell has blocks of 16 for FP4, which needs them, and of 32 for FP8. Both factors have the same. */
static cublasStatus_t check_tiled_scales(const struct description *operation, cudaDataType input)
{
    const cublasLtMatmulMatrixScale_t *modes = operation->scale_modes;
    bool is_fp4 = input == CUDA_R_4F_E2M1;
    if (!is_fp4 && !has_tiled_scales(modes[SCALED_A]) && !has_tiled_scales(modes[SCALED_B]))
        return CUBLAS_STATUS_SUCCESS;
    SUPPORTED(current_architecture() >= 100 && modes[SCALED_A] == modes[SCALED_B] &&
              modes[SCALED_A] ==
                  (is_fp4 ? CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3 : CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0));
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t check_scales(const struct description *operation, cudaDataType input, const struct layout *d)
{
    for (enum scaled which = 0; which < SCALED_COUNT; which++) {
        cublasLtMatmulMatrixScale_t mode = operation->scale_modes[which];
        VALID(mode < CUBLASLT_MATMUL_MATRIX_SCALE_END);
        if (mode && (d->members > 1 || which == SCALED_OUTPUT)) {
            library_gap("scales by rows or blocks are implemented only for A and B, and not in a batch");
            return CUBLAS_STATUS_NOT_SUPPORTED;
        }
        SUPPORTED(!mode || (is_quantized(input) && which <= SCALED_B));
        VALID(is_quantized(which == SCALED_C || which == SCALED_D ? d->type : input) || !operation->scales[which]);
    }
    VALID(type_is_fp8(d->type) || !operation->largest);
    return check_tiled_scales(operation, input);
}

/* Whether a factor's elements along the sum are adjacent, as the tensor cores for 8 bits want them. */
static bool runs_along_sum(const struct layout *layout, bool sums_over_rows)
{
    return (layout->order == CUBLASLT_ORDER_COL) == sums_over_rows;
}

cublasStatus_t check_product(const struct cublasLt_call *call)
{
    const struct description *operation = call->operation;
    const struct layout *a = call->layouts.A, *b = call->layouts.B, *d = call->layouts.D;
    const struct layout *c = call->layouts.C, *layouts[] = {d, a, b, c};
    VALID(operation && operation->transa <= CUBLAS_OP_C && operation->transb <= CUBLAS_OP_C &&
          operation->pointer_mode <= CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        TRY(check_layout(layouts[i]));
        VALID(layouts[i]->members == d->members && layouts[i]->batch_mode == d->batch_mode);
        /* Only the integer tensor cores take tiles, and only those for 16 bits take planes. */
        SUPPORTED(layouts[i]->order <= CUBLASLT_ORDER_ROW || compute_precision(operation->compute) == CUDA_R_32I);
    }
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        SUPPORTED(!layouts[i]->plane_offset != (a->type == CUDA_C_16F || a->type == CUDA_C_16BF));
    int64_t k = operation->transa ? a->rows : a->columns;
    VALID((operation->transa ? a->columns : a->rows) == d->rows && (operation->transb ? b->columns : b->rows) == k &&
          (operation->transb ? b->rows : b->columns) == d->columns && c->rows == d->rows && c->columns == d->columns);
    SUPPORTED(operation->transc == CUBLAS_OP_N && operation->fill_mode == CUBLAS_FILL_MODE_FULL);
    VALID(c->order == d->order && (a->type == b->type || (type_is_fp8(a->type) && type_is_fp8(b->type))));
    /* An H100 takes a vector of alphas only where it quantizes to 8-bit integers. */
    if (operation->pointer_mode > CUBLASLT_POINTER_MODE_DEVICE && current_architecture() >= 90)
        SUPPORTED(d->type == CUDA_R_8I &&
                  operation->pointer_mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
    if (d->type == CUDA_R_4F_E2M1)
        library_gap("a result in FP4 is not implemented");
    SUPPORTED(lt_has_types(operation->compute, operation->scale_type, a->type, b->type, c->type, d->type));
    if (type_is_complex(a->type))
        SUPPORTED((operation->transa != CUBLAS_OP_C || a->order == d->order) &&
                  (operation->transb != CUBLAS_OP_C || b->order == d->order));
    TRY(check_scales(operation, a->type, d));
    if (compute_precision(operation->compute) == CUDA_R_32I)
        SUPPORTED((a->leading | b->leading) % 4 == 0);
    if (is_quantized(a->type)) {
        int architecture = current_architecture();
        SUPPORTED(architecture >= 89 && (a->leading | b->leading | d->leading * (int64_t)type_size(d->type)) % 16 == 0);
        SUPPORTED((architecture >= 100 && !has_tiled_scales(operation->scale_modes[SCALED_A])) ||
                  (runs_along_sum(a, operation->transa) && runs_along_sum(b, !operation->transb)));
    }
    return check_epilogue(operation, d);
}
