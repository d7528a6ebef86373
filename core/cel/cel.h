/* cel.h - the part of the Common Expression Language that device selectors need.
 *
 * An expression is parsed into a tree, and the tree is walked. There is no type checker: the API
 * server has refused what does not compile, and operands are tested as they are met. Tenants write
 * the expressions, so their length, their depth and the cost of each evaluation are bounded.
 * docs/reference/dra.md lists what the part holds. */
#ifndef TEPHRA_CORE_CEL_CEL_H
#define TEPHRA_CORE_CEL_CEL_H

#include "core/base/error.h"
#include "core/cel/value.h"

enum {
    CEL_LENGTH_LIMIT = 10 * 1024, /* In bytes, as the API server has it. */
    CEL_DEPTH_LIMIT = 100,        /* Of the tree. A chain of || or of && is one level. */
};

struct cel_program;

/* Compiles an expression that may read one variable. NULL, with ERROR_INPUT, if it is malformed,
 * too large or outside the part. */
struct cel_program *cel_compile(const char *text, const char *variable, struct error *error);
void cel_program_destroy(struct cel_program *program);

/* The result lives in run->arena, the program or the variable. It is a CEL_ERROR if the expression
 * fails or the run is stopped. */
struct cel_value cel_evaluate(const struct cel_program *program, struct cel_value variable,
                              struct cel_run *run);

#endif
