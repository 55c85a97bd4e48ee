/* PTX for the tests, and loading it. */
#pragma once
#include "ptx/module.h"

#define HEADER(version, target) ".version " version "\n.target " target "\n.address_size 64\n"
#define MODULE HEADER("8.7", "sm_90")
/* After MODULE, `body` is on line 6. */
#define KERNEL(body)                         \
    ".visible .entry k(.param .u64 out) {\n" \
    ".reg .b32 r<8>; .reg .u32 u; .reg .f32 f<4>; .reg .b64 d<4>; .reg .b16 h<4>; .reg .pred p<2>;\n" body "\n}\n"

/* A valid module that uses most of the grammar. */
extern const char varied_module[];

/* The texts end with NULL. Gives the status; a module that loads is kept until the next call. */
enum ptx_status try_loading(const char *const *texts, bool lazy);
/* Fails the test unless the texts load. */
const struct ptx_module *load_all(const char *const *texts);
#define LOAD(...) load_all((const char *[]){__VA_ARGS__, NULL})
/* Of the last call. */
const struct ptx_module *loaded_module(void);
const char *loading_log(void);
void assert_mentions(const char *text, const char *part);

const struct ptx_body *body_of(const struct ptx_module *module, const char *name);
/* Is kept until the next call. False if a body is invalid. */
bool find_usage(const struct ptx_module *module, const struct ptx_function *kernel, struct ptx_usage *usage);
