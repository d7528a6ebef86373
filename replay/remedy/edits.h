/* edits.h - changes to a core's objects that can be taken back, for trying things out. */
#ifndef TEPHRA_REPLAY_REMEDY_EDITS_H
#define TEPHRA_REPLAY_REMEDY_EDITS_H

#include "core/core.h"

struct edit {
    enum kind kind;
    const char *namespace;
    const char *name;
    struct bytes before; /* The kept form; empty if there was no such object. */
};

/* Zeroed but for `core`, it has none. */
struct edits {
    struct core *core;
    struct arena arena; /* Also the callers' scratch, until the next edits_undo(). */
    struct ARRAY_OF(struct edit) log;
};

/* The object's kept form, to be changed and put back; null if there is none. */
struct doc edits_read(struct edits *edits, enum kind kind, const char *namespace, const char *name);
/* Adds the object, or replaces the one with its name. It needs a UID. */
void edits_put(struct edits *edits, enum kind kind, const struct doc *object);
void edits_delete(struct edits *edits, enum kind kind, const char *namespace, const char *name);
/* Takes back all of them, the last first, and releases their memory. */
void edits_undo(struct edits *edits);

#endif
