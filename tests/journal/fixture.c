#include "tests/journal/fixture.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int64_t time_of(uint64_t sequence)
{
    return START_MS + 100 * (int64_t)sequence;
}

uint64_t tag_of(uint64_t sequence)
{
    return journal_tag("job", sequence / RECORDS_PER_SUBJECT);
}

static struct journal_note note_of(uint64_t sequence)
{
    struct journal_note note = {.time_ms = time_of(sequence), .record_class = CLASS_EVENT};

    if (sequence % CYCLE_EVERY == 0) {
        note.record_class = CLASS_CYCLE;
        note.cycle = (int64_t)sequence / CYCLE_EVERY;
    } else if (sequence % CHECKPOINT_EVERY == 1 && sequence > 1) {
        note.record_class = CLASS_CHECKPOINT;
        note.checkpoint = true;
    }
    return note;
}

struct payload {
    char text[400];
};

/* Mostly alike, as events are, with 8 bytes that do not compress. */
static struct bytes payload_of(uint64_t sequence, struct payload *payload)
{
    int size = snprintf(payload->text, sizeof(payload->text), "pod-%" PRIu64 " %016" PRIx64 " %*s",
                        sequence, journal_tag("uid", sequence), 280 + (int)(sequence % 40), "spec");

    return (struct bytes){payload->text, (size_t)size};
}

static struct journal_writer *open_with(const struct journal_options *options)
{
    struct journal_writer *writer;
    struct error error;

    CHECK_OK(journal_writer_open(options, &writer, &error), error);
    return writer;
}

struct journal_writer *open_writer(const char *directory)
{
    return open_with(&(struct journal_options){.directory = directory});
}

struct journal_writer *open_unsynced(const char *directory)
{
    return open_with(&(struct journal_options){.directory = directory, .unsynced = true});
}

struct journal_reader *open_reader(const char *directory)
{
    struct journal_reader *reader;
    struct error error;

    CHECK_OK(journal_reader_open(directory, &reader, &error), error);
    return reader;
}

/* Loops use ASSERT, since each of Check's own assertions writes to a file. */
void append_records(struct journal_writer *writer, uint64_t first, uint64_t last)
{
    for (uint64_t sequence = first; sequence <= last; sequence++) {
        struct journal_note note = note_of(sequence);
        struct payload payload;

        ASSERT(journal_append(writer, payload_of(sequence, &payload), &note) == sequence);
        journal_add_tag(writer, tag_of(sequence));
    }
}

void write_until(struct journal_writer *writer, uint64_t last, uint64_t per_commit)
{
    const struct journal_mark *end = &journal_writer_info(writer)->last;
    struct error error;

    while (end->sequence < last) {
        append_records(writer, end->sequence + 1, MINIMUM(last, end->sequence + per_commit));
        if (!journal_commit(writer, &error))
            ck_abort_msg("%s", error.message);
    }
}

struct path given_journal(uint64_t records, uint64_t per_commit)
{
    struct path path = scratch("journal");
    struct journal_writer *writer = open_unsynced(path.text);

    write_until(writer, records, per_commit);
    journal_writer_close(writer);
    return path;
}

bool entry_is_right(const struct journal_entry *entry)
{
    struct journal_note note = note_of(entry->sequence);
    struct payload payload;

    return bytes_equal(entry->payload, payload_of(entry->sequence, &payload)) &&
           entry->note.time_ms == note.time_ms && entry->note.cycle == note.cycle &&
           entry->note.record_class == note.record_class &&
           entry->note.checkpoint == note.checkpoint;
}

bool read_range(struct journal_reader *reader, const struct journal_range *range, uint64_t *count,
                struct error *error)
{
    struct journal_cursor *cursor = journal_cursor_create(reader, range);
    const struct journal_entry *entry;
    uint64_t previous = 0;
    bool read;

    for (*count = 0; (read = journal_next(cursor, &entry, error)) && entry; ++*count) {
        ASSERT(entry->sequence > previous && entry_is_right(entry));
        previous = entry->sequence;
    }
    journal_cursor_destroy(cursor);
    return read;
}

void then_journal_holds(const char *directory, uint64_t first, uint64_t last)
{
    struct journal_reader *reader = open_reader(directory);
    struct journal_verified verified;
    struct error error;
    uint64_t count;

    ck_assert_uint_eq(journal_reader_info(reader)->base.sequence + 1, first);
    ck_assert_uint_eq(journal_reader_info(reader)->last.sequence, last);
    CHECK_OK(read_range(reader, &(struct journal_range){0}, &count, &error), error);
    ck_assert_uint_eq(count, last + 1 - first);
    CHECK_OK(journal_verify(reader, NULL, &verified, &error), error);
    ck_assert_uint_eq(verified.records, count);
    journal_reader_close(reader);
}

void then_error_is(const struct error *error, enum error_kind kind, const char *words)
{
    ck_assert_msg(error->kind == kind && strstr(error->message, words),
                  "expected kind %d with \"%s\", got kind %d: %s", kind, words, error->kind,
                  error->message);
}

struct buffer file_read(const char *directory, const char *name)
{
    FILE *file = fopen(folder_path(directory, name).text, "rb");
    struct buffer bytes = {0};

    ASSERT(file);
    for (size_t size; (size = fread(buffer_reserve(&bytes, 65536), 1, 65536, file));)
        bytes.size += size;
    fclose(file);
    return bytes;
}

void file_write(const char *directory, const char *name, struct bytes bytes)
{
    FILE *file = fopen(folder_path(directory, name).text, "wb");

    ASSERT(file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size && !fclose(file));
}
