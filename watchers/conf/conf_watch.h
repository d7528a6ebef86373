/* conf_watch.h - reads the scheduler's conf again when its files change, and on SIGHUP.
 *
 * It follows a ConfigMap's symlink swap, an editor's rename and a write in place. What the kernel
 * does not report, such as a change on a network file system, is found within ten seconds. */
#ifndef TEPHRA_WATCHERS_CONF_CONF_WATCH_H
#define TEPHRA_WATCHERS_CONF_CONF_WATCH_H

#include <uv.h>

#include "conf/scheduler_conf.h"

struct conf_watch;

/* Gets each conf, valid or not, that differs from the one before. Borrowed for the call. */
typedef void conf_listener(void *context, const struct scheduler_conf *conf);

/* `first` is what scheduler_conf_read() gave for `path` and `policies`; it and the path are
 * borrowed. With a NULL path, or one that cannot be read twice, SIGHUP is only acknowledged. */
struct conf_watch *conf_watch_open(uv_loop_t *loop, const char *path, bool policies,
                                   const struct scheduler_conf *first, conf_listener *listener,
                                   void *context);
/* The memory is released when the loop next runs. */
void conf_watch_close(struct conf_watch *watch);

/* Warns of each setting that is ignored. */
void conf_log_ignored(const struct scheduler_conf *conf);

#endif
