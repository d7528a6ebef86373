/* open.c - opens the journals of a history, and joins those that share a hash chain. */
#include <dirent.h>

#include "core/base/text.h"
#include "replay/history/internal.h"

#define ATTEMPTS 5
/* The cluster of `simulate`, whose clock is not the wall's. */
#define EMBEDDED_CLUSTER "embedded"

static struct text_list journals_within(struct arena *arena, const char *directory)
{
    struct text_list found = {0};
    DIR *folder = opendir(directory);

    if (!folder)
        return found;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *path = arena_printf(arena, "%s/%s", directory, entry->d_name);

        if (entry->d_name[0] != '.' && journal_exists(path))
            ARENA_PUSH(arena, &found, path);
    }
    closedir(folder);
    ARRAY_SORT(&found, text_list_order);
    return found;
}

struct text_list history_directories(struct arena *arena, const struct text_list *given)
{
    struct text_list all = {0};

    ARRAY_EACH (directory, given) {
        struct text_list found = {0};

        if (!journal_exists(*directory))
            found = journals_within(arena, *directory);
        if (!found.count)
            ARENA_PUSH(arena, &all, *directory);
        ARRAY_EACH (path, &found)
            ARENA_PUSH(arena, &all, *path);
    }
    return all;
}

/* Chains. */

/* The oldest first, then the longest. The rest only makes the order total. */
static int reader_order(const void *left, const void *right)
{
    const struct journal_info *one = journal_reader_info(*(struct journal_reader *const *)left);
    const struct journal_info *other = journal_reader_info(*(struct journal_reader *const *)right);
    int order = COMPARE(one->base.sequence, other->base.sequence);

    order = order ? order : COMPARE(other->last.sequence, one->last.sequence);
    return order ? order : memcmp(&one->last.head, &other->last.head, sizeof(one->last.head));
}

static bool copy_payload(void *context, const struct history_entry *entry, struct error *error)
{
    (void)error;
    buffer_append(context, entry->payload.data, entry->payload.size);
    return true;
}

/* Where the two overlap, their last common records are compared: they hold the time and, before
 * long, a digest of the state. */
static bool continues(const struct chain *chain, struct journal_reader *reader, bool *same,
                      struct error *error)
{
    enum {
        COMPARED_RECORDS = 64
    };
    const struct journal_info *info = journal_reader_info(reader);
    const struct journal_mark *end = &journal_reader_info(chain->newest->reader)->last;
    const uint64_t last = MINIMUM(end->sequence, info->last.sequence);

    *same = journal_hash_equal(&end->head, &info->base.head) ||
            journal_hash_equal(&end->head, &info->last.head);
    if (*same || last <= info->base.sequence || end->sequence == info->last.sequence)
        return true;

    const struct journal_range range = {
        .first = last + 1 - MINIMUM(last - info->base.sequence, COMPARED_RECORDS), .last = last};
    struct buffer ours = {0};
    struct buffer theirs = {0};
    const bool ok = chain_each(chain, &range, copy_payload, &ours, error) &&
                    records_each(reader, &range, copy_payload, &theirs, error);

    *same = bytes_equal(buffer_bytes(&ours), buffer_bytes(&theirs));
    buffer_deinit(&ours);
    buffer_deinit(&theirs);
    return ok;
}

static bool join(struct history *history, struct journal_reader *reader, bool live,
                 struct error *error)
{
    const struct journal_info *info = journal_reader_info(reader);
    struct journal_part *part = ARENA_NEW(&history->arena, struct journal_part);

    *part = (struct journal_part){reader, .first = info->base.sequence + 1};
    ARRAY_EACH (entry, &history->chains) {
        struct chain *chain = *entry;
        bool same;

        if (!continues(chain, reader, &same, error))
            return false;
        if (!same)
            continue;
        chain->live |= live;
        part->first = part_last(chain->newest) + 1;
        if (part->first <= info->last.sequence) {
            chain->newest->next = part;
            chain->newest = part;
        }
        return true;
    }

    struct chain *chain = ARENA_NEW(&history->arena, struct chain);

    *chain = (struct chain){part, part, .live = live};
    ARENA_PUSH(&history->arena, &history->chains, chain);
    return true;
}

static bool check_clusters(const struct history *history, struct error *error)
{
    const struct journal_reader *named = NULL;

    ARRAY_EACH (reader, &history->owned) {
        const char *cluster = journal_reader_info(*reader)->cluster;

        if (*cluster && named && !text_equal(cluster, journal_reader_info(named)->cluster))
            return error_set(error, ERROR_INPUT, "%s and %s are journals of different clusters",
                             journal_reader_directory(named), journal_reader_directory(*reader));
        named = *cluster ? *reader : named;
    }
    return true;
}

static bool is_live(const struct journal_reader *reader)
{
    return !text_equal(journal_reader_info(reader)->cluster, EMBEDDED_CLUSTER) &&
           journal_has_writer(journal_reader_directory(reader));
}

static bool join_all(struct history *history, struct error *error)
{
    ARRAY_SORT(&history->owned, reader_order);
    ARRAY_EACH (reader, &history->owned) {
        const struct journal_info *info = journal_reader_info(*reader);

        if (info->last.sequence > info->base.sequence &&
            !join(history, *reader, is_live(*reader), error))
            return false;
    }
    return history->chains.count || join(history, history->owned.items[0], false, error);
}

/* The whole. */

static bool build(struct history *history, int64_t now_ms, struct error *error)
{
    history->info.shadow = true;
    ARRAY_EACH (chain, &history->chains)
        history->info.shadow &=
            journal_reader_info((*chain)->newest->reader)->mode == JOURNAL_MODE_SHADOW;
    ARRAY_EACH (chain, &history->chains)
        if (!chain_read_terms(history, *chain, now_ms, error))
            return false;
    return history_arrange(history, error);
}

static bool open_readers(struct history *history, const struct text_list *given,
                         struct error *error)
{
    struct arena *arena = &history->arena;
    const struct text_list directories = history_directories(arena, given);

    history->info.name = "";
    ARRAY_EACH (name, given)
        history->info.name = arena_printf(arena, "%s%s%s", history->info.name,
                                          name == given->items ? "" : ", ", *name);
    ARRAY_EACH (directory, &directories) {
        struct journal_reader *reader;

        if (!journal_reader_open(*directory, &reader, error))
            return false;
        ARENA_PUSH(arena, &history->owned, reader);
    }
    return true;
}

static bool keep_if(bool ok, struct history **history)
{
    if (!ok) {
        history_close(*history);
        *history = NULL;
    }
    return ok;
}

bool history_open(const struct text_list *directories, int64_t now_ms, struct history **history,
                  struct error *error)
{
    ASSERT(directories->count);
    *history = NEW(struct history);
    return keep_if(open_readers(*history, directories, error) && check_clusters(*history, error) &&
                       join_all(*history, error) && build(*history, now_ms, error),
                   history);
}

bool history_open_reader(struct journal_reader *reader, struct history **history,
                         struct error *error)
{
    *history = NEW(struct history);
    (*history)->info.name = journal_reader_directory(reader);
    return keep_if(join(*history, reader, false, error) && build(*history, 0, error), history);
}

void history_close(struct history *history)
{
    if (!history)
        return;
    ARRAY_EACH (reader, &history->owned)
        journal_reader_close(*reader);
    arena_deinit(&history->arena);
    free(history);
}

bool history_run(const struct text_list *directories, int64_t now_ms, history_work *work,
                 void *context, struct error *error)
{
    for (int attempt = 1;; attempt++) {
        struct history *history;
        const bool done =
            history_open(directories, now_ms, &history, error) && work(history, context, error);

        history_close(history);
        if (done || error->kind != ERROR_PRUNED || attempt == ATTEMPTS)
            return done;
    }
}

const struct history_info *history_info(const struct history *history)
{
    return &history->info;
}

const struct journal_info *history_newest_journal(const struct history *history)
{
    return journal_reader_info(history->stretches.items[history->stretches.count - 1].part->reader);
}
