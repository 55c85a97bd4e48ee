/* The eigenvalue that is nearest to a guess, and the count of those in a box. */
#include "libraries/cusolver/sparse/call.h"

static struct matrix normalized(struct matrix x)
{
    matrix_scale(x, 1 / vector_norm(x));
    return x;
}

/* Gives Rayleigh's quotient for a unit vector, and returns how far the two are from being an eigenpair. */
static double residual(struct job *job, struct entries a, struct matrix x, number *quotient)
{
    struct matrix product = matrix_new(job, CUDA_C_64F, x.rows, 1);
    number *sums = product.data;
    for (int64_t at = 0; at < a.count; at++)
        sums[a.row_of[at]] += matrix_get(&a.values, at, 0) * matrix_get(&x, a.column_of[at], 0);
    *quotient = 0;
    for (int64_t i = 0; i < x.rows; i++)
        *quotient += conj(matrix_get(&x, i, 0)) * sums[i];
    matrix_add(product, 1, product, -*quotient, x);
    return vector_norm(product);
}

struct iteration {
    struct entries a;
    struct factors factors;
    struct matrix x;
    double tolerance;
    number *value;
    bool *is_done;
};

/* Each turn is a job of its own, so that its memory goes with it. */
static void take_turn(struct job *job, UNUSED int64_t index, const void *data)
{
    const struct iteration *iteration = data;
    const struct factors *factors = &iteration->factors;
    *iteration->is_done = residual(job, iteration->a, iteration->x, iteration->value) < iteration->tolerance;
    if (!*iteration->is_done)
        matrix_copy(iteration->x, normalized(substitute_back(job, factors, apply_steps(job, factors, iteration->x))));
}

static void iterate_inversely(struct job *job, const void *data)
{
    const struct cusolver_sparse_call *call = data;
    struct entries a = job_entries(job, &call->A, AS_IS, READS);
    struct recipe recipe = {&qr_method, call->shift, .columns = column_order(job, a, BY_DEGREE)};
    struct factors factors = factorize(job, a, recipe);
    int32_t singular = first_small_pivot(&factors, call->tolerance);
    bool is_done = singular != NONE;
    number value = is_done ? call->shift : 0;
    struct matrix x = normalized(is_done ? null_vector(job, &factors, singular)
                                         : matrix_clone(job, factors.type, job_column(job, call->b, call->m, READS)));
    for (int64_t turn = 0; turn < call->maxite && !is_done; turn++)
        job_spread(job, 1, 0, take_turn, &(struct iteration){a, factors, x, call->tolerance, &value, &is_done});
    matrix_copy(job_column(job, call->x, call->m, WRITES), x);
    job_give(job, &call->mu, value);
}

cusolverStatus_t cusolver_sparse_eigenpair(struct cusolver_sparse_call *call)
{
    TRY(take_matrix(call));
    return sparse_submit(call, iterate_inversely);
}

/* The determinant of A - zI turns once for each eigenvalue that z goes around. */
struct contour {
    struct job *job;
    struct entries a;
    int32_t *order;
    int64_t points_left;
};

/* The logarithm of that determinant, and its derivative. */
struct point {
    number z, value, slope;
};

struct evaluation {
    const struct contour *contour;
    number z[2], *values;
};

static void evaluate(struct job *job, int64_t index, const void *data)
{
    const struct evaluation *evaluation = data;
    struct recipe recipe = {&lu_method, evaluation->z[index], evaluation->contour->order, .threshold = 0.1};
    struct factors factors = factorize(job, evaluation->contour->a, recipe);
    evaluation->values[index] = log_determinant(job, &factors);
}

static number without_turns(number logarithm)
{
    return creal(logarithm) + remainder(cimag(logarithm), 2 * M_PI) * I;
}

static struct point point_at(struct contour *contour, number z, number length)
{
    number values[2], step = length / (1024.0 * (double)contour->a.rows);
    job_spread(contour->job, 2, 1e4 * (double)contour->a.count, evaluate,
               &(struct evaluation){contour, {z, z + step}, values});
    if (!contour->points_left-- || !isfinite(creal(values[0] + values[1])))
        job_fail(contour->job, "cannot count the eigenvalues. Check that all numbers are finite, or move the box");
    return (struct point){z, values[0], without_turns(values[1] - values[0]) / step};
}

/* The slopes tell how many whole turns lie between the ends. A piece is halved until they agree with the values. */
static double angle_along(struct contour *contour, struct point from, struct point to, int halvings_left)
{
    number length = to.z - from.z, guess = (from.slope + to.slope) / 2 * length;
    number error = without_turns(to.value - from.value - guess);
    if (!halvings_left || (cabs((to.slope - from.slope) * length) < 1 && cabs(error) < 0.25))
        return cimag(guess + error);
    struct point middle = point_at(contour, from.z + length / 2, length);
    return angle_along(contour, from, middle, halvings_left - 1) + angle_along(contour, middle, to, halvings_left - 1);
}

static void count_in_box(struct job *job, const void *data)
{
    enum { MOST_HALVINGS = 36, POINTS_FOR_EACH_EIGENVALUE = 1000 };
    const struct cusolver_sparse_call *call = data;
    struct entries a = job_entries(job, &call->A, AS_IS, READS);
    a.values = matrix_clone(job, CUDA_C_64F, a.values);
    struct contour contour = {job, a, symmetric_order(job, a, BY_DEGREE), POINTS_FOR_EACH_EIGENVALUE * a.rows};
    /* A hair smaller, so that an eigenvalue on the border is outside. */
    number centre = (call->corners[0] + call->corners[1]) / 2, half = (call->corners[1] - centre) * (1 - 0x1p-28);
    double angle = 0;
    if (creal(half) && cimag(half)) {
        number offsets[] = {-half, conj(half), half, -conj(half)};
        struct point corners[COUNT_OF(offsets)];
        for (size_t i = 0; i < COUNT_OF(corners); i++)
            corners[i] = point_at(&contour, centre + offsets[i], -offsets[i] * 0x1p-10);
        for (size_t i = 0; i < COUNT_OF(corners); i++)
            angle += angle_along(&contour, corners[i], corners[(i + 1) % COUNT_OF(corners)], MOST_HALVINGS);
    }
    job_give(job, &call->results[0], fabs(angle) / (2 * M_PI));
}

cusolverStatus_t cusolver_sparse_count_eigenvalues(struct cusolver_sparse_call *call)
{
    TRY(take_matrix(call));
    return sparse_submit(call, count_in_box);
}
