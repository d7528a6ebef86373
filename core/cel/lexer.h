/* lexer.h - the tokens of an expression. */
#ifndef TEPHRA_CORE_CEL_LEXER_H
#define TEPHRA_CORE_CEL_LEXER_H

#include "core/base/error.h"
#include "core/cel/value.h"

struct cel_token {
    enum {
        CEL_TOKEN_END,
        CEL_TOKEN_SYMBOL, /* Punctuation, an operator, or `in`. */
        CEL_TOKEN_NAME,
        CEL_TOKEN_LITERAL, /* An int has no sign yet, so its `natural` may be 2^63. */
    } kind;
    const char *text; /* Of a symbol or a name. */
    struct cel_value value;
    size_t offset;
};

struct cel_token_list ARRAY_OF(struct cel_token);

/* The list is on the heap and ends with CEL_TOKEN_END; its texts are in the arena. */
MUST_CHECK bool cel_tokenize(struct arena *arena, const char *text, struct cel_token_list *tokens,
                             struct error *error);

#endif
