/* reading.h - what the YAML and JSON readers share: their limits, and where documents go.
 *
 * Every value read carries its line. Of duplicate keys the last wins. A string may hold NULs,
 * which its count covers; in a key they become U+FFFD. Errors are ERROR_INPUT, and begin with
 * "NAME:LINE: ". */
#ifndef TEPHRA_CORE_JSON_READING_H
#define TEPHRA_CORE_JSON_READING_H

#include "core/base/doc.h"
#include "core/base/error.h"

/* For one document, or one item of a list that is read item by item. See DOC_DEPTH_LIMIT too. */
#define READING_TEXT_LIMIT_BYTES (64 << 20) /* Of all keys and strings. */
#define READING_VALUE_LIMIT 4000000

/* The sink may change the document and allocate in `arena`; both last until it returns.
 * Returning false stops the reading, with the sink's error as it is. */
typedef bool document_sink(void *context, struct arena *arena, struct doc *document,
                           struct error *error);
/* The same for a list's item. `envelope` has the members that were written before `items`. */
typedef bool item_sink(void *context, struct arena *arena, struct doc *item,
                       const struct doc *envelope, struct error *error);

struct reading {
    const char *name;         /* For messages: a file, or a request. */
    uint32_t lines_before;    /* In that file, ahead of the text. */
    bool skip_managed_fields; /* Leave out every metadata.managedFields. */
    bool whole_numbers;       /* Read 2.0 and 1e3 as integers, as kubectl sends them. */
    /* JSON that the API server has stored for a tenant, and so must not fail. What is nested too
     * deeply and numbers too large for a double become null, and UTF-8 is not checked. */
    bool from_server;
    bool scalars_as_text;       /* YAML only: read each but null as it is spelt, 0x1F as "0x1F". */
    document_sink *on_document; /* Each top-level value, once it is complete. */
    /* Optional: each item of a top-level `items`, which is then never held whole. The envelope
     * goes to on_document afterwards, with an empty `items`. */
    item_sink *on_item;
    void *context;
};

#endif
