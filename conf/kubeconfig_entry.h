/* kubeconfig_entry.h - the named clusters, users and contexts of kubeconfig files. Private.
 *
 * Reading a field never stops its caller: the first fault is kept, and the field reads as unset. */
#ifndef TEPHRA_CONF_KUBECONFIG_ENTRY_H
#define TEPHRA_CONF_KUBECONFIG_ENTRY_H

#include "conf/kubeconfig.h"

enum entry_kind {
    ENTRY_CLUSTER,
    ENTRY_USER,
    ENTRY_CONTEXT,
    ENTRY_KIND_COUNT,
};

struct kubeconfig_entry {
    struct kubeconfig_files *files;
    const char *file;
    const char *title; /* user "ada"; empty for a whole file. */
    const char *name;
    const struct doc *fields; /* May be NULL. */
    uint32_t line;
};

struct kubeconfig_entry_list ARRAY_OF(struct kubeconfig_entry);

struct kubeconfig_files {
    struct arena *arena;
    struct error *error;
    bool failed;
    struct kubeconfig_entry top; /* The first file to set current-context, else the first. */
    struct kubeconfig_entry_list entries[ENTRY_KIND_COUNT]; /* Those of earlier files first. */
};

/* Merges one more file. One that is `optional` need not exist. */
void kubeconfig_files_add(struct kubeconfig_files *files, const char *path, bool optional);
/* The entry that `referrer` names under `key`. It has no fields if the name is empty or unknown;
 * an unknown one is a fault. */
struct kubeconfig_entry entry_find(const struct kubeconfig_entry *referrer, const char *key,
                                   enum entry_kind kind, const char *name);

/* Keeps the fault, at the line of the field `key` if there is one. */
void entry_fail(const struct kubeconfig_entry *entry, const char *key, const char *format, ...)
    PRINTF_LIKE(3);
/* The same entry, seen at one of the maps within it. */
struct kubeconfig_entry entry_within(const struct kubeconfig_entry *entry, const struct doc *map);
const struct doc *entry_field(const struct kubeconfig_entry *entry, const char *key,
                              enum doc_type type);
const char *entry_text(const struct kubeconfig_entry *entry, const char *key);
/* Trimmed text without control characters, which is safe in a header or a URL. */
const char *entry_line(const struct kubeconfig_entry *entry, const char *key);
/* Absolute, starting from the entry's file. */
const char *entry_path(const struct kubeconfig_entry *entry, const char *key);
struct text_list entry_texts(const struct kubeconfig_entry *entry, const char *key);
/* From the fields KEY and KEY-data. */
struct pem_source entry_pem(const struct kubeconfig_entry *entry, const char *key);

/* `text` trimmed, or NULL if a control character remains. */
const char *header_value(struct arena *arena, struct bytes text);

/* Fills in the credentials, once the server and its authority are set. */
void kubeconfig_read_user(struct kubeconfig *config, const struct kubeconfig_entry *user,
                          const struct kubeconfig_entry *cluster);
void kubeconfig_read_exec(struct kubeconfig *config, const struct kubeconfig_entry *exec,
                          const struct kubeconfig_entry *cluster);

#endif
