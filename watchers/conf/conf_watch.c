#include "watchers/conf/conf_watch.h"

#include <sys/stat.h>

#include "conf/file.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "watchers/system/alarm.h"
#include "watchers/system/background.h"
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
    bool hung_up;       /* SIGHUP has asked for a look, and awaits a line in the log. */
    struct background *reading;
    int64_t reading_since_ms;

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
    alarm_set(watch->check, MINIMUM(watch->hung_up ? 0 : QUIET_MS,
                                    watch->stirred_ms + LONGEST_DELAY_MS - now_ms));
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

/* Reading, off the loop: a volume can hang. A swap between the reading of two files would give a
 * mixture, so they are read twice. A file that cannot be read is a rejection like any other. */

struct conf_reading {
    char *path;
    bool policies;
    struct scheduler_conf conf;
    bool readable;
    bool settled; /* Both readings agree. */
};

static bool reads_as(const struct conf_reading *reading, const struct scheduler_conf *other)
{
    return scheduler_conf_same(&reading->conf, &other->record) &&
           (!reading->readable || doc_equal(&reading->conf.unredacted, &other->unredacted));
}

static void read_twice(void *job)
{
    struct conf_reading *reading = job;
    struct scheduler_conf first;
    struct error error;

    reading->readable = scheduler_conf_read(&first, reading->path, reading->policies, &error);
    reading->readable &=
        scheduler_conf_read(&reading->conf, reading->path, reading->policies, &error);
    reading->settled = reads_as(reading, &first);
    scheduler_conf_deinit(&first);
}

static void release_reading(void *job)
{
    struct conf_reading *reading = job;

    scheduler_conf_deinit(&reading->conf);
    free(reading->path);
    free(reading);
}

/* Takes the conf, and leaves an empty one. */
static void adopt(struct conf_watch *watch, struct scheduler_conf *conf)
{
    if (watch->last == &watch->own)
        scheduler_conf_deinit(&watch->own);
    watch->own = *conf;
    watch->last = &watch->own;
    *conf = (struct scheduler_conf){0};
    if (scheduler_conf_accepted(watch->last))
        conf_log_ignored(watch->last);
    watch->listener(watch->context, watch->last);
}

static void take_reading(void *context, void *job)
{
    struct conf_watch *watch = context;
    struct conf_reading *reading = job;
    bool asked = watch->hung_up;

    watch->reading = NULL;
    rewatch(watch);
    /* A SIGHUP that came during this reading is answered by the next. */
    watch->hung_up = asked && watch->stirred_ms;
    if (!reading->settled || watch->stirred_ms)
        stir(watch);
    if (!reading->settled)
        return;
    if (!reads_as(reading, watch->last))
        adopt(watch, &reading->conf);
    else if (asked && !watch->hung_up)
        log_info("SIGHUP: the conf has not changed");
}

static void on_check(void *context)
{
    static const struct background_methods methods = {read_twice, take_reading, release_reading};
    struct conf_watch *watch = context;

    alarm_set(watch->check, POLL_MS);
    if (watch->reading) {
        if (clock_steady_ms() - watch->reading_since_ms >= POLL_MS)
            log_warning("reading %s hangs, so the conf in force stays", watch->path);
        return;
    }

    struct conf_reading *reading = NEW(struct conf_reading);
    reading->path = memory_copy_text(watch->path);
    reading->policies = watch->policies;
    watch->stirred_ms = 0;
    watch->reading_since_ms = clock_steady_ms();
    watch->reading = background_start(watch->hangup.loop, &methods, reading, watch);
}

static void on_hangup(uv_signal_t *handle, int number)
{
    struct conf_watch *watch = handle->data;

    (void)number;
    if (!watch->path) {
        log_info("SIGHUP: there is no conf file to read again");
        return;
    }
    watch->hung_up = true;
    stir(watch);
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
        rewatch(watch);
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
    if (watch->reading)
        background_abandon(watch->reading);
    alarm_destroy(watch->check);
    uv_close((uv_handle_t *)&watch->hangup, on_closed);
    uv_close((uv_handle_t *)&watch->folder_events, on_closed);
    uv_close((uv_handle_t *)&watch->file_events, on_closed);
}
