#include "tools/api/replicas.h"

#include <inttypes.h>

#include "conf/file.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "journal/source.h"
#include "tools/api/client.h"
#include "watchers/system/log.h"

#define REPLICA_TIMEOUT_MS (5 * SECOND_MS)
#define JOURNALS_PER_REPLICA 1000

struct replica_journal {
    struct journal_source source;
    struct replicas *replicas;
    const char *address;
    int64_t index;
    bool failed;
};

struct replicas {
    const struct replica_access *options;
    struct arena arena;
    struct blocking_client client;
    struct buffer certificate;
    struct buffer key;
    struct buffer authority;
    struct buffer url;
    struct ARRAY_OF(struct replica_journal *) journals;
    int64_t silent; /* Replicas that did not say what they have. */
};

/* True if the replica replied with the thing, or that it has none. The client has the reply. */
static bool get(struct replicas *replicas, const char *address, struct error *error)
{
    const struct http_route route = {.authority = buffer_bytes(&replicas->authority),
                                     .certificate = buffer_bytes(&replicas->certificate),
                                     .key = buffer_bytes(&replicas->key),
                                     .proxy = "",
                                     .connect_to = address};
    struct http_request request = {
        .url = buffer_text(&replicas->url), .route = &route, .timeout_ms = REPLICA_TIMEOUT_MS};

    return client_send(&replicas->client, &request, error) &&
           (replicas->client.status == 200 || replicas->client.status == 404 ||
            error_set(error, ERROR_REFUSED, "HTTP %d", replicas->client.status));
}

static void begin_url(struct replicas *replicas)
{
    buffer_clear(&replicas->url);
    buffer_printf(&replicas->url, "https://%s" REPLICA_PATH, replicas->options->server_name);
}

static void give_up(struct replica_journal *journal, const struct error *error)
{
    if (!journal->failed)
        log_warning("the journal of %s is out of reach: %s", journal->source.name, error->message);
    journal->failed = true;
}

static bool fetch(void *context, const char *request, struct buffer *reply)
{
    struct replica_journal *journal = context;
    struct replicas *replicas = journal->replicas;
    struct error error;

    begin_url(replicas);
    buffer_printf(&replicas->url, "/%" PRId64 "/%s", journal->index, request);
    if (!journal->failed && !get(replicas, journal->address, &error))
        give_up(journal, &error);
    if (journal->failed || replicas->client.status != 200)
        return false;
    buffer_clear(reply);
    buffer_append(reply, replicas->client.body.data, replicas->client.body.size);
    return true;
}

static void mount_journal(struct replicas *replicas, const char *address, int64_t index)
{
    struct replica_journal *journal = ARENA_NEW(&replicas->arena, struct replica_journal);
    const char *name =
        index ? arena_printf(&replicas->arena, "%s#%" PRId64, address, index + 1) : address;
    struct journal_reader *reader;
    struct error error;

    *journal =
        (struct replica_journal){{name, fetch, journal, NULL}, replicas, address, index, false};
    journal_mount(&journal->source);
    ARENA_PUSH(&replicas->arena, &replicas->journals, journal);
    if (journal_reader_open(name, &reader, &error))
        journal_reader_close(reader);
    else
        give_up(journal, &error);
}

static void mount_replica(struct replicas *replicas, const char *address)
{
    struct error error = {.message = "it is not \"tephra serve\""};
    int64_t count = 0;

    begin_url(replicas);
    if (!get(replicas, address, &error) ||
        !text_to_integer(buffer_text(&replicas->client.body), &count) || count < 1) {
        log_warning("replica %s is out of reach: %s", address, error.message);
        replicas->silent++;
        return;
    }
    for (int64_t index = 0; index < MINIMUM(count, JOURNALS_PER_REPLICA); index++)
        mount_journal(replicas, address, index);
}

bool replicas_open(const struct replica_access *options, struct replicas **replicas,
                   struct error *error)
{
    struct replicas *opened = NEW(struct replicas);

    opened->options = options;
    client_init(&opened->client);
    if (!file_read(options->certificate_file, FILE_SMALL_LIMIT_BYTES, &opened->certificate,
                   error) ||
        !file_read(options->key_file, FILE_SMALL_LIMIT_BYTES, &opened->key, error) ||
        !file_read(options->authority_file, FILE_SMALL_LIMIT_BYTES, &opened->authority, error)) {
        replicas_close(opened);
        error->kind = ERROR_IO;
        return false;
    }
    ARRAY_EACH (address, &options->addresses)
        mount_replica(opened, *address);
    *replicas = opened;
    return true;
}

void replicas_close(struct replicas *replicas)
{
    ARRAY_EACH (journal, &replicas->journals)
        journal_unmount(&(*journal)->source);
    client_deinit(&replicas->client);
    buffer_deinit(&replicas->certificate);
    buffer_deinit(&replicas->key);
    buffer_deinit(&replicas->authority);
    buffer_deinit(&replicas->url);
    arena_deinit(&replicas->arena);
    free(replicas);
}

struct text_list replicas_journals(const struct replicas *replicas, struct arena *arena)
{
    struct text_list names = {0};

    ARRAY_EACH (journal, &replicas->journals)
        if (!(*journal)->failed)
            ARENA_PUSH(arena, &names, arena_copy_text(arena, (*journal)->source.name));
    return names;
}

int64_t replicas_unreachable(const struct replicas *replicas)
{
    int64_t count = replicas->silent;

    ARRAY_EACH (journal, &replicas->journals)
        count += (*journal)->failed;
    return count;
}
