#include "libraries/cusolver/sparse/factors.h"

#include "libraries/cusolver/sparse/patterns.h"

const struct method lu_method, chol_method = {.is_hermitian = true}, qr_method = {.reflects = true};

ALWAYS_INLINE void subtract_line(cudaDataType type, void *x, const struct line *line, number factor)
{
    for (int32_t i = 0; i < line->count; i++)
        store(type, x, line->indices[i],
              load(type, x, line->indices[i]) - times(type, factor, load(type, line->values, i)));
}

ALWAYS_INLINE void apply_step(cudaDataType type, const struct factors *factors, int32_t index, void *x)
{
    const struct step *step = &factors->steps[index];
    number factor = load(type, x, factors->rows[index]);
    if (factors->method->reflects) {
        for (int32_t i = 0; i < step->lower.count; i++)
            factor += times(type, conj(load(type, step->lower.values, i)), load(type, x, step->lower.indices[i]));
        factor = times(type, conj(step->tau), factor);
        store(type, x, factors->rows[index], load(type, x, factors->rows[index]) - factor);
    }
    subtract_line(type, x, &step->lower, factor);
}

struct elimination {
    struct job *job;
    struct factors factors;
    struct recipe recipe;
    /* For each row, the first step that it brings into a column. For each reflection, the next that shares a row. */
    int32_t *entry_steps, *parents;
    /* The column in hand. It is 0 outside the rows that are open or are pivots of the steps that it meets. */
    struct matrix x;
    int32_t turn, *row_turns, *step_turns; /* They mark what it has met. */
    struct line open, applied, waiting;    /* The steps that wait are a heap, with the first on top. */
};

static void await_step(struct elimination *elimination, int32_t step)
{
    if (elimination->step_turns[step] == elimination->turn)
        return;
    elimination->step_turns[step] = elimination->turn;
    int32_t *heap = elimination->waiting.indices, at = elimination->waiting.count++;
    for (; at && heap[(at - 1) / 2] > step; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = step;
}

static int32_t take_first(struct line *waiting)
{
    int32_t *heap = waiting->indices, first = heap[0], last = heap[--waiting->count];
    int64_t at = 0;
    for (int64_t child; (child = 2 * at + 1) < waiting->count; at = child) {
        child += child + 1 < waiting->count && heap[child + 1] < heap[child];
        if (heap[child] > last)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

ALWAYS_INLINE void meet_row(struct elimination *elimination, int32_t row)
{
    if (elimination->row_turns[row] == elimination->turn)
        return;
    elimination->row_turns[row] = elimination->turn;
    if (elimination->entry_steps[row] == NONE)
        elimination->open.indices[elimination->open.count++] = row;
    else
        await_step(elimination, elimination->entry_steps[row]);
}

static void add_entry(struct elimination *elimination, int32_t row, number value)
{
    meet_row(elimination, row);
    matrix_set(&elimination->x, row, 0, matrix_get(&elimination->x, row, 0) + value);
}

static void apply_earlier_steps(struct elimination *elimination)
{
    const struct factors *factors = &elimination->factors;
    while (elimination->waiting.count) {
        int32_t step = take_first(&elimination->waiting);
        const struct line lower = factors->steps[step].lower;
        elimination->applied.indices[elimination->applied.count++] = step;
        SPECIALIZE(apply_step, factors->type, factors, step, elimination->x.data);
        if (!factors->method->reflects)
            for (int32_t i = 0; i < lower.count; i++)
                meet_row(elimination, lower.indices[i]);
        else if (elimination->parents[step] != NONE)
            await_step(elimination, elimination->parents[step]);
        else
            for (int32_t i = 0; i < lower.count; i++)
                elimination->open.indices[elimination->open.count++] = lower.indices[i];
    }
}

static number take_entry(struct elimination *elimination, int32_t row)
{
    number value = matrix_get(&elimination->x, row, 0);
    matrix_set(&elimination->x, row, 0, 0);
    return value;
}

/* Moves entries out of the column, but for one. `rows` translates the indices, unless it is NULL. */
static struct line take_line(struct elimination *elimination, struct line from, const int32_t *rows, int32_t but)
{
    struct matrix values = matrix_new(elimination->job, elimination->x.type, from.count, 1);
    struct line line = {0, NEW_ARRAY(&elimination->job->arena, int32_t, from.count), values.data};
    for (int32_t i = 0; i < from.count; i++) {
        int32_t index = from.indices[i];
        if (index != but) {
            matrix_set(&values, line.count, 0, take_entry(elimination, rows ? rows[index] : index));
            line.indices[line.count++] = index;
        }
    }
    return line;
}

static int32_t choose_pivot(const struct elimination *elimination, int32_t column)
{
    int32_t best = NONE;
    double largest = 0;
    for (int32_t i = 0; i < elimination->open.count; i++) {
        double size = cabs(matrix_get(&elimination->x, elimination->open.indices[i], 0));
        if (best == NONE || size > largest) {
            best = elimination->open.indices[i];
            largest = size;
        }
    }
    if (elimination->factors.method->reflects || elimination->entry_steps[column] != NONE)
        return best;
    double threshold = elimination->factors.method->is_hermitian ? 0 : elimination->recipe.threshold;
    return cabs(matrix_get(&elimination->x, column, 0)) < threshold * largest ? best : column;
}

double vector_norm(struct matrix vector)
{
    double norm = 0;
    for (int64_t i = 0; i < vector.rows; i++)
        norm = hypot(norm, cabs(matrix_get(&vector, i, 0)));
    return norm;
}

static struct matrix values_of(const struct factors *factors, struct line line)
{
    return (struct matrix){line.values, factors->type, false, line.count, 1, 1, 1};
}

/* Later columns meet a reflection through its rows, or through the reflections that it took them over from. */
static void link_reflection(struct elimination *elimination, int32_t index)
{
    const struct step *steps = elimination->factors.steps;
    for (int32_t i = 0; i < elimination->open.count; i++)
        if (elimination->entry_steps[elimination->open.indices[i]] == NONE)
            elimination->entry_steps[elimination->open.indices[i]] = index;
    for (int32_t i = 0; i < elimination->applied.count; i++) {
        int32_t child = elimination->applied.indices[i];
        if (elimination->parents[child] == NONE && steps[child].lower.count)
            elimination->parents[child] = index;
    }
}

/* False if the column is left out. A step that finds no row has a diagonal of 0, and does nothing. */
static bool add_step(struct elimination *elimination, int32_t column)
{
    struct factors *factors = &elimination->factors;
    int32_t index = factors->rank, pivot = choose_pivot(elimination, column);
    struct step step = {take_line(elimination, elimination->open, NULL, pivot),
                        take_line(elimination, elimination->applied, factors->rows, NONE),
                        pivot == NONE ? 0 : take_entry(elimination, pivot), 0};
    struct matrix lower = values_of(factors, step.lower);
    number divisor = step.diagonal;
    if (factors->method->reflects) {
        double norm = hypot(cabs(step.diagonal), vector_norm(lower)), beta = -copysign(norm, creal(step.diagonal));
        if (elimination->recipe.minimum && norm <= *elimination->recipe.minimum)
            return false;
        divisor -= beta;
        step.tau = norm ? -divisor / beta : 0;
        step.diagonal = beta;
        link_reflection(elimination, index);
    } else if (pivot != NONE) {
        elimination->entry_steps[pivot] = index;
    }
    for (int32_t i = 0; divisor != 0 && i < step.lower.count; i++)
        matrix_set(&lower, i, 0, divided(lower.type, matrix_get(&lower, i, 0), divisor));
    factors->rows[index] = pivot;
    factors->steps[factors->rank++] = step;
    return true;
}

struct factors factorize(struct job *job, struct entries a, struct recipe recipe)
{
    int32_t m = (int32_t)a.rows, n = (int32_t)a.columns;
    struct arena *arena = &job->arena;
    int32_t *order = recipe.columns ? recipe.columns : identity(job, n);
    if (recipe.method->is_hermitian)
        a = mirrored(job, a, order);
    struct elimination elimination = {
        job,
        {recipe.method, a.values.type, m, n, 0, none_of(job, m), order, NEW_ARRAY(arena, struct step, n)},
        recipe,
        .entry_steps = none_of(job, m),
        .parents = none_of(job, n),
        .x = matrix_new(job, a.values.type, m, 1),
        .row_turns = NEW_ARRAY(arena, int32_t, m),
        .step_turns = NEW_ARRAY(arena, int32_t, n),
        .open.indices = NEW_ARRAY(arena, int32_t, m),
        .applied.indices = NEW_ARRAY(arena, int32_t, n),
        .waiting.indices = NEW_ARRAY(arena, int32_t, n)};
    struct factors *factors = &elimination.factors;
    struct grouping columns = group_by(job, a.column_of, a.count, n, NULL);
    for (int32_t end = n; factors->rank < end;) {
        int32_t column = factors->columns[factors->rank];
        elimination.turn++;
        elimination.open.count = elimination.applied.count = 0;
        FOR_EACH_IN_GROUP (at, columns, column)
            add_entry(&elimination, a.row_of[at], matrix_get(&a.values, at, 0));
        if (recipe.shift != 0)
            add_entry(&elimination, column, -recipe.shift);
        apply_earlier_steps(&elimination);
        if (!add_step(&elimination, column)) {
            factors->columns[factors->rank] = factors->columns[--end];
            factors->columns[end] = column;
        }
    }
    complete_permutation(job, factors->rows, m);
    return *factors;
}

double pivot_size(const struct factors *factors, int32_t step)
{
    double size = cabs(factors->steps[step].diagonal);
    return factors->method->is_hermitian ? sqrt(size) : size;
}

int32_t first_small_pivot(const struct factors *factors, double tolerance)
{
    for (int32_t step = 0; step < factors->rank; step++)
        if (factors->method->is_hermitian && creal(factors->steps[step].diagonal) <= 0)
            return step;
    for (int32_t step = 0; step < factors->rank; step++)
        if (pivot_size(factors, step) <= tolerance)
            return step;
    return NONE;
}

struct matrix apply_steps(struct job *job, const struct factors *factors, struct matrix b)
{
    struct matrix x = matrix_clone(job, factors->type, b), y = matrix_new(job, factors->type, b.rows, 1);
    for (int32_t step = 0; step < factors->rank; step++)
        SPECIALIZE(apply_step, factors->type, factors, step, x.data);
    for (int32_t i = 0; i < factors->row_count; i++)
        matrix_set(&y, i, 0, matrix_get(&x, factors->rows[i], 0));
    return y;
}

struct matrix substitute_back(struct job *job, const struct factors *factors, struct matrix y)
{
    struct matrix rest = matrix_clone(job, factors->type, y), x = matrix_new(job, rest.type, factors->column_count, 1);
    for (int32_t step = factors->rank; step--;) {
        number value = divided(x.type, matrix_get(&rest, step, 0), factors->steps[step].diagonal);
        matrix_set(&x, factors->columns[step], 0, value);
        SPECIALIZE(subtract_line, x.type, rest.data, &factors->steps[step].upper, value);
    }
    return x;
}

struct matrix null_vector(struct job *job, const struct factors *factors, int32_t step)
{
    struct factors leading = *factors;
    struct matrix y = matrix_new(job, factors->type, step, 1);
    leading.rank = step;
    subtract_line(y.type, y.data, &factors->steps[step].upper, 1);
    struct matrix x = substitute_back(job, &leading, y);
    matrix_set(&x, factors->columns[step], 0, 1);
    return x;
}

number log_determinant(struct job *job, const struct factors *factors)
{
    int32_t *row_of = none_of(job, factors->rank);
    number sum = 0;
    for (int32_t step = 0; step < factors->rank; step++) {
        row_of[factors->columns[step]] = factors->rows[step];
        sum += clog(factors->steps[step].diagonal);
    }
    /* Each exchange that puts a row back in its place turns the sign. */
    for (int32_t column = 0; column < factors->rank; column++)
        for (int32_t row; (row = row_of[column]) != column; sum += M_PI * I) {
            row_of[column] = row_of[row];
            row_of[row] = row;
        }
    return sum;
}

struct entries factor_entries(struct job *job, const struct factors *factors, enum triangle triangle)
{
    struct collection entries = {.job = job};
    const int32_t *step_of = inverse_permutation(job, factors->rows, factors->row_count);
    for (int32_t index = 0; index < factors->rank; index++) {
        const struct step *step = &factors->steps[index];
        struct line line = triangle == LOWER ? step->lower : step->upper;
        for (int32_t i = 0; i < line.count; i++)
            collect(&entries, triangle == LOWER ? step_of[line.indices[i]] : line.indices[i], index,
                    load(factors->type, line.values, i));
        if (triangle == UPPER)
            collect(&entries, index, index, step->diagonal);
    }
    return collected(&entries, factors->rank, factors->type);
}
