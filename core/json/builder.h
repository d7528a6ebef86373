/* builder.h - turns a parser's events into documents. Private to the YAML and JSON readers.
 *
 * Children wait on one stack until their parent closes, and then move to the arena at their exact
 * size. Limits are applied as values arrive, so a refusal never waits for the end of the input. */
#ifndef TEPHRA_CORE_JSON_BUILDER_H
#define TEPHRA_CORE_JSON_BUILDER_H

#include "core/base/array.h"
#include "core/json/reading.h"

struct doc_size {
    size_t values;
    size_t text_bytes;
};

struct open_container {
    enum doc_type type;
    uint32_t line;
    uint32_t first_child; /* On the stack. */
    struct bytes key;     /* Its own, in its parent. */
};

struct builder {
    struct reading reading;
    struct error *error;
    bool malformed; /* The error is one of syntax, not a limit's or a sink's. */
    uint32_t line;  /* Of the event; the parser keeps it up to date. */

    struct arena *arena;          /* For new values: one of the next two. */
    struct arena *document_arena; /* The caller's, or `own_arena`, which each document resets. */
    struct arena item_arena;
    struct arena own_arena;

    struct ARRAY_OF(struct doc_member) children;
    struct open_container open[DOC_DEPTH_LIMIT];
    uint32_t depth;
    struct bytes key; /* Of the next value; none in a list, and while a map awaits a key. */

    struct doc_size size; /* Of the document or item so far. */
    struct doc_size envelope_size;
    bool keep_whole;   /* Do not hand over items before this document is complete. */
    bool in_items;     /* The list at depth 2 is being handed over. */
    bool items_handed; /* In this document. */
};

/* Documents are built in `arena` and left there; if it is NULL, each goes when its sink returns. */
void builder_init(struct builder *builder, const struct reading *reading, struct arena *arena,
                  struct error *error);
/* Drops the document in hand. */
void builder_restart(struct builder *builder);
void builder_deinit(struct builder *builder);

/* Sets the error, with the name and the current line, and returns false. */
bool builder_fail(struct builder *builder, const char *format, ...) PRINTF_LIKE(2);
MUST_CHECK bool builder_charge(struct builder *builder, struct doc_size size);
/* Whether there is room for `levels` more of nesting. */
MUST_CHECK bool builder_check_depth(struct builder *builder, uint32_t levels);

/* The text is copied. */
void builder_key(struct builder *builder, struct bytes text);
struct doc builder_string(struct builder *builder, struct bytes text);
struct doc builder_real(const struct builder *builder, double real);
/* Whether the value for the current key is to be left out. */
bool builder_key_is_unwanted(const struct builder *builder);

MUST_CHECK bool builder_open(struct builder *builder, enum doc_type type);
/* Returns the container, for builder_add(). */
struct doc builder_close(struct builder *builder);
/* Places a value under the current key, or hands it to a sink. */
MUST_CHECK bool builder_add(struct builder *builder, struct doc value);

/* A sink for a text that must hold one document, which stays in the builder's arena. */
struct single_document {
    const char *name;
    struct doc doc;
    bool found;
};

document_sink single_document_take;

/* Reads concatenated JSON values, starting at the builder's line. After a failure, *rest begins
 * behind the last complete value, at *rest_line. */
MUST_CHECK bool json_build(struct builder *builder, struct bytes text, struct bytes *rest,
                           uint32_t *rest_line);

#endif
