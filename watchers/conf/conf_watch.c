#include "watchers/conf/conf_watch.h"

#include <sys/stat.h>

#include "conf/file.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "watchers/system/alarm.h"
#include "watchers/system/log.h"

/* An editor saves in several steps, and the file may be absent or empty between them. */
#define QUIET_MS 100
#define LONGEST_DELAY_MS SECOND_MS
#define POLL_MS (10 * SECOND_MS)

struct conf_watch {
    uv_signal_t hangup;
    uv_fs_event_t folder_events;
    uv_fs_event_t file_events; /* Of the file itself: behind a link, or mounted on its own. */
    int open_handles;
    struct alarm *check;
    int64_t stirred_ms; /* When the first change not yet looked at was reported; 0: none. */

    struct arena arena;
    const char *path;
    const char *folder;
    const char *name; /* Of the global conf, in that folder. */
    bool policies;
    const struct scheduler_conf *last;
    struct scheduler_conf own; /* `last`, once that is no longer the first. */
    conf_listener *listener;
    void *context;
};

void conf_log_ignored(const struct scheduler_conf *conf)
{
    ARRAY_EACH (finding, &conf->findings)
        if (finding->severity == SEVERITY_IGNORED)
            log_warning("%s", finding->text);
}

static void stir(struct conf_watch *watch)
{
    int64_t now_ms = clock_steady_ms();

    if (!watch->stirred_ms)
        watch->stirred_ms = now_ms;
    alarm_set(watch->check, MINIMUM(QUIET_MS, watch->stirred_ms + LONGEST_DELAY_MS - now_ms));
}

static void on_file_event(uv_fs_event_t *handle, const char *name, int events, int status)
{
    struct conf_watch *watch = handle->data;

    (void)events;
    (void)status;
    /* The kubelet's own entries begin with two dots. */
    if (handle == &watch->file_events || !name || text_equal(name, watch->name) ||
        text_starts_with(name, "..") || (watch->policies && *name != '.'))
        stir(watch);
}

/* The kernel watches inodes, and a swap leaves other ones at these paths. */
static void rewatch(struct conf_watch *watch)
{
    struct arena arena = {0};

    uv_fs_event_stop(&watch->folder_events);
    uv_fs_event_stop(&watch->file_events);
    uv_fs_event_start(&watch->folder_events, on_file_event, watch->folder, 0);
    uv_fs_event_start(&watch->file_events, on_file_event,
                      file_join(&arena, watch->folder, watch->name), 0);
    arena_deinit(&arena);
}

/* Leaves the result in `conf`, where a file that cannot be read is a rejection like any other. */
static bool reads_as(const struct conf_watch *watch, const struct scheduler_conf *other,
                     struct scheduler_conf *conf)
{
    struct error error;
    bool read = scheduler_conf_read(conf, watch->path, watch->policies, &error);

    return scheduler_conf_same(conf, &other->record) &&
           (!read || doc_equal(&conf->unredacted, &other->unredacted));
}

static void adopt(struct conf_watch *watch, const struct scheduler_conf *conf)
{
    if (watch->last == &watch->own)
        scheduler_conf_deinit(&watch->own);
    watch->own = *conf;
    watch->last = &watch->own;
    if (scheduler_conf_accepted(conf))
        conf_log_ignored(conf);
    watch->listener(watch->context, conf);
}

/* Returns whether the files differ from the last conf. A swap between the reading of two of them
 * would give a mixture, so a change counts only when it has been read twice. */
static bool look(struct conf_watch *watch)
{
    struct scheduler_conf conf;
    struct scheduler_conf again;

    watch->stirred_ms = 0;
    alarm_set(watch->check, POLL_MS);
    rewatch(watch);
    if (reads_as(watch, watch->last, &conf)) {
        scheduler_conf_deinit(&conf);
        return false;
    }
    if (reads_as(watch, &conf, &again)) {
        adopt(watch, &again);
    } else {
        stir(watch);
        scheduler_conf_deinit(&again);
    }
    scheduler_conf_deinit(&conf);
    return true;
}

static void on_check(void *context)
{
    look(context);
}

static void on_hangup(uv_signal_t *handle, int number)
{
    struct conf_watch *watch = handle->data;

    (void)number;
    if (!watch->path)
        log_info("SIGHUP: there is no conf file to read again");
    else if (!look(watch))
        log_info("SIGHUP: the conf has not changed");
}

static bool can_be_read_again(const char *path)
{
    struct stat status;

    return path && !text_equal(path, "-") &&
           (stat(path, &status) || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static void set_path(struct conf_watch *watch, const char *path, bool policies)
{
    bool folder = file_is_folder(path);
    const char *slash = strrchr(path, '/');

    watch->path = path;
    watch->policies = policies || folder;
    watch->folder = folder ? path : file_folder(&watch->arena, path);
    watch->name = folder ? SCHEDULER_CONF_NAME : slash ? slash + 1 : path;
}

struct conf_watch *conf_watch_open(uv_loop_t *loop, const char *path, bool policies,
                                   const struct scheduler_conf *first, conf_listener *listener,
                                   void *context)
{
    struct conf_watch *watch = NEW(struct conf_watch);

    watch->last = first;
    watch->listener = listener;
    watch->context = context;
    watch->check = alarm_create(loop, on_check, watch);
    uv_signal_init(loop, &watch->hangup);
    uv_fs_event_init(loop, &watch->folder_events);
    uv_fs_event_init(loop, &watch->file_events);
    watch->hangup.data = watch->folder_events.data = watch->file_events.data = watch;
    watch->open_handles = 3;
    uv_signal_start(&watch->hangup, on_hangup, SIGHUP);
    if (can_be_read_again(path)) {
        set_path(watch, path, policies);
        stir(watch); /* It may have changed since the caller read it. */
    }
    return watch;
}

static void on_closed(uv_handle_t *handle)
{
    struct conf_watch *watch = handle->data;

    if (--watch->open_handles)
        return;
    if (watch->last == &watch->own)
        scheduler_conf_deinit(&watch->own);
    arena_deinit(&watch->arena);
    free(watch);
}

void conf_watch_close(struct conf_watch *watch)
{
    alarm_destroy(watch->check);
    uv_close((uv_handle_t *)&watch->hangup, on_closed);
    uv_close((uv_handle_t *)&watch->folder_events, on_closed);
    uv_close((uv_handle_t *)&watch->file_events, on_closed);
}
