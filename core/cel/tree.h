/* tree.h - a compiled expression: what the parser makes and the evaluator walks. */
#ifndef TEPHRA_CORE_CEL_TREE_H
#define TEPHRA_CORE_CEL_TREE_H

#include "core/cel/cel.h"
#include "core/cel/functions.h"

/* The operands of each kind are given beside it. */
enum cel_node_kind {
    CEL_NODE_CONSTANT,
    CEL_NODE_VARIABLE,
    CEL_NODE_CALL,           /* The receiver, if any, and the arguments. */
    CEL_NODE_AND,            /* Two or more. */
    CEL_NODE_OR,             /* Likewise. */
    CEL_NODE_CONDITIONAL,    /* Condition, then, else. */
    CEL_NODE_INDEX,          /* Container, key: a[b], and a.b with a constant key. */
    CEL_NODE_OPTIONAL_INDEX, /* a[?b] and a.?b. */
    CEL_NODE_HAS,            /* Container, key. */
    CEL_NODE_LIST,           /* Items. */
    CEL_NODE_MAP,            /* Keys and values in turn. */
    CEL_NODE_OR_OPTIONAL,    /* An optional, and another for when it is empty. */
    CEL_NODE_OR_VALUE,       /* An optional, and a value for when it is empty. */

    /* These set variables. */
    CEL_NODE_BIND,              /* The variable's expression, and the body. */
    CEL_NODE_OPTIONAL_MAP,      /* An optional, and the body. */
    CEL_NODE_OPTIONAL_FLAT_MAP, /* Likewise. */
    CEL_NODE_ALL,               /* A list or map, and the test. */
    CEL_NODE_EXISTS,            /* Likewise. */
    CEL_NODE_EXISTS_ONE,        /* Likewise. */
    CEL_NODE_FILTER,            /* Likewise. */
    CEL_NODE_TO_LIST,           /* A list or map, perhaps a test, and the result for each item. */
    CEL_NODE_TO_MAP,            /* Likewise. */
};

struct cel_node {
    enum cel_node_kind kind;
    struct cel_node_list ARRAY_OF(struct cel_node *) operands;
    uint32_t height;
    uint32_t slot;           /* The variable that it reads, or the first that it sets. */
    uint32_t variable_count; /* That it sets: 1 or 2. */
    bool is_field;           /* An index that was written a.b. */
    bool if_present;         /* An item or key written ?x: left out if its optional is empty. */
    struct cel_value value;  /* Of a constant. */
    struct cel_overloads overloads; /* Of a call. */
    const struct pattern *pattern;  /* Of a call of matches() with a constant pattern. */
};

struct cel_program {
    struct arena arena;
    const struct cel_node *root;
    uint32_t slot_count; /* Slot 0 is the caller's variable. */
    struct ARRAY_OF(struct pattern *) patterns;
};

#endif
