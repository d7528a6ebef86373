/* pool.h - interning. Equal texts, label sets and shapes exist once, and compare by pointer.
 *
 * An interner owns an arena and a share of everything that it interned; a thing lasts while any
 * interner has it. A text from intern_text() is called an atom. */
#ifndef TEPHRA_CORE_MODEL_POOL_H
#define TEPHRA_CORE_MODEL_POOL_H

#include "core/base/array.h"
#include "core/base/buffer.h"
#include "core/base/table.h"

struct pool {
    struct table things;
    uint64_t last_serial;
    struct buffer key; /* Scratch for whoever builds a key. */
};

struct interner {
    struct pool *pool;
    struct arena arena;
    struct ARRAY_OF(struct shared *) held;
};

/* The first member of every interned struct. */
struct shared {
    struct interner interner; /* For the thing's own parts. */
    uint64_t serial;          /* Never reused: a key for caches, and no basis for any order. */
    uint64_t hash;
    const char *type;
    struct bytes key;
    size_t holds;
};

const char *intern_text(struct interner *interner, const char *text)
    __attribute__((returns_nonnull));
/* The thing of that type and key. If it is new it is zeroed, and *fresh asks the caller to fill
 * it. `type` is a static name, compared by address. */
void *intern_shared(struct interner *interner, const char *type, struct bytes key, size_t size,
                    bool *fresh) __attribute__((returns_nonnull));
/* The same if there is such a thing, else NULL. */
void *intern_existing(struct interner *interner, const char *type, struct bytes key, size_t size);
/* Leaves the interner empty and ready. */
void interner_release(struct interner *interner);
void pool_deinit(struct pool *pool);

#endif
