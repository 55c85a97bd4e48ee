#include "base/settings.h"

#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/conventions.h"

#define SPELLED(number) #number
#define RANGE_UP_TO(limit) "a whole number from 1 to " SPELLED(limit)

/* Returns what follows the digits, or NULL. strtoull() alone would take a sign and spaces. */
static const char *read_number(const char *text, uint64_t *number)
{
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return errno ? NULL : end;
}

static bool parse_number(const char *text, uint64_t *number)
{
    const char *end = read_number(text, number);
    return end && !*end;
}

static bool parse_count(const char *text, uint32_t limit, uint32_t *field)
{
    uint64_t count;
    if (!parse_number(text, &count) || count < 1 || count > limit)
        return false;
    *field = count;
    return true;
}

/* `words` ends with NULL. Returns -1 if `text` is none of them. */
static int find_word(const char *text, const char *const *words)
{
    for (int index = 0; words[index]; index++)
        if (!strcasecmp(text, words[index]))
            return index;
    return -1;
}

static bool parse_devices(const char *text, void *field)
{
    return parse_count(text, MAXIMUM_DEVICES, field);
}

static bool parse_threads(const char *text, void *field)
{
    return parse_count(text, MAXIMUM_THREADS, field);
}

static bool parse_launches(const char *text, void *field)
{
    return parse_count(text, UINT32_MAX, field);
}

/* strtod() would also take an exponent. */
static const char *read_fraction(const char *text, double *fraction)
{
    double place = 1;
    *fraction = 0;
    if (*text == '.')
        for (text++; isdigit((unsigned char)*text); text++)
            *fraction += (*text - '0') / (place *= 10);
    return text;
}

static bool parse_percentage(const char *text, void *field)
{
    uint64_t whole;
    double fraction;
    const char *rest = read_number(text, &whole);
    if (!rest || (*(rest = read_fraction(rest, &fraction)) && strcmp(rest, "%") != 0))
        return false;
    *(double *)field = (double)whole + fraction;
    return true;
}

static bool parse_duration(const char *text, void *field)
{
    static const char *const units[] = {"", "s", "m", "h", NULL};
    static const double seconds[] = {1, 1, 60, 3600};
    uint64_t whole;
    double fraction;
    const char *rest = read_number(text, &whole);
    int unit = rest ? find_word(read_fraction(rest, &fraction), units) : -1;
    if (unit >= 0)
        *(uint64_t *)field = (uint64_t)(MINIMUM(((double)whole + fraction) * seconds[unit], INT32_MAX) * SECOND);
    return unit >= 0;
}

static bool parse_seed(const char *text, void *field)
{
    uint64_t seed;
    if (!parse_number(text, &seed))
        return false;
    struct settings *values = (struct settings *)((char *)field - offsetof(struct settings, shuffle_seed));
    values->shuffle = true;
    values->shuffle_seed = seed;
    return true;
}

static bool parse_size(const char *text, void *field)
{
    static const char *const units[] = {"",    "",  "B",  "K",   "KB", "KiB", "M",   "MB",
                                        "MiB", "G", "GB", "GiB", "T",  "TB",  "TiB", NULL};
    uint64_t whole;
    const char *rest = read_number(text, &whole);
    if (!rest)
        return false;
    double fraction;
    rest = read_fraction(rest, &fraction);
    int unit = find_word(rest + (*rest == ' '), units);
    if (unit < 0)
        return false;
    uint64_t scale = UINT64_C(1) << (unit / 3 * 10), size;
    if (__builtin_mul_overflow(whole, scale, &size) ||
        __builtin_add_overflow(size, (uint64_t)(fraction * (double)scale), &size) || !size)
        return false;
    *(uint64_t *)field = size;
    return true;
}

static bool parse_memory(const char *text, void *field)
{
    uint64_t size;
    if (!parse_size(text, &size) || size > MAXIMUM_MEMORY)
        return false;
    *(uint64_t *)field = size;
    return true;
}

static bool parse_engine(const char *text, void *field)
{
    static const char *const names[] = {
        [ENGINE_AUTO] = "auto", [ENGINE_INTERPRETER] = "interpreter", [ENGINE_JIT] = "jit", NULL};
    int engine = find_word(text, names);
    if (engine >= 0)
        *(enum engine_choice *)field = engine;
    return engine >= 0;
}

static bool parse_cpu(const char *text, void *field)
{
    static const char *const names[] = {
        [CPU_BASELINE] = "baseline", [CPU_AVX2] = "avx2", [CPU_AVX512] = "avx512", NULL};
    int level = find_word(text, names);
    if (level >= 0)
        *(enum cpu_level *)field = level;
    return level >= 0;
}

static bool parse_switch(const char *text, void *field)
{
    int index = find_word(text, (const char *const[]){"0", "1", "off", "on", "no", "yes", "false", "true", NULL});
    if (index >= 0)
        *(bool *)field = index % 2;
    return index >= 0;
}

static bool parse_text(const char *text, void *field)
{
    if (*text)
        *(const char **)field = text;
    return *text;
}

static const struct setting_kind model_kind = {"NAME", "a model's name", parse_text, false};
static const struct setting_kind folder_kind = {"FOLDER", "a folder", parse_text, false};
static const struct setting_kind file_kind = {"FILE", "a file", parse_text, false};
static const struct setting_kind pattern_kind = {"PATTERN", "a regular expression", parse_text, false};
static const struct setting_kind names_kind = {"KIND", "names with commas between them", parse_text, true};
static const struct setting_kind devices_kind = {"N", RANGE_UP_TO(MAXIMUM_DEVICES), parse_devices, false};
static const struct setting_kind threads_kind = {"N", RANGE_UP_TO(MAXIMUM_THREADS), parse_threads, false};
static const struct setting_kind launches_kind = {"N", "a whole number from 1", parse_launches, false};
static const struct setting_kind percentage_kind = {"PERCENT", "a percentage such as 5 or 0.5", parse_percentage,
                                                    false};
static const struct setting_kind seed_kind = {"SEED", "a whole number below 2^64", parse_seed, false};
static const struct setting_kind duration_kind = {"SECONDS", "a time such as 90, 0.5, 10m or 2h", parse_duration,
                                                  false};
static const struct setting_kind size_kind = {"SIZE", "a size such as 512M or 1.5G", parse_size, false};
static const struct setting_kind memory_kind = {"SIZE", "a size such as 512M or 1.5G, up to 4T", parse_memory, false};
static const struct setting_kind engine_kind = {"NAME", "auto, interpreter or jit", parse_engine, false};
static const struct setting_kind cpu_kind = {"NAME", "baseline, avx2 or avx512", parse_cpu, false};
static const struct setting_kind switch_kind = {NULL, "1 or 0", parse_switch, false};

#define FIELD(name) offsetof(struct settings, name)

const struct setting setting_table[] = {
    {"device", "CUSIM_DEVICE", &model_kind, FIELD(device), "the GPU: a model (h100), or a file that describes one"},
    {"devices", "CUSIM_DEVICES", &devices_kind, FIELD(devices), "how many GPUs there are (1)"},
    {"memory", "CUSIM_MEMORY", &memory_kind, FIELD(memory), "each GPU's memory, such as 512M (the model's own)"},
    {"engine", "CUSIM_ENGINE", &engine_kind, FIELD(engine), "auto, interpreter or jit (auto)"},
    {"threads", "CUSIM_THREADS", &threads_kind, FIELD(threads), "how many host threads run kernels (one a core)"},
    {"shuffle", "CUSIM_SHUFFLE", &seed_kind, FIELD(shuffle_seed), "vary the order of blocks, warps and streams"},
    {"timeout", "CUSIM_TIMEOUT", &duration_kind, FIELD(timeout),
     "end the run then with 124, and say where its kernels were"},
    {"redirect", "CUSIM_REDIRECT", &switch_kind, FIELD(redirect),
     "replace NVIDIA's libraries even where a path names them (on)"},
    {NULL, "CUSIM_QUIET", &switch_kind, FIELD(quiet), "do not explain failed calls"},
    {NULL, "CUSIM_TRACE", &switch_kind, FIELD(trace.is_on), "print each CUDA call, as 'cusim trace' does"},
    {NULL, "CUSIM_CHECK", &switch_kind, FIELD(check.is_on), "look for mistakes, as 'cusim check' does"},
    {NULL, "CUSIM_PROFILE", &switch_kind, FIELD(profile.is_on), "print a profile at exit, as 'cusim profile' does"},
    {NULL, "CUSIM_STATS", &switch_kind, FIELD(stats), "print what the kernels did"},
    {NULL, "CUSIM_CACHE", &folder_kind, FIELD(cache), "where compiled kernels are kept, or off (~/.cache/cusim)"},
    {NULL, "CUSIM_CACHE_SIZE", &size_kind, FIELD(cache_size), "the most that the cache holds (1G)"},
    {NULL, "CUSIM_DUMP", &folder_kind, FIELD(dump), "write each kernel's IR and LLVM text there"},
    {NULL, "CUSIM_CPU", &cpu_kind, FIELD(cpu), "the widest vectors to use: baseline, avx2 or avx512"},
    {NULL, "CUSIM_PERF_MAP", &switch_kind, FIELD(perf_map), "name compiled kernels for Linux's perf"},
    {0},
};

const struct setting trace_setting_table[] = {
    {"driver", "CUSIM_TRACE_DRIVER", &switch_kind, FIELD(trace.driver),
     "also the driver calls beneath each runtime call"},
    {"only", "CUSIM_TRACE_ONLY", &pattern_kind, FIELD(trace.only), "only functions and kernels that match"},
    {"errors", "CUSIM_TRACE_ERRORS", &switch_kind, FIELD(trace.errors), "only failed calls, with their source lines"},
    {"summary", "CUSIM_TRACE_SUMMARY", &switch_kind, FIELD(trace.summary), "count and time by function, and no lines"},
    {"output", "CUSIM_TRACE_OUTPUT", &file_kind, FIELD(trace.output), "write there, and not to standard error"},
    {"json", "CUSIM_TRACE_JSON", &file_kind, FIELD(trace.json), "also write the calls as JSON Lines"},
    {"timeline", "CUSIM_TRACE_TIMELINE", &file_kind, FIELD(trace.timeline), "also write a timeline for Perfetto"},
    {"forward", "CUSIM_FORWARD", &switch_kind, FIELD(forward), "let NVIDIA's driver and a real GPU do the work"},
    {"forward-to", "CUSIM_FORWARD_TO", &file_kind, FIELD(driver), "that driver's library (the system's libcuda.so.1)"},
    {0},
};

const struct setting check_setting_table[] = {
    {"json", "CUSIM_CHECK_JSON", &file_kind, FIELD(check.json), "also write the findings as JSON"},
    {"sarif", "CUSIM_CHECK_SARIF", &file_kind, FIELD(check.sarif), "also write them as SARIF, for code scanning"},
    {"ignore", "CUSIM_CHECK_IGNORE", &names_kind, FIELD(check.ignore),
     "leave out a kind, such as leak; may be repeated"},
    {"suppressions", "CUSIM_CHECK_SUPPRESSIONS", &file_kind, FIELD(check.suppressions),
     "leave out the findings that it lists"},
    {"kernel", "CUSIM_KERNEL", &pattern_kind, FIELD(kernel), "look only into kernels that match"},
    {0},
};

const struct setting profile_setting_table[] = {
    {"json", "CUSIM_PROFILE_JSON", &file_kind, FIELD(profile.json), "also write the whole profile as JSON"},
    {"csv", "CUSIM_PROFILE_CSV", &file_kind, FIELD(profile.csv), "also write each kernel's metrics for a spreadsheet"},
    {"html", "CUSIM_PROFILE_HTML", &file_kind, FIELD(profile.html), "also write one page for a browser"},
    {"baseline", "CUSIM_PROFILE_BASELINE", &file_kind, FIELD(profile.baseline),
     "compare with an earlier --json, and exit with 1 if it is worse"},
    {"tolerance", "CUSIM_PROFILE_TOLERANCE", &percentage_kind, FIELD(profile.tolerance),
     "how much worse it may be (2)"},
    {"kernel", "CUSIM_KERNEL", &pattern_kind, FIELD(kernel), "profile only kernels that match"},
    {"launches", "CUSIM_PROFILE_LAUNCHES", &launches_kind, FIELD(profile.launches),
     "profile only the first N launches of those"},
    {"ptxas", "CUSIM_PTXAS", &file_kind, FIELD(profile.ptxas),
     "asked where a cubin does not tell, or off (the toolkit's)"},
    {0},
};

bool setting_parse(const struct setting *setting, const char *text, struct settings *values)
{
    return setting->kind->parse(text, (char *)values + setting->offset);
}

static struct settings current = {
    .device = "h100", .devices = 1, .cpu = CPU_AVX512, .redirect = true, .cache_size = 1 << 30, .profile.tolerance = 2};

static void read_table(const struct setting *table)
{
    static char error[256];
    for (const struct setting *setting = table; setting->variable; setting++) {
        const char *text = getenv(setting->variable);
        if (!text || !*text || setting_parse(setting, text, &current) || current.error)
            continue;
        snprintf(error, sizeof error, "%s is '%.80s', but it must be %s", setting->variable, text,
                 setting->kind->expected);
        current.error = error;
    }
}

static void read_variables(void)
{
    USE_PLAIN_CONVENTIONS;
    int saved_errno = errno;
    read_table(setting_table);
    read_table(trace_setting_table);
    read_table(profile_setting_table);
    read_table(check_setting_table);
    const char *deadline = getenv(DEADLINE_VARIABLE);
    if (deadline)
        parse_number(deadline, &current.deadline);
    errno = saved_errno;
}

const struct settings *settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_variables);
    return &current;
}
