/* disk.h - a disk with a volatile cache under one folder, whose power can be cut at any sync.
 *
 * The test program defines fsync(), fdatasync() and pwrite() itself, so LMDB's calls come here too.
 * The real files play the cache. What has been synced, or written through O_DSYNC, is also copied
 * to the model of the platter, and nothing else is sure to be there. */
#ifndef TEPHRA_TESTS_JOURNAL_DISK_H
#define TEPHRA_TESTS_JOURNAL_DISK_H

#include <stdint.h>

/* `before_sync` is called ahead of each sync and each synchronous write. */
void disk_attach(const char *directory, uint64_t seed, void (*before_sync)(void));
void disk_detach(void);

/* Makes a new folder of what a loss of power might leave now. Each name and each file's size is the
 * synced one or the present one. Each sector that has changed is old, new, or torn at any byte.
 * Only the sectors of LMDB's two headers and of the witness are never torn. */
void disk_cut_power(const char *into);

/* Below `bound`, from the disk's seed. */
uint64_t disk_random(uint64_t bound);

#endif
