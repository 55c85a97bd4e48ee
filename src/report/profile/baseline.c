#include "report/profile/baseline.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/file_advice.h"
#include "base/user_file.h"
#include "report/printable.h"
#include "report/profile/metrics.h"
#include "report/profile/units.h"

/* What a kernel costs. Duration comes first. */
static const char *const costs[] = {
    METRIC_DURATION,
    METRIC_INSTRUCTIONS,
    METRIC_SECTORS("global_op_ld"),
    METRIC_SECTORS("global_op_st"),
    METRIC_SECTORS("global_op_atom"),
    METRIC_SECTORS("global_op_red"),
    METRIC_SECTORS("local_op_ld"),
    METRIC_SECTORS("local_op_st"),
    METRIC_WAVEFRONTS("shared_op_ld"),
    METRIC_WAVEFRONTS("shared_op_st"),
    METRIC_WAVEFRONTS("shared_op_atom"),
    METRIC_DRAM_BYTES,
};

static bool is_profile(const json_t *document)
{
    const json_t *kernels = json_object_get(document, "kernels"), *kernel;
    size_t index;
    json_array_foreach (kernels, index, kernel) {
        if (!*record_string(kernel, "signature") || record_number(kernel, "launches") < 1 ||
            !json_is_number(json_object_get(json_object_get(kernel, "metrics"), METRIC_DURATION)))
            return false;
    }
    return json_is_array(kernels) && !strcmp(record_string(document, "kind"), "profile") &&
           *record_string(json_object_get(document, "device"), "name");
}

/* An editor or a shell may have put a byte order mark before it. */
static json_t *load(FILE *file, json_error_t *problem)
{
    int next = getc(file);
    for (const char *mark = BYTE_ORDER_MARK; *mark && next == (unsigned char)*mark; mark++)
        next = getc(file);
    if (ferror(file))
        return NULL;
    if (next != EOF)
        (void)ungetc(next, file);
    return json_loadf(file, 0, problem);
}

static void explain_other_device(const char *path, const json_t *theirs, const json_t *ours, struct text *error)
{
    text_format(error, "the baseline %s is from another model, the ", path);
    line_append(error, record_string(theirs, "name"));
    text_format(error, ", and this run is on the %s. Choose the same --device, or make a new baseline",
                record_string(ours, "name"));
}

json_t *baseline_read(const char *path, const json_t *device, struct text *error)
{
    static const char *const marks[] = {"name", "architecture", "multiprocessors"};
    json_error_t problem = {0};
    FILE *file = fopen(path, "re");
    json_t *baseline = file ? load(file, &problem) : NULL;
    if (!file || ferror(file)) {
        text_format(error, "cannot read the baseline %s: %m. %s", path, file_advice(errno));
    } else if (!is_profile(baseline)) {
        text_format(error, "the baseline %s is not a profile", path);
        if (!baseline) {
            text_format(error, ", nor JSON in UTF-8 (line %d: ", problem.line);
            line_append(error, problem.text);
            text_format(error, ")");
        }
        text_format(error, ". Make one with 'cusim profile --json'");
    } else if (record_number(baseline, "version") != 1) {
        text_format(error, "the baseline %s is a profile of another version than 1. Make a new one", path);
    }
    const json_t *theirs = json_object_get(baseline, "device");
    for (size_t index = 0; index < COUNT_OF(marks) && !error->length; index++)
        if (!json_equal(json_object_get(theirs, marks[index]), json_object_get(device, marks[index])))
            explain_other_device(path, theirs, device, error);
    if (file)
        (void)fclose(file);
    if (!error->length)
        return baseline;
    json_decref(baseline);
    return NULL;
}

static double real(const json_t *object, const char *field)
{
    return json_number_value(json_object_get(object, field));
}

/* By signature, over all shapes, since choosing another shape is a change to be judged like any other. */
static json_t *sum_costs(const json_t *profile, double *duration)
{
    json_t *sums = json_object(), *kernel;
    size_t index;
    json_array_foreach (json_object_get(profile, "kernels"), index, kernel) {
        const char *signature = record_string(kernel, "signature");
        if (!json_object_get(sums, signature))
            json_object_set_new(sums, signature, json_pack("{ss}", "name", record_string(kernel, "name")));
        json_t *sum = json_object_get(sums, signature);
        double launches = real(kernel, "launches");
        json_object_set_new(sum, "launches", json_real(real(sum, "launches") + launches));
        for (size_t cost = 0; cost < COUNT_OF(costs); cost++)
            json_object_set_new(sum, costs[cost],
                                json_real(real(sum, costs[cost]) + launches * metric_value(kernel, costs[cost])));
        *duration += launches * metric_value(kernel, METRIC_DURATION);
    }
    return sums;
}

struct comparison {
    const json_t *definitions;
    double tolerance;
    struct text *verdict;
    unsigned regressions;
};

static void begin_line(const struct comparison *comparison, const char *word, const char *name)
{
    text_format(comparison->verdict, "cusim: %s: ", word);
    line_append(comparison->verdict, name);
}

static void compare(struct comparison *comparison, const char *name, const char *metric, double before, double now)
{
    if (now <= before * (1 + comparison->tolerance / 100))
        return;
    const char *unit = record_string(json_object_get(comparison->definitions, metric), "unit");
    comparison->regressions++;
    begin_line(comparison, "regression", name);
    text_format(comparison->verdict, ": %s went from %s to %s", metric, quantity(before, unit).text,
                quantity(now, unit).text);
    if (before > 0)
        text_format(comparison->verdict, " (+%.1f%%)", 100 * (now / before - 1));
    text_format(comparison->verdict, "\n");
}

static double mean(const json_t *sum, const char *metric)
{
    return real(sum, metric) / real(sum, "launches");
}

/* A kernel that became faster may spend more of anything to do so. */
static void compare_kernel(struct comparison *comparison, const json_t *before, const json_t *now)
{
    if (mean(now, METRIC_DURATION) < mean(before, METRIC_DURATION) * (1 - comparison->tolerance / 100))
        return;
    for (size_t cost = 0; cost < COUNT_OF(costs); cost++)
        compare(comparison, record_string(now, "name"), costs[cost], mean(before, costs[cost]), mean(now, costs[cost]));
}

static void list_unmatched(const struct comparison *comparison, const char *word, json_t *sums, const json_t *others)
{
    const char *signature;
    json_t *sum;
    json_object_foreach (sums, signature, sum) {
        if (!json_object_get(others, signature)) {
            begin_line(comparison, word, record_string(sum, "name"));
            text_format(comparison->verdict, "\n");
        }
    }
}

bool baseline_is_met(const json_t *baseline, const json_t *profile, double tolerance, struct text *verdict)
{
    struct comparison comparison = {json_object_get(profile, "definitions"), tolerance, verdict, 0};
    double time_before = 0, time_now = 0;
    json_t *before = sum_costs(baseline, &time_before), *now = sum_costs(profile, &time_now), *sum;
    const char *signature;
    list_unmatched(&comparison, "only in the baseline", before, now);
    list_unmatched(&comparison, "not in the baseline", now, before);
    json_object_foreach (now, signature, sum) {
        if (json_object_get(before, signature))
            compare_kernel(&comparison, json_object_get(before, signature), sum);
    }
    compare(&comparison, "all kernels together", METRIC_DURATION, time_before, time_now);
    bool is_empty = !json_object_size(now);
    if (is_empty)
        text_format(verdict, "cusim: there is no kernel to compare with the baseline.\n");
    else
        text_format(verdict, "cusim: %s the tolerance of %g%%. The kernels take ~%s, and took ~%s in the baseline.\n",
                    comparison.regressions ? "past" : "within", tolerance, quantity(time_now, "ns").text,
                    quantity(time_before, "ns").text);
    json_decref(before);
    json_decref(now);
    return !is_empty && !comparison.regressions;
}
