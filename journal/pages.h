/* pages.h - checks LMDB's own structures, which no hash of ours covers and which LMDB trusts.
 *
 * This is the only code that knows the layout of an LMDB file (data version 1, 64 bits). It reads
 * with pread(), so no damage can fault. */
#ifndef TEPHRA_JOURNAL_PAGES_H
#define TEPHRA_JOURNAL_PAGES_H

#include "journal/journal.h"

/* What the newer of the two meta pages says. */
struct pages_root {
    uint64_t transaction;
    uint64_t page_bytes;
    uint64_t page_count;
    uint64_t free_tree;
    uint64_t main_tree;
    struct journal_hash hash;
};

/* Safe beside a writer. */
MUST_CHECK bool pages_read_root(int descriptor, struct pages_root *root, struct error *error);

enum pages_extent {
    PAGES_EDGES, /* What a commit touches: the free list, and both ends of the main tree. */
    PAGES_ALL,
};

/* Checks that pages are well formed, keys are in order, and no page has two uses, as when the free
 * list names a page that holds records. The file must be as long as the root says. A failure means
 * nothing if a writer has committed meanwhile. */
MUST_CHECK bool pages_check(int descriptor, const struct pages_root *root, enum pages_extent extent,
                            struct error *error);

#endif
