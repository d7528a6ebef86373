/* replicas.h - every replica's journals, read through its `serve`.
 *
 * Each replica has its own journal, and only the one that led knows what was decided. A worker
 * reads all of them over HTTPS, its own replica's too, so it does not matter which one is asked.
 * The replicas share a certificate, with which each proves itself as server and as client. */
#ifndef TEPHRA_TOOLS_API_REPLICAS_H
#define TEPHRA_TOOLS_API_REPLICAS_H

#include "core/base/array.h"
#include "core/base/error.h"

/* Answers with the number of journals. Below it, /INDEX/REQUEST is journal_fetch(). */
#define REPLICA_PATH "/replica/journals"

struct replicas;

struct replica_access {
    struct text_list addresses; /* HOST:PORT */
    const char *certificate_file;
    const char *key_file;
    const char *authority_file;
    const char *server_name; /* That the certificate is for. */
};

/* Mounts the journals that can be opened, and logs the others. Borrows the options. */
MUST_CHECK bool replicas_open(const struct replica_access *options, struct replicas **replicas,
                              struct error *error);
void replicas_close(struct replicas *replicas);

/* For --journal: the names of those that have not failed so far. */
struct text_list replicas_journals(const struct replicas *replicas, struct arena *arena);
/* How many have. A replica that does not answer at all counts as one. */
int64_t replicas_unreachable(const struct replicas *replicas);

#endif
