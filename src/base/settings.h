/* The options of a run, read once from the CUSIM_ variables. The command's flags set those variables. */
#pragma once
#include "base/cpu.h"

#define MAXIMUM_DEVICES 16
#define MAXIMUM_THREADS 1024
#define MAXIMUM_MEMORY (INT64_C(4) << 40) /* Of one device. */

/* As timeout(1) has it. */
enum { STATUS_TIMED_OUT = 124 };
/* The command sets it, so that all processes of a run have the same. */
#define DEADLINE_VARIABLE "CUSIM_DEADLINE"

enum engine_choice { ENGINE_AUTO, ENGINE_INTERPRETER, ENGINE_JIT };

struct settings {
    const char *device; /* A model's name, or the path of a file that describes one. */
    uint32_t devices;
    uint64_t memory; /* 0: the model's own. */
    enum engine_choice engine;
    enum cpu_level cpu;
    uint32_t threads; /* 0: as many as the process may use. */
    bool shuffle;
    uint64_t shuffle_seed;
    uint64_t timeout, deadline; /* In nanoseconds, the second of clock_now(). 0: none. */
    bool redirect, quiet, stats, perf_map;
    const char *cache; /* A folder for compiled kernels, "off", or NULL for the default. */
    uint64_t cache_size;
    const char *dump; /* A folder for the IR and the LLVM text of each kernel, or NULL. */
    bool forward;
    const char *driver; /* The file to forward to, or NULL to look for one. */
    struct trace_settings {
        bool is_on, driver, errors, summary;
        const char *only, *output, *json, *timeline; /* Any may be NULL. */
    } trace;
    struct check_settings {
        bool is_on;
        const char *ignore, *suppressions, *json, *sarif; /* Any may be NULL. */
    } check;
    struct profile_settings {
        bool is_on;
        const char *json, *csv, *html, *baseline, *ptxas; /* Any may be NULL. */
        double tolerance;                                 /* In percent. */
        uint32_t launches;                                /* 0: all. */
    } profile;
    const char *kernel; /* The kernels that a tool looks into (base/pattern.h), or NULL for all. */
    const char *error;  /* Why a variable's value was refused, or NULL. */
};

const struct settings *settings(void);

struct setting_kind {
    const char *placeholder; /* NULL for a switch. */
    const char *expected;
    bool (*parse)(const char *text, void *field);
    bool is_list; /* With commas. Its flag may be repeated. */
};

struct setting {
    const char *flag; /* NULL: only a variable. */
    const char *variable;
    const struct setting_kind *kind;
    size_t offset;
    const char *help;
};

/* Each ends with a row that has no variable. */
extern const struct setting setting_table[], trace_setting_table[], profile_setting_table[], check_setting_table[];

/* False, with the field as it was, unless `text` is what the setting's kind expects. Keeps a pointer to `text`. */
bool setting_parse(const struct setting *setting, const char *text, struct settings *values);
