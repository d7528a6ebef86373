/* mirror.h - every kind's feed, turned into the inbox's events and the object cache's forms.
 *
 * A small list probes the server at intervals. No answer means a frozen server; an answer older
 * than what the watches have shown means one restored from a backup. */
#ifndef TEPHRA_WATCHERS_KUBE_MIRROR_H
#define TEPHRA_WATCHERS_KUBE_MIRROR_H

#include "watchers/kube/api.h"
#include "watchers/kube/inbox.h"
#include "watchers/kube/object_cache.h"

struct mirror;

/* All that it points to must outlast the mirror. */
struct mirror_options {
    struct api *api;
    struct inbox *inbox;
    struct object_cache *object_cache;
    const struct settings *settings;
    struct http_client *client; /* Its connection is reset when the server freezes. */
    const char *cluster;        /* The UID of kube-system: another one is a reason to stop. */
    bool full_objects;          /* Events carry the whole object too. */
    int64_t patience_ms;        /* Between probes, and for a probe's answer. See feed.h too. */
    /* Both are called once the inbox and the object cache have the news. */
    void (*on_object)(void *context, const char *uid);
    void (*on_listed)(void *context, enum kind kind);
    cluster_sink *on_posted; /* Sees each event that the inbox has been given. */
    void *context;
};

/* It asks for nothing until mirror_sync(). */
struct mirror *mirror_open(const struct mirror_options *options);
void mirror_close(struct mirror *mirror);

/* Lists every kind anew, and then posts CLUSTER_SYNCED. */
void mirror_sync(struct mirror *mirror);
/* Between these two CLUSTER_SYNCED is withheld, for a core that is not yet taking events. A kind
 * whose watch has been closed meanwhile for lack of room is listed again first. */
void mirror_hold(struct mirror *mirror);
void mirror_release(struct mirror *mirror);
/* Lists one kind anew. */
void mirror_list(struct mirror *mirror, enum kind kind);
/* The same, unless its feed already knows that it is behind. */
void mirror_doubt(struct mirror *mirror, enum kind kind);
/* Follows the device ConfigMap that the conf names. True if ConfigMaps must be listed anew. */
bool mirror_follow_conf(struct mirror *mirror, const struct config_record *conf);
/* The inbox has room again. */
void mirror_resume(struct mirror *mirror);

/* Whether a list that was asked for has yet to end. */
bool mirror_is_listing(const struct mirror *mirror);
/* Whether every kind is listed, and the required ones are followed. If not, appends why. */
bool mirror_is_current(const struct mirror *mirror, struct buffer *reason);

#endif
