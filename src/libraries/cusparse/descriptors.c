#include <string.h>

#include "libraries/cusparse/call.h"

static const char sparse_kind, dense_kind, description_kind, analysis_kind;

static cusparseStatus_t create(void *result, const void *kind, const void *value, size_t size)
{
    VALID(result);
    void *descriptor = handle_create(kind, size);
    REQUIRE(descriptor, CUSPARSE_STATUS_ALLOC_FAILED);
    *(void **)result = memcpy(descriptor, value, size);
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparse_require_sparse(const void *sparse)
{
    return valid_if(handle_is(&sparse_kind, sparse));
}

cusparseStatus_t cusparse_require_dense(const void *dense)
{
    return valid_if(handle_is(&dense_kind, dense));
}

bool is_description(const void *description)
{
    return handle_is(&description_kind, description);
}

static cusparseStatus_t check_sides(int64_t rows, int64_t columns)
{
    if (rows < INT32_MAX && columns < INT32_MAX)
        return CUSPARSE_STATUS_SUCCESS;
    library_gap("a side of a sparse matrix is beyond 2,147,483,646");
    return CUSPARSE_STATUS_NOT_SUPPORTED;
}

cusparseStatus_t take_sparse(struct cusparseSpMatDescr *copy, const void *descriptor, unsigned formats)
{
    TRY(cusparse_require_sparse(descriptor));
    *copy = *(const struct cusparseSpMatDescr *)descriptor;
    SUPPORTED(formats >> copy->format & 1);
    return check_sides(copy->rows, copy->columns);
}

cusparseStatus_t take_dense(struct cusparseDnMatDescr *copy, const void *descriptor)
{
    TRY(cusparse_require_dense(descriptor));
    *copy = *(const struct cusparseDnMatDescr *)descriptor;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t take_arrays(struct cusparseSpMatDescr *matrix, cusparseFormat_t format,
                             const struct cusparse_call *call, const struct cusparseMatDescr *description)
{
    VALID(call->m >= 0 && call->n >= 0 && matrix->count >= 0 && call->base <= CUSPARSE_INDEX_BASE_ONE);
    VALID(!description || is_description(description));
    REQUIRE(!description || description->type == CUSPARSE_MATRIX_TYPE_GENERAL,
            CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED);
    matrix->format = format;
    matrix->rows = call->m;
    matrix->columns = call->n;
    matrix->base = description ? description->base : call->base;
    matrix->fill = description ? description->fill : CUSPARSE_FILL_MODE_LOWER;
    matrix->diagonal = description ? description->diagonal : CUSPARSE_DIAG_TYPE_NON_UNIT;
    return check_sides(call->m, call->n);
}

/* Turns the sizes of a matrix of blocks into those of its elements. */
static cusparseStatus_t expand_blocks(struct cusparseSpMatDescr *matrix, int64_t rows, int64_t columns,
                                      cusparseOrder_t order)
{
    VALID(rows > 0 && columns > 0 && (order == CUSPARSE_ORDER_COL || order == CUSPARSE_ORDER_ROW));
    matrix->block_rows = rows;
    matrix->block_columns = columns;
    matrix->block_order = order;
    return valid_if(!__builtin_mul_overflow(matrix->rows, rows, &matrix->rows) &&
                    !__builtin_mul_overflow(matrix->columns, columns, &matrix->columns) &&
                    !__builtin_mul_overflow(matrix->count, rows, &matrix->count) &&
                    !__builtin_mul_overflow(matrix->count, columns, &matrix->count));
}

cusparseStatus_t take_blocks(struct cusparseSpMatDescr *matrix, const struct cusparse_call *call,
                             const struct cusparseMatDescr *description)
{
    VALID(description && call->direction <= CUSPARSE_DIRECTION_COLUMN);
    TRY(take_arrays(matrix, CUSPARSE_FORMAT_BSR, call, description));
    TRY(expand_blocks(matrix, call->block, call->block, call->direction ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW));
    return check_sides(matrix->rows, matrix->columns);
}

static struct operand indices(void *address, const char *name, cusparseIndexType_t type)
{
    return (struct operand){address, name,
                            .type = type == CUSPARSE_INDEX_32I   ? CUDA_R_32I
                                    : type == CUSPARSE_INDEX_64I ? CUDA_R_64I
                                                                 : NO_TYPE};
}

static cusparseIndexType_t index_type(const struct operand *operand)
{
    return operand->type == CUDA_R_32I ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
}

static struct cusparseSpMatDescr sparse(cusparseFormat_t format, int64_t rows, int64_t columns, int64_t count,
                                        struct operand majors, struct operand minors, void *values,
                                        cusparseIndexBase_t base, cudaDataType type)
{
    return (struct cusparseSpMatDescr){
        format, rows, columns, count, majors, minors, {values, "values", .type = type}, base, .members = 1};
}

static cusparseStatus_t create_sparse(void *result, struct cusparseSpMatDescr matrix)
{
    VALID(matrix.rows >= 0 && matrix.columns >= 0 && matrix.count >= 0);
    VALID(matrix.format == CUSPARSE_FORMAT_SLICED_ELLPACK ||
          (double)matrix.count <= (double)matrix.rows * (double)matrix.columns);
    VALID(matrix.base <= CUSPARSE_INDEX_BASE_ONE && type_size(matrix.values.type) && matrix.majors.type != NO_TYPE &&
          matrix.minors.type != NO_TYPE);
    return create(result, &sparse_kind, &matrix, sizeof matrix);
}

cusparseStatus_t cusparse_cusparseCreateCsr(cusparseSpMatDescr_t *result, int64_t rows, int64_t columns, int64_t count,
                                            void *offsets, void *minors, void *values, cusparseIndexType_t offset_type,
                                            cusparseIndexType_t minor_type, cusparseIndexBase_t base, cudaDataType type)
{
    return create_sparse(result, sparse(CUSPARSE_FORMAT_CSR, rows, columns, count,
                                        indices(offsets, "csrRowOffsets", offset_type),
                                        indices(minors, "csrColInd", minor_type), values, base, type));
}

cusparseStatus_t cusparse_cusparseCreateCsc(cusparseSpMatDescr_t *result, int64_t rows, int64_t columns, int64_t count,
                                            void *offsets, void *minors, void *values, cusparseIndexType_t offset_type,
                                            cusparseIndexType_t minor_type, cusparseIndexBase_t base, cudaDataType type)
{
    return create_sparse(result, sparse(CUSPARSE_FORMAT_CSC, rows, columns, count,
                                        indices(offsets, "cscColOffsets", offset_type),
                                        indices(minors, "cscRowInd", minor_type), values, base, type));
}

cusparseStatus_t cusparse_cusparseCreateCoo(cusparseSpMatDescr_t *result, int64_t rows, int64_t columns, int64_t count,
                                            void *majors, void *minors, void *values, cusparseIndexType_t both,
                                            cusparseIndexBase_t base, cudaDataType type)
{
    return create_sparse(result, sparse(CUSPARSE_FORMAT_COO, rows, columns, count, indices(majors, "cooRowInd", both),
                                        indices(minors, "cooColInd", both), values, base, type));
}

cusparseStatus_t cusparse_cusparseCreateSpVec(cusparseSpVecDescr_t *result, int64_t size, int64_t count, void *places,
                                              void *values, cusparseIndexType_t place_type, cusparseIndexBase_t base,
                                              cudaDataType type)
{
    return create_sparse(result, sparse(CUSPARSE_FORMAT_COO, size, 1, count, indices(places, "indices", place_type),
                                        (struct operand){0}, values, base, type));
}

cusparseStatus_t cusparse_cusparseCreateBsr(cusparseSpMatDescr_t *result, int64_t rows, int64_t columns, int64_t count,
                                            int64_t block_rows, int64_t block_columns, void *offsets, void *minors,
                                            void *values, cusparseIndexType_t offset_type,
                                            cusparseIndexType_t minor_type, cusparseIndexBase_t base, cudaDataType type,
                                            cusparseOrder_t order)
{
    struct cusparseSpMatDescr matrix =
        sparse(CUSPARSE_FORMAT_BSR, rows, columns, count, indices(offsets, "bsrRowOffsets", offset_type),
               indices(minors, "bsrColInd", minor_type), values, base, type);
    TRY(expand_blocks(&matrix, block_rows, block_columns, order));
    return create_sparse(result, matrix);
}

cusparseStatus_t cusparse_cusparseCreateBlockedEll(cusparseSpMatDescr_t *result, int64_t rows, int64_t columns,
                                                   int64_t block, int64_t width, void *minors, void *values,
                                                   cusparseIndexType_t minor_type, cusparseIndexBase_t base,
                                                   cudaDataType type)
{
    struct cusparseSpMatDescr matrix = sparse(CUSPARSE_FORMAT_BLOCKED_ELL, rows, columns, 0, (struct operand){0},
                                              indices(minors, "ellColInd", minor_type), values, base, type);
    VALID(block > 0 && width >= 0 && !(rows % block) && !(columns % block) && !(width % block) &&
          !__builtin_mul_overflow(rows, width, &matrix.count));
    matrix.block_rows = matrix.block_columns = block;
    matrix.width = width;
    return create_sparse(result, matrix);
}

cusparseStatus_t cusparse_cusparseCreateSlicedEll(cusparseSpMatDescr_t *result, int64_t rows, int64_t columns,
                                                  int64_t nonzeros, int64_t count, int64_t slice, void *offsets,
                                                  void *minors, void *values, cusparseIndexType_t offset_type,
                                                  cusparseIndexType_t minor_type, cusparseIndexBase_t base,
                                                  cudaDataType type)
{
    struct cusparseSpMatDescr matrix =
        sparse(CUSPARSE_FORMAT_SLICED_ELLPACK, rows, columns, count, indices(offsets, "sellSliceOffsets", offset_type),
               indices(minors, "sellColInd", minor_type), values, base, type);
    VALID(nonzeros >= 0 && nonzeros <= count && slice > 0 && slice <= INT32_MAX);
    matrix.block_rows = slice;
    matrix.nonzeros = nonzeros;
    return create_sparse(result, matrix);
}

cusparseStatus_t cusparse_cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix)
{
    return valid_if(!matrix || handle_destroy(&sparse_kind, matrix));
}

cusparseStatus_t cusparse_cusparseSpMatGetSize(cusparseConstSpMatDescr_t matrix, int64_t *rows, int64_t *columns,
                                               int64_t *count)
{
    return valid_if(GIVE(rows, matrix->rows) && GIVE(columns, matrix->columns) &&
                    GIVE(count, matrix->format == CUSPARSE_FORMAT_SLICED_ELLPACK ? matrix->nonzeros : matrix->count));
}

static cusparseStatus_t give_sparse(cusparseSpMatDescr_t matrix, cusparseFormat_t format, void **majors, void **minors,
                                    void **values, cusparseIndexType_t *major_type, cusparseIndexType_t *minor_type,
                                    cusparseIndexBase_t *base, cudaDataType *type)
{
    return valid_if(matrix->format == format && GIVE(majors, matrix->majors.address) &&
                    GIVE(minors, matrix->minors.address) && GIVE(values, matrix->values.address) &&
                    GIVE(major_type, index_type(&matrix->majors)) && GIVE(minor_type, index_type(&matrix->minors)) &&
                    GIVE(base, matrix->base) && GIVE(type, matrix->values.type));
}

#define COMPRESSED_GETTER(name, format)                                                                   \
    cusparseStatus_t name(cusparseSpMatDescr_t matrix, int64_t *rows, int64_t *columns, int64_t *count,   \
                          void **offsets, void **minors, void **values, cusparseIndexType_t *offset_type, \
                          cusparseIndexType_t *minor_type, cusparseIndexBase_t *base, cudaDataType *type) \
    {                                                                                                     \
        TRY(cusparse_cusparseSpMatGetSize(matrix, rows, columns, count));                                 \
        return give_sparse(matrix, format, offsets, minors, values, offset_type, minor_type, base, type); \
    }

COMPRESSED_GETTER(cusparse_cusparseCsrGet, CUSPARSE_FORMAT_CSR)
COMPRESSED_GETTER(cusparse_cusparseCscGet, CUSPARSE_FORMAT_CSC)

cusparseStatus_t cusparse_cusparseCooGet(cusparseSpMatDescr_t matrix, int64_t *rows, int64_t *columns, int64_t *count,
                                         void **majors, void **minors, void **values, cusparseIndexType_t *both,
                                         cusparseIndexBase_t *base, cudaDataType *type)
{
    TRY(cusparse_cusparseSpMatGetSize(matrix, rows, columns, count));
    return give_sparse(matrix, CUSPARSE_FORMAT_COO, majors, minors, values, both, &(cusparseIndexType_t){0}, base,
                       type);
}

cusparseStatus_t cusparse_cusparseSpVecGet(cusparseSpVecDescr_t vector, int64_t *size, int64_t *count, void **places,
                                           void **values, cusparseIndexType_t *place_type, cusparseIndexBase_t *base,
                                           cudaDataType *type)
{
    return cusparse_cusparseCooGet((cusparseSpMatDescr_t)vector, size, &(int64_t){0}, count, places, &(void *){0},
                                   values, place_type, base, type);
}

cusparseStatus_t cusparse_cusparseBlockedEllGet(cusparseSpMatDescr_t matrix, int64_t *rows, int64_t *columns,
                                                int64_t *block, int64_t *width, void **minors, void **values,
                                                cusparseIndexType_t *minor_type, cusparseIndexBase_t *base,
                                                cudaDataType *type)
{
    TRY(cusparse_cusparseSpMatGetSize(matrix, rows, columns, &(int64_t){0}));
    VALID(GIVE(block, matrix->block_rows) && GIVE(width, matrix->width));
    return give_sparse(matrix, CUSPARSE_FORMAT_BLOCKED_ELL, &(void *){0}, minors, values, &(cusparseIndexType_t){0},
                       minor_type, base, type);
}

static cusparseStatus_t set_pointers(cusparseSpMatDescr_t matrix, cusparseFormat_t format, void *majors, void *minors,
                                     void *values)
{
    VALID(matrix->format == format);
    matrix->majors.address = majors;
    matrix->minors.address = minors;
    return cusparse_cusparseSpMatSetValues(matrix, values);
}

cusparseStatus_t cusparse_cusparseCsrSetPointers(cusparseSpMatDescr_t matrix, void *offsets, void *columns,
                                                 void *values)
{
    return set_pointers(matrix, CUSPARSE_FORMAT_CSR, offsets, columns, values);
}

cusparseStatus_t cusparse_cusparseCscSetPointers(cusparseSpMatDescr_t matrix, void *offsets, void *rows, void *values)
{
    return set_pointers(matrix, CUSPARSE_FORMAT_CSC, offsets, rows, values);
}

cusparseStatus_t cusparse_cusparseCooSetPointers(cusparseSpMatDescr_t matrix, void *rows, void *columns, void *values)
{
    return set_pointers(matrix, CUSPARSE_FORMAT_COO, rows, columns, values);
}

cusparseStatus_t cusparse_cusparseBsrSetStridedBatch(cusparseSpMatDescr_t matrix, int members, int64_t offset_stride,
                                                     int64_t minor_stride, int64_t value_stride)
{
    VALID(members > 0 && offset_stride >= 0 && minor_stride >= 0 && value_stride >= 0);
    matrix->members = members;
    matrix->majors.stride = offset_stride;
    matrix->minors.stride = minor_stride;
    matrix->values.stride = value_stride;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparse_cusparseCsrSetStridedBatch(cusparseSpMatDescr_t matrix, int members, int64_t offset_stride,
                                                     int64_t stride)
{
    return cusparse_cusparseBsrSetStridedBatch(matrix, members, offset_stride, stride, stride);
}

cusparseStatus_t cusparse_cusparseCooSetStridedBatch(cusparseSpMatDescr_t matrix, int members, int64_t stride)
{
    return cusparse_cusparseCsrSetStridedBatch(matrix, members, stride, stride);
}

cusparseStatus_t cusparse_cusparseSpMatGetStridedBatch(cusparseConstSpMatDescr_t matrix, int *members)
{
    return valid_if(GIVE(members, matrix->members));
}

cusparseStatus_t cusparse_cusparseSpMatGetFormat(cusparseConstSpMatDescr_t matrix, cusparseFormat_t *format)
{
    return valid_if(GIVE(format, matrix->format));
}

cusparseStatus_t cusparse_cusparseSpMatGetIndexBase(cusparseConstSpMatDescr_t matrix, cusparseIndexBase_t *base)
{
    return valid_if(GIVE(base, matrix->base));
}

cusparseStatus_t cusparse_cusparseSpMatGetValues(cusparseSpMatDescr_t matrix, void **values)
{
    return valid_if(GIVE(values, matrix->values.address));
}

cusparseStatus_t cusparse_cusparseSpMatSetValues(cusparseSpMatDescr_t matrix, void *values)
{
    matrix->values.address = values;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparse_cusparseSpMatGetAttribute(cusparseConstSpMatDescr_t matrix,
                                                    cusparseSpMatAttribute_t attribute, void *data, size_t size)
{
    VALID(attribute <= CUSPARSE_SPMAT_DIAG_TYPE && size == sizeof(unsigned));
    return valid_if(
        GIVE((unsigned *)data, attribute == CUSPARSE_SPMAT_FILL_MODE ? (unsigned)matrix->fill : matrix->diagonal));
}

cusparseStatus_t cusparse_cusparseSpMatSetAttribute(cusparseSpMatDescr_t matrix, cusparseSpMatAttribute_t attribute,
                                                    void *data, size_t size)
{
    VALID(attribute <= CUSPARSE_SPMAT_DIAG_TYPE && size == sizeof(unsigned) && data && *(unsigned *)data <= 1);
    *(attribute == CUSPARSE_SPMAT_FILL_MODE ? (unsigned *)&matrix->fill : (unsigned *)&matrix->diagonal) =
        *(unsigned *)data;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparse_cusparseCreateDnMat(cusparseDnMatDescr_t *result, int64_t rows, int64_t columns,
                                              int64_t leading, void *values, cudaDataType type, cusparseOrder_t order)
{
    VALID(rows >= 0 && columns >= 0 && type_size(type) && (order == CUSPARSE_ORDER_COL || order == CUSPARSE_ORDER_ROW));
    VALID(leading >= (order == CUSPARSE_ORDER_COL ? rows : columns));
    struct cusparseDnMatDescr matrix = {rows, columns, {values, "values", type, .leading = leading}, order, 1};
    return create(result, &dense_kind, &matrix, sizeof matrix);
}

cusparseStatus_t cusparse_cusparseCreateDnVec(cusparseDnVecDescr_t *result, int64_t size, void *values,
                                              cudaDataType type)
{
    return cusparse_cusparseCreateDnMat((cusparseDnMatDescr_t *)result, size, 1, size, values, type,
                                        CUSPARSE_ORDER_COL);
}

cusparseStatus_t cusparse_cusparseDestroyDnMat(cusparseConstDnMatDescr_t matrix)
{
    return valid_if(!matrix || handle_destroy(&dense_kind, matrix));
}

cusparseStatus_t cusparse_cusparseDnMatGet(cusparseDnMatDescr_t matrix, int64_t *rows, int64_t *columns,
                                           int64_t *leading, void **values, cudaDataType *type, cusparseOrder_t *order)
{
    return valid_if(GIVE(rows, matrix->rows) && GIVE(columns, matrix->columns) &&
                    GIVE(leading, matrix->values.leading) && GIVE(values, matrix->values.address) &&
                    GIVE(type, matrix->values.type) && GIVE(order, matrix->order));
}

cusparseStatus_t cusparse_cusparseDnVecGet(cusparseDnVecDescr_t vector, int64_t *size, void **values,
                                           cudaDataType *type)
{
    return cusparse_cusparseDnMatGet((cusparseDnMatDescr_t)vector, size, &(int64_t){0}, &(int64_t){0}, values, type,
                                     &(cusparseOrder_t){0});
}

cusparseStatus_t cusparse_cusparseDnMatGetValues(cusparseDnMatDescr_t matrix, void **values)
{
    return valid_if(GIVE(values, matrix->values.address));
}

cusparseStatus_t cusparse_cusparseDnMatSetValues(cusparseDnMatDescr_t matrix, void *values)
{
    matrix->values.address = values;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparse_cusparseDnMatGetStridedBatch(cusparseConstDnMatDescr_t matrix, int *members, int64_t *stride)
{
    return valid_if(GIVE(members, matrix->members) && GIVE(stride, matrix->values.stride));
}

cusparseStatus_t cusparse_cusparseDnMatSetStridedBatch(cusparseDnMatDescr_t matrix, int members, int64_t stride)
{
    VALID(members > 0 && stride >= 0);
    matrix->members = members;
    matrix->values.stride = stride;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparse_cusparseCreateMatDescr(cusparseMatDescr_t *result)
{
    return create(result, &description_kind, &(struct cusparseMatDescr){0}, sizeof **result);
}

cusparseStatus_t cusparse_cusparseDestroyMatDescr(cusparseMatDescr_t description)
{
    return valid_if(!description || handle_destroy(&description_kind, description));
}

#define PROPERTY(Name, Type, field, last)                                                      \
    cusparseStatus_t cusparse_cusparseSetMat##Name(cusparseMatDescr_t description, Type value) \
    {                                                                                          \
        VALID(handle_is(&description_kind, description) && value <= (last));                   \
        description->field = value;                                                            \
        return CUSPARSE_STATUS_SUCCESS;                                                        \
    }                                                                                          \
    Type cusparse_cusparseGetMat##Name(struct cusparseMatDescr *description)                   \
    {                                                                                          \
        return handle_is(&description_kind, description) ? description->field : 0;             \
    }

PROPERTY(Type, cusparseMatrixType_t, type, CUSPARSE_MATRIX_TYPE_TRIANGULAR)
PROPERTY(FillMode, cusparseFillMode_t, fill, CUSPARSE_FILL_MODE_UPPER)
PROPERTY(DiagType, cusparseDiagType_t, diagonal, CUSPARSE_DIAG_TYPE_UNIT)
PROPERTY(IndexBase, cusparseIndexBase_t, base, CUSPARSE_INDEX_BASE_ONE)

bool is_analysis(const void *descriptor)
{
    return handle_is(&analysis_kind, descriptor);
}

cusparseStatus_t cusparse_cusparseSpGEMM_createDescr(cusparseSpGEMMDescr_t *result)
{
    return create(result, &analysis_kind, &(struct cusparseSpGEMMDescr){.zero_pivot = -1}, sizeof **result);
}

cusparseStatus_t cusparse_cusparseSpGEMM_destroyDescr(cusparseSpGEMMDescr_t analysis)
{
    return valid_if(!analysis || handle_destroy(&analysis_kind, analysis));
}
