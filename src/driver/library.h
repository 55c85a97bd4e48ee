/* A library is a program's device code, apart from any context. All devices are alike, so it is parsed once. */
#pragma once
#include "driver/context.h"
#include "engine/engine.h"
#include "image/image.h"

/* Attributes that the program has set, by CUfunction_attribute. */
struct preferences {
    uint32_t are_set;
    int values[CU_FUNC_ATTRIBUTE_MAX];
};

/* A kernel of a library: what a CUkernel stands for. */
struct entry {
    struct object object;
    struct library *library;
    const struct ptx_function *function;
    /* Valid after entry_measure(). */
    bool is_measured;
    uint32_t shared_size, local_size, registers, largest_block;
    struct kernel *kernel; /* After entry_prepare(). */
    struct kernel *plain_kernel;
    CUresult failure;
    struct preferences preferences[MAXIMUM_DEVICES];
};

struct library {
    struct object object;
    char *name; /* For messages. */
    const void *bytes;
    size_t size;
    void *own_bytes;
    uint32_t register_limit; /* From the JIT options, or 0. */
    bool is_linked_in;       /* Its bytes are part of the program or of a shared library, and it ends with that. */
    struct chain modules;
    bool was_loaded; /* So its managed variables have their first values. */
    /* Valid after library_parse(). */
    CUresult failure;
    struct image_choice choice;
    struct ptx_module *ptx;
    struct entry **entries;      /* By symbol index; made on demand. */
    struct allocation **managed; /* By symbol index. All contexts share these. */
};

extern const struct object_class library_class, entry_class;

struct jit_log {
    char *buffer;
    unsigned capacity;
    void **size;
};

/* The options of a load or a link. Of the program's arrays, only the values that take results outlast the call. */
struct jit_options {
    struct jit_log information, errors;
    void **time;
    uint32_t register_limit;
    uint64_t start_time;
};

CUresult jit_options_read(unsigned count, CUjit_option *options, void **values, struct jit_options *result);
/* Fills the logs and the time. */
void jit_options_answer(const struct jit_options *options, const char *errors);

/* Reads a whole file, and ends it with a NUL that `size` does not count. The caller frees it. */
CUresult file_read(const char *path, char **bytes, size_t *size);

enum library_source {
    LIBRARY_FROM_FILE,
    LIBRARY_FROM_BYTES,
    LIBRARY_FROM_LASTING_BYTES, /* They stay as they are until the library is closed. */
};

/* Parses it too, unless `lazy`. */
CUresult library_create(enum library_source source, const void *code, const struct jit_options *options, bool lazy,
                        struct library **result);
/* PTX text is checked whole, and the functions of an image when they are first used.
 * The first call parses it and explains a failure; later ones give the same status. */
CUresult library_parse(struct library *library);
/* These four need a parsed library. The first gives NOT_FOUND unless there is such a symbol. */
CUresult library_find(const struct library *library, const char *name, const struct ptx_symbol **symbol);
CUresult library_entry(struct library *library, const struct ptx_symbol *symbol, struct entry **entry);
unsigned library_count_kernels(const struct library *library);
/* Refuses a kernel with too much static shared memory. Only the sizes of the result are valid. */
CUresult library_measure(const struct library *library, const struct ptx_function *function, struct ptx_usage *usage,
                         struct text *log);

/* A function's name as its source has it, for a message. Valid until the next call. */
const char *kernel_name(const struct ptx_function *function);

/* Finds what it needs of the device. */
CUresult entry_measure(struct entry *entry);
/* Its own function, unless that lost its body by being built for another GPU than the machine code.
 * Measure it first. */
CUresult entry_function_to_run(const struct entry *entry, const struct ptx_function **function);
/* Measures it and makes it executable. */
CUresult entry_prepare(struct entry *entry);
/* A prepared one without its probes, for launches that its observer passes over. NULL if memory ran out. */
struct kernel *entry_plain_kernel(struct entry *entry);

/* What cuLinkComplete hands out as a cubin: this header, and then PTX texts that each end in a NUL. */
struct linked_header {
    char mark[8];
    uint64_t size; /* With the header. */
};

#define LINKED_MARK "\177cusim\n"

/* The statuses of the parser and of the choice among images. `log` holds the cause, and they tell the user. */
CUresult explain_ptx(enum ptx_status status, const struct text *log);
CUresult explain_image(enum image_status status, const char *name, const struct image_choice *choice,
                       const struct text *log);
/* The oldest built-in model that takes one of these images, or NULL. */
const char *model_taking(const struct image_target *targets, size_t count);
/* Refuses PTX for a newer GPU. */
CUresult check_target(const char *name, struct ptx_target target, struct text *log);
