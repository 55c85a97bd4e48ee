/* How LLVM treats a module. The emitter has vectorized it already, so few passes pay for their time. */
#pragma once

#define RECIPE_PASSES                                                                                                \
    "always-inline,function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg," \
    "adce)"
#define RECIPE_LEVEL "2" /* Of code generation, as in `llc -O2`. */
