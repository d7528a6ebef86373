#include "tools/cli/history/output.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "conf/json.h"
#include "conf/scheduler_conf.h"
#include "core/base/timestamp.h"
#include "journal/upkeep.h"
#include "watchers/system/log.h"

void output_flush(struct buffer *buffer)
{
    if (buffer->size)
        fwrite(buffer->data, 1, buffer->size, stdout);
    buffer_clear(buffer);
}

void output_json(const struct doc *doc)
{
    struct buffer text = {0};

    json_write_indented(&text, doc);
    buffer_append_text(&text, "\n");
    output_flush(&text);
    buffer_deinit(&text);
}

static bool write_and_close(FILE *file, struct bytes contents, bool durable)
{
    if (!file)
        return false;

    const bool ok = fwrite(contents.data, 1, contents.size, file) == contents.size &&
                    !fflush(file) && (!durable || !fsync(fileno(file)));

    return !fclose(file) && ok;
}

static bool replace(const char *path, struct bytes contents)
{
    struct buffer temporary = {0};

    buffer_printf(&temporary, "%s.XXXXXX", path);
    buffer_text(&temporary);

    const int descriptor = mkstemp(temporary.data);
    const bool ok = descriptor >= 0 && write_and_close(fdopen(descriptor, "w"), contents, true) &&
                    !rename(temporary.data, path);
    const int cause = errno;

    if (!ok && descriptor >= 0)
        unlink(temporary.data);
    buffer_deinit(&temporary);
    errno = cause;
    return ok;
}

bool output_check_path(const char *path, struct error *error)
{
    return !journal_owns_file(path) ||
           error_set(error, ERROR_IO, "%s is part of a journal, which is never overwritten", path);
}

bool output_check_folder(const char *path, struct error *error)
{
    return strcmp(path, "-") != 0 || error_set(error, ERROR_USAGE,
                                               "a journal is a folder, and cannot go to standard "
                                               "output; write it to one, and tar that");
}

bool output_file(const char *path, struct bytes contents, struct error *error)
{
    struct stat status;
    /* A device, a pipe or a link is written through: a rename would remove it. */
    const bool through = !lstat(path, &status) && !S_ISREG(status.st_mode);

    if (!output_check_path(path, error))
        return false;
    if (through ? write_and_close(fopen(path, "w"), contents, false) : replace(path, contents))
        return true;
    return error_set(error, ERROR_IO, "%s: %s", path, strerror(errno));
}

static void move_bar(void *bar, int64_t done, int64_t total)
{
    progress_update(bar, done, total);
}

struct history_progress output_progress(struct progress_bar *bar, const char *label)
{
    progress_begin(bar, label);
    return (struct history_progress){move_bar, bar};
}

void output_warn_of_gaps(const struct doc *answer)
{
    if (doc_get(answer, "shortened"))
        log_warning("the range has too many records, so it begins only at %s; ask for the time "
                    "before with --until",
                    doc_text(doc_get(answer, "since")));
    DOC_EACH_ITEM (gap, doc_get(answer, "gaps"))
        log_warning("history is missing: %s", doc_text(doc_get(gap, "message")));
}

bool read_other_conf(const char *path, struct scheduler_conf *conf, struct error *error)
{
    if (!scheduler_conf_read(conf, path, false, error))
        return false;
    if (!scheduler_conf_accepted(conf))
        return error_set(error, ERROR_INPUT, "%s", conf->record.rejection);
    ARRAY_EACH (finding, &conf->findings)
        if (finding->severity == SEVERITY_IGNORED)
            log_warning("%s", finding->text);
    return true;
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

bool check_time_range(int64_t since_ms, int64_t until_ms, struct error *error)
{
    return !until_ms || since_ms < until_ms ||
           error_set(error, ERROR_USAGE, "--since (%s) must be before --until (%s)",
                     time_format(since_ms).text, time_format(until_ms).text);
}
