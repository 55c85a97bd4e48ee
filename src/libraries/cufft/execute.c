/* A transform is one sweep for each axis. The first reads the input, the last writes the output, and between them the
 * data is in an array of our own. */
#include <string.h>

#include "libraries/cufft/call.h"
#include "libraries/cufft/fourier.h"

struct array {
    void *data;
    cudaDataType type;
    int64_t sides[AXES], steps[AXES];
};

/* The complex side of a real transform has only half of the last axis. In place, the real side is padded to match. */
static struct array lay_out(const struct geometry *geometry, cudaDataType type, const int64_t *steps, bool is_in_place)
{
    struct array array = {.type = type};
    int64_t half = geometry->sides[LAST_AXIS] / 2 + 1, step = 1;
    memcpy(array.sides, geometry->sides, sizeof array.sides);
    if (type_is_complex(type) && is_real(geometry))
        array.sides[LAST_AXIS] = half;
    for (int axis = LAST_AXIS; axis >= 0; axis--) {
        array.steps[axis] = steps && !geometry->is_packed ? steps[axis] : step;
        step *= axis == LAST_AXIS && is_in_place && !type_is_complex(type) ? 2 * half : array.sides[axis];
    }
    return array;
}

static int64_t elements_spanned(struct array array)
{
    int64_t count = 1;
    for (int axis = 0; axis < AXES; axis++)
        count += (array.sides[axis] - 1) * array.steps[axis];
    return count;
}

size_t span_of(const struct geometry *geometry, cudaDataType type, const int64_t *steps)
{
    return elements_spanned(lay_out(geometry, type, steps, false)) * type_size(type);
}

static void reach(struct job *job, struct array *array, const struct operand *operand, enum access access)
{
    const int64_t *sides = array->sides, *steps = array->steps;
    int64_t count = elements_spanned(*array);
    array->data = job_peek(job, operand, count, access);
    if (operand->place == ON_HOST)
        return;
    bool has_rows = steps[LAST_AXIS] == 1;
    struct shape shape = has_rows ? (struct shape){sides[3], sides[2], steps[2], count, count}
                                  : (struct shape){1, sides[3], steps[3], count, count};
    struct operand part = *operand;
    for (int64_t i = 0; i < sides[0]; i++)
        for (int64_t j = 0; j < sides[1]; j++)
            for (int64_t k = 0; k < (has_rows ? 1 : sides[2]); k++) {
                part.address =
                    (char *)operand->address + (i * steps[0] + j * steps[1] + k * steps[2]) * type_size(array->type);
                job_reach(job, &part, shape, access);
            }
}

/* Neighbouring lines go together, since they share cache lines. A task is some thousands of elements. */
enum { BUNDLE = 8, TASK_SIZE = 1 << 15 };

struct sweep {
    struct array from, to;
    int axis;
    int64_t length, lines, lines_of_task;
    const struct fourier *fourier; /* NULL: it only copies. */
    bool is_inverse;
};

static int64_t line_start(const struct array *array, int along, int64_t line)
{
    int64_t start = 0;
    for (int axis = LAST_AXIS; axis >= 0; axis--)
        if (axis != along) {
            start += line % array->sides[axis] * array->steps[axis];
            line /= array->sides[axis];
        }
    return start;
}

ALWAYS_INLINE void move_lines(cudaDataType type, const struct sweep *sweep, bool gathers, int64_t first, int64_t count,
                              number *lines)
{
    const struct array *array = gathers ? &sweep->from : &sweep->to;
    int64_t starts[BUNDLE], side = array->sides[sweep->axis], step = array->steps[sweep->axis];
    for (int64_t line = 0; line < count; line++)
        starts[line] = line_start(array, sweep->axis, first + line);
    for (int64_t i = 0; i < side; i++)
        for (int64_t line = 0; line < count; line++) {
            number *own = &lines[line * sweep->length + i];
            if (gathers)
                *own = load(type, array->data, starts[line] + i * step);
            if (sweep->is_inverse)
                *own = conj(*own);
            if (!gathers)
                store(type, array->data, starts[line] + i * step, *own);
        }
}

static void sweep_lines(struct job *job, int64_t task, const void *data)
{
    const struct sweep *sweep = data;
    int64_t length = sweep->length, end = MINIMUM((task + 1) * sweep->lines_of_task, sweep->lines);
    number *lines = NEW_ARRAY(&job->arena, number, MINIMUM(BUNDLE, sweep->lines_of_task) * length);
    number *scratch = NEW_ARRAY(&job->arena, number, sweep->fourier ? fourier_scratch(sweep->fourier) : 0);
    for (int64_t first = task * sweep->lines_of_task; first < end; first += BUNDLE) {
        int64_t count = MINIMUM(BUNDLE, end - first);
        SPECIALIZE(move_lines, sweep->from.type, sweep, true, first, count, lines);
        for (number *line = lines; sweep->fourier && line < lines + count * length; line += length) {
            for (int64_t i = sweep->from.sides[sweep->axis]; i < length; i++)
                line[i] = conj(line[length - i]);
            fourier_transform(sweep->fourier, line, scratch);
        }
        SPECIALIZE(move_lines, sweep->to.type, sweep, false, first, count, lines);
    }
}

static void run_sweep(struct job *job, struct sweep sweep)
{
    sweep.length = MAXIMUM(sweep.from.sides[sweep.axis], sweep.to.sides[sweep.axis]);
    sweep.lines = 1;
    for (int axis = 0; axis < AXES; axis++)
        sweep.lines *= axis == sweep.axis ? 1 : sweep.to.sides[axis];
    sweep.lines_of_task = MINIMUM((int64_t)divide_rounding_up(TASK_SIZE, sweep.length), sweep.lines);
    /* An element takes about as long as this many multiplications of a matrix product. */
    double cost = 500.0 * (double)(sweep.lines_of_task * sweep.length);
    job_spread(job, (int64_t)divide_rounding_up(sweep.lines, sweep.lines_of_task), cost, sweep_lines, &sweep);
}

static struct array new_array(struct job *job, const struct geometry *geometry, cudaDataType type)
{
    struct array array = lay_out(geometry, type_for_arithmetic(type), NULL, false);
    array.data = arena_allocate(&job->arena, array.sides[0] * array.steps[0], type_size(array.type));
    return array;
}

static void prepare_axes(void *data)
{
    struct plan *plan = data;
    for (int axis = AXES - plan->geometry.rank; axis < AXES; axis++)
        plan->axes[axis] = fourier_prepare(&plan->arena, plan->geometry.sides[axis]);
}

void execute_plan(struct job *job, const void *data)
{
    const struct execution *execution = data;
    struct plan *plan = execution->plan;
    const struct geometry own = with_members(plan->geometry, execution->members), *geometry = &own;
    bool is_inverse = is_real(geometry) ? type_is_complex(geometry->input_type) : execution->direction == CUFFT_INVERSE;
    bool is_in_place = execution->input.address == execution->output.address;
    struct array from = lay_out(geometry, geometry->input_type, geometry->input_steps, is_in_place);
    struct array output = lay_out(geometry, geometry->output_type, geometry->output_steps, is_in_place),
                 between = output;
    reach(job, &from, &execution->input, READS);
    reach(job, &output, &execution->output, WRITES);
    if (!plan->axes[LAST_AXIS] && arena_try(&plan->arena, prepare_axes, plan))
        job_fail(job, "failed because the host ran out of memory");

    if (geometry->rank > 1) {
        between = new_array(job, geometry, type_is_complex(from.type) ? from.type : output.type);
    } else if (is_in_place && (from.type != output.type || memcmp(from.steps, output.steps, sizeof from.steps))) {
        /* One line's output might cover another's input. */
        struct array copy = new_array(job, geometry, from.type);
        run_sweep(job, (struct sweep){from, copy, .axis = LAST_AXIS});
        from = copy;
    }
    /* Real numbers meet only the last axis. */
    for (int turn = 0; turn < geometry->rank; turn++) {
        int axis = type_is_complex(output.type) ? LAST_AXIS - turn : AXES - geometry->rank + turn;
        struct array to = turn == geometry->rank - 1 ? output : between;
        run_sweep(job, (struct sweep){from, to, axis, .fourier = plan->axes[axis], .is_inverse = is_inverse});
        from = to;
    }
}
