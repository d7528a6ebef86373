/* manifests.h - files of Kubernetes objects, as kubectl reads them, one object at a time.
 *
 * Lists are flattened, and metadata.managedFields is left out. Only one file's text and one
 * object are in memory at once. Errors in the text begin with "FILE:LINE: ". */
#ifndef TEPHRA_CONF_MANIFESTS_H
#define TEPHRA_CONF_MANIFESTS_H

#include "core/base/doc.h"
#include "core/base/error.h"

#define MANIFESTS_FILE_LIMIT_BYTES ((size_t)2 << 30)

/* All of it, the file's name too, lasts only until the sink returns. */
struct manifest {
    const char *file;
    uint32_t line;
    const char *api_version; /* Neither is empty, and both are in the object too. */
    const char *kind;
    struct doc *object;  /* A map, whose values carry their lines. The sink may change it... */
    struct arena *arena; /* ...and allocate here. */
};

/* Returning false stops the reading, with the sink's error as it is: the sink names the place. */
typedef bool manifest_sink(void *context, const struct manifest *manifest, struct error *error);

/* `path` is a file, "-" for standard input, or a folder, of which the .yaml, .yml and .json files
 * are read in name order. */
MUST_CHECK bool manifests_read(const char *path, manifest_sink *sink, void *context,
                               struct error *error);
/* The same for UTF-8 text in memory. */
MUST_CHECK bool manifests_parse(const char *name, struct bytes text, manifest_sink *sink,
                                void *context, struct error *error);

#endif
