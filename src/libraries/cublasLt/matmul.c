/* D = epilogue(alpha A B + beta C), and the transform. */
#include <string.h>

#include "libraries/cublasLt/call.h"
#include "libraries/product.h"

struct product {
    struct operand A, B, C, D, alpha, beta, bias, auxiliary;
    struct operand scales[SCALED_COUNT], largest, auxiliary_largest;
    struct layout a, b, c, d;
    struct description operation;
    bool rounds_to_tf32;
};

static double scale_of(struct job *job, const struct product *product, enum scaled which)
{
    const struct operand *scale = &product->scales[which];
    return scale->address && !product->operation.scale_modes[which] ? creal(job_scalar(job, scale)) : 1;
}

static struct matrix packed_vector(struct job *job, const struct operand *operand, int64_t count, enum access access)
{
    return (struct matrix){job_array(job, operand, count, access), operand->type, false, count, 1, 1, count};
}

static void give_row_sums(struct job *job, const struct operand *sums, struct matrix matrix)
{
    struct matrix ones = matrix_new(job, type_for_arithmetic(matrix.type), matrix.columns, 1);
    matrix_fill(ones, 1);
    multiply(job, ones.type, 1, matrix, ones, 0, packed_vector(job, sums, matrix.rows, WRITES));
}

/* Notes the largest magnitude if that is asked for, and then scales and converts. */
static void give_scaled(struct job *job, struct matrix to, struct matrix from, double scale,
                        const struct operand *largest)
{
    if (largest->address) {
        double most = job->member ? creal(job_scalar(job, largest)) : 0;
        for (int64_t column = 0; column < from.columns; column++)
            for (int64_t row = 0; row < from.rows; row++)
                most = fmax(most, fabs(creal(matrix_get(&from, row, column))));
        job_give(job, largest, most);
    }
    matrix_add(to, scale, from, 0, from);
}

/* The approximation by tanh, or its slope. */
static double gelu(double x, bool is_slope)
{
    const double steepness = 0.7978845608028654, cubic = 0.044715;
    double curve = tanh(steepness * (x + cubic * x * x * x));
    return is_slope ? (1 + curve + x * (1 - curve * curve) * steepness * (1 + 3 * cubic * x * x)) / 2
                    : x * (1 + curve) / 2;
}

/* The mask has a bit for each element, set where ReLU lets it through. */
static void apply_relu(struct job *job, const struct product *product, struct matrix sums)
{
    unsigned epilogue = product->operation.epilogue;
    bool is_gradient = epilogue & HAS_RELU_GRADIENT;
    int64_t height = epilogue & HAS_AUXILIARY ? (int64_t)divide_rounding_up(sums.rows, 8) : 0;
    struct matrix mask = job_matrix(job, &product->auxiliary, height, sums.columns, is_gradient ? READS : WRITES);
    for (int64_t column = 0; column < sums.columns; column++) {
        uint8_t *bits = matrix_part(mask, 0, column, height, 1).data;
        if (bits && !is_gradient)
            memset(bits, 0, height);
        for (int64_t row = 0; row < sums.rows; row++) {
            bool passes =
                bits && is_gradient ? bits[row / 8] >> row % 8 & 1 : !(creal(matrix_get(&sums, row, column)) < 0);
            if (!passes)
                matrix_set(&sums, row, column, 0);
            else if (bits && !is_gradient)
                bits[row / 8] |= 1 << row % 8;
        }
    }
}

static void apply_gelu(struct job *job, const struct product *product, struct matrix sums)
{
    unsigned epilogue = product->operation.epilogue;
    bool is_gradient = epilogue & HAS_GELU_GRADIENT;
    struct matrix inputs = sums;
    if (is_gradient)
        inputs = job_matrix(job, &product->auxiliary, sums.rows, sums.columns, READS);
    else if (epilogue & HAS_AUXILIARY)
        give_scaled(job, job_matrix(job, &product->auxiliary, sums.rows, sums.columns, WRITES), sums,
                    scale_of(job, product, SCALED_AUXILIARY), &product->auxiliary_largest);
    for (int64_t column = 0; column < sums.columns; column++)
        for (int64_t row = 0; row < sums.rows; row++) {
            double value = gelu(creal(matrix_get(&inputs, row, column)), is_gradient);
            matrix_set(&sums, row, column, is_gradient ? value * creal(matrix_get(&sums, row, column)) : value);
        }
}

static void apply_epilogue(struct job *job, const struct product *product, struct matrix sums)
{
    unsigned epilogue = product->operation.epilogue;
    if (epilogue & HAS_BIAS) {
        struct matrix bias = matrix_as(job, sums.type, packed_vector(job, &product->bias, sums.rows, READS));
        bias.leading = 0;
        matrix_add(sums, 1, sums, 1, bias);
    }
    if (epilogue & (HAS_RELU | HAS_RELU_GRADIENT))
        apply_relu(job, product, sums);
    if (epilogue & (HAS_GELU | HAS_GELU_GRADIENT))
        apply_gelu(job, product, sums);
    if (epilogue & HAS_BIAS_GRADIENT)
        give_row_sums(job, &product->bias, sums);
}

/* Gives each row its own alpha, and perhaps its own beta. */
static void weigh_rows(struct job *job, const struct product *product, struct matrix sums)
{
    bool has_betas = product->operation.pointer_mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR;
    struct matrix alphas = packed_vector(job, &product->alpha, sums.rows, READS);
    struct matrix betas = packed_vector(job, &product->beta, has_betas ? sums.rows : 1, READS);
    struct matrix c =
        has_betas || matrix_get(&betas, 0, 0) != 0 ? job_laid_out(job, &product->C, &product->c, READS) : sums;
    for (int64_t row = 0; row < sums.rows; row++) {
        struct matrix own = matrix_part(sums, row, 0, 1, sums.columns);
        matrix_add(own, matrix_get(&alphas, row, 0), own, matrix_get(&betas, has_betas ? row : 0, 0),
                   matrix_part(c, row, 0, 1, sums.columns));
    }
}

static void matmul(struct job *job, const void *data)
{
    const struct product *product = data;
    const struct description *operation = &product->operation;
    bool has_vectors = operation->pointer_mode >= CUBLASLT_POINTER_MODE_DEVICE_VECTOR;
    number alpha = has_vectors ? 1 : job_scalar(job, &product->alpha),
           beta = has_vectors ? 0 : job_scalar(job, &product->beta);
    struct matrix a = matrix_operated(job_laid_out(job, &product->A, &product->a, READS), operation->transa);
    struct matrix b = matrix_operated(job_laid_out(job, &product->B, &product->b, READS), operation->transb);
    if (operation->epilogue & (CUBLASLT_EPILOGUE_BGRADA | CUBLASLT_EPILOGUE_BGRADB))
        give_row_sums(job, &product->bias,
                      operation->epilogue == CUBLASLT_EPILOGUE_BGRADA ? a : matrix_operated(b, TRANSPOSED));
    a = job_scaled(job, &product->scales[SCALED_A], operation->scale_modes[SCALED_A], a);
    b = job_scaled(job, &product->scales[SCALED_B], operation->scale_modes[SCALED_B], matrix_operated(b, TRANSPOSED));
    b = matrix_operated(b, TRANSPOSED);
    if (product->rounds_to_tf32)
        round_to_tf32(job, &a, &b);

    struct matrix c = beta == 0 ? (struct matrix){0} : job_laid_out(job, &product->C, &product->c, READS);
    struct matrix d = job_laid_out(job, &product->D, &product->d, WRITES);
    cudaDataType type = compute_precision(operation->compute) == CUDA_R_32I ? CUDA_R_64F : type_for_arithmetic(d.type);
    struct matrix sums = d.type == type && !has_vectors ? d : matrix_new(job, type, d.rows, d.columns);
    if (beta != 0)
        matrix_copy(sums, c);
    alpha *= scale_of(job, product, SCALED_A) * scale_of(job, product, SCALED_B);
    multiply(job, type, alpha, a, b, beta * scale_of(job, product, SCALED_C), sums);
    if (has_vectors)
        weigh_rows(job, product, sums);
    apply_epilogue(job, product, sums);
    give_scaled(job, d, sums, scale_of(job, product, SCALED_D), &product->largest);
    job_put_back(job, &product->D, &product->d, d);
}

static cublasStatus_t take_factors(struct product *product, const struct cublasLt_call *call)
{
    cublasLtPointerMode_t mode = product->operation.pointer_mode;
    product->alpha = call->alpha;
    product->beta = call->beta;
    product->alpha.type = product->beta.type = product->operation.scale_type;
    product->alpha.stride = mode >= CUBLASLT_POINTER_MODE_DEVICE_VECTOR ? product->operation.alpha_stride : 0;
    VALID(call->alpha.address && (mode != CUBLASLT_POINTER_MODE_HOST || operand_copy(&product->alpha, 1)));
    if (mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO)
        product->beta.place = IN_COPY;
    else if (mode == CUBLASLT_POINTER_MODE_HOST || mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST)
        VALID(operand_copy(&product->beta, 1));
    else
        VALID(call->beta.address);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t take_epilogue(struct product *product)
{
    static const char *const scale_names[SCALED_COUNT] = {"scale of A", "scale of B",   "scale of C",
                                                          "scale of D", "scale of aux", "output scale"};
    const struct description *operation = &product->operation;
    unsigned epilogue = operation->epilogue;
    VALID(!(epilogue & USES_BIAS) == !operation->bias && (!(epilogue & HAS_AUXILIARY) || operation->auxiliary));
    SUPPORTED(epilogue != CUBLASLT_EPILOGUE_GELU_BIAS || !operation->auxiliary);
    cudaDataType usual = product->d.type == CUDA_R_8I ? CUDA_R_32F : product->d.type;
    if (is_quantized(product->a.type))
        usual = product->c.type == CUDA_R_16F ? CUDA_R_16F : CUDA_R_16BF;
    product->bias =
        (struct operand){operation->bias, "bias", operation->bias_type == NO_TYPE ? usual : operation->bias_type,
                         .stride = operation->bias_stride};
    bool is_mask = epilogue & (HAS_RELU | HAS_RELU_GRADIENT);
    cudaDataType kept = operation->auxiliary_type == NO_TYPE ? product->d.type : operation->auxiliary_type;
    product->auxiliary = (struct operand){operation->auxiliary, "aux", is_mask ? CUDA_R_8U : kept,
                                          .leading = operation->auxiliary_leading / (is_mask ? 8 : 1),
                                          .stride = operation->auxiliary_stride / (is_mask ? 8 : 1)};
    for (enum scaled which = 0; which < SCALED_COUNT; which++)
        product->scales[which] = (struct operand){operation->scales[which], scale_names[which], .type = CUDA_R_32F};
    product->largest = (struct operand){operation->largest, "amax of D", .type = CUDA_R_32F};
    product->auxiliary_largest = (struct operand){operation->auxiliary_largest, "amax of aux", .type = CUDA_R_32F};
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t submit(const struct cublasLt_call *call, void (*body)(struct job *job, const void *data),
                             const struct product *product, double cost)
{
    size_t operands = offsetof(struct product, scales) / sizeof(struct operand);
    if (!product->d.rows || !product->d.columns)
        return CUBLAS_STATUS_SUCCESS;
    return cublas_status(job_submit(
        call->stream, (struct submission){body, product, sizeof *product, product->d.members, operands, .cost = cost}));
}

cublasStatus_t cublasLt_matmul(struct cublasLt_call *call)
{
    if (!call->layouts.C)
        call->layouts.C = call->layouts.D;
    TRY(check_product(call));
    const struct layout *a = call->layouts.A, *b = call->layouts.B, *c = call->layouts.C, *d = call->layouts.D;
    struct product product = {laid_out(call->A, a),
                              laid_out(call->B, b),
                              laid_out(call->C, c),
                              laid_out(call->D, d),
                              .a = *a,
                              .b = *b,
                              .c = *c,
                              .d = *d,
                              .operation = *(const struct description *)call->operation};
    TRY(take_factors(&product, call));
    TRY(take_epilogue(&product));
    VALID(!a->rows || !a->columns || !d->columns || (call->A.address && call->B.address && call->D.address));
    product.rounds_to_tf32 = compute_rounds_to_tf32(product.operation.compute, a->type, current_architecture());
    /* Members that share a largest magnitude run one after another. */
    bool shares = product.largest.address || product.auxiliary_largest.address;
    return submit(call, matmul, &product, shares ? 0 : (double)a->rows * (double)a->columns * (double)d->columns);
}

static void transform(struct job *job, const void *data)
{
    const struct product *product = data;
    number alpha = job_scalar(job, &product->alpha), beta = job_scalar(job, &product->beta);
    struct matrix a = {0}, b = {0};
    if (alpha != 0)
        a = matrix_operated(job_laid_out(job, &product->A, &product->a, READS), product->operation.transa);
    if (beta != 0)
        b = matrix_operated(job_laid_out(job, &product->B, &product->b, READS), product->operation.transb);
    struct matrix sum = job_laid_out(job, &product->D, &product->d, WRITES);
    matrix_add(sum, alpha, a, beta, b);
    job_put_back(job, &product->D, &product->d, sum);
}

/* A term that is left out counts as one whose factor is 0. */
static cublasStatus_t take_term(struct product *product, struct operand *term, struct layout *own,
                                struct operand *factor, const struct layout *layout, cublasOperation_t operation)
{
    factor->type = product->operation.scale_type;
    if (!term->address) {
        factor->place = IN_COPY;
        return CUBLAS_STATUS_SUCCESS;
    }
    TRY(check_layout(layout));
    VALID(operation <= CUBLAS_OP_C && (operation ? layout->columns : layout->rows) == product->d.rows &&
          (operation ? layout->rows : layout->columns) == product->d.columns && layout->members == product->d.members);
    VALID(factor->address && (product->operation.pointer_mode || operand_copy(factor, 1)));
    *term = laid_out(*term, layout);
    *own = *layout;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLt_transform(struct cublasLt_call *call)
{
    const struct layout *sum = call->layouts.C;
    VALID(call->transformDesc && call->C.address);
    TRY(check_layout(sum));
    SUPPORTED(sum->type != CUDA_R_4F_E2M1);
    struct product product = {call->A, call->B, .D = laid_out(call->C, sum), call->alpha, call->beta, .d = *sum};
    memcpy(&product.operation, call->transformDesc, TRANSFORM_SIZE);
    SUPPORTED(type_size(product.operation.scale_type) &&
              product.operation.pointer_mode <= CUBLASLT_POINTER_MODE_DEVICE);
    TRY(take_term(&product, &product.A, &product.a, &product.alpha, call->layouts.A, product.operation.transa));
    TRY(take_term(&product, &product.B, &product.b, &product.beta, call->layouts.B, product.operation.transb));
    return submit(call, transform, &product, 0);
}
