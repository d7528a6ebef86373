#include "journal/state.h"

#include <inttypes.h>
#include <string.h>

#include "journal/codec.h"

#define LOAD_ATTEMPTS 3

void state_put(struct journal_store *store, const struct journal_state *state)
{
    const struct journal_info *info = &state->info;
    struct buffer out = {0};

    codec_put_number(&out, info->format);
    codec_put_number(&out, store_transaction(store));
    codec_put_number(&out, info->mode);
    codec_put_bytes(&out, (struct bytes){info->cluster, strlen(info->cluster)});
    codec_put_mark(&out, &info->base);
    codec_put_mark(&out, &info->last);
    codec_put_number(&out, info->checkpoint);
    codec_put_number(&out, state->sealed);
    codec_put_number(&out, state->base_offset);
    codec_put_number(&out, state->end_offset);
    codec_put_number(&out, state->has_summary);
    store_put(store, (struct blob_name){.table = STORE_STATE}, buffer_bytes(&out));
    buffer_deinit(&out);
}

/* Reads what follows the format. */
static bool decode(struct decoder *in, uint64_t transaction, struct journal_state *state)
{
    struct journal_info *info = &state->info;
    uint64_t written_by = codec_take_number(in);
    uint64_t mode = codec_take_number(in);
    struct bytes cluster = codec_take_bytes(in);

    /* Old states linger in free pages with good hashes, and a damaged pointer could lead to one.
     * A file that mdb_copy has compacted is at commit 1, and has no free pages. */
    if ((written_by != transaction && transaction != 1) || mode > JOURNAL_MODE_SHADOW ||
        cluster.size >= sizeof(info->cluster))
        return false;
    info->mode = (enum journal_mode)mode;
    memcpy(info->cluster, cluster.data, cluster.size);
    info->base = codec_take_mark(in);
    info->last = codec_take_mark(in);
    info->checkpoint = codec_take_number(in);
    state->sealed = codec_take_number(in);
    state->base_offset = codec_take_number(in);
    state->end_offset = codec_take_number(in);
    state->has_summary = codec_take_number(in);
    info->used_bytes = state->end_offset - state->base_offset;
    return !in->failed && info->base.sequence <= state->sealed &&
           state->sealed <= info->last.sequence && info->last.sequence < INT64_MAX;
}

bool state_load(struct journal_store *store, struct journal_state *state, struct error *error)
{
    struct buffer blob = {0};
    uint64_t format = 0;
    bool loaded = false;

    /* A reader can catch LMDB's meta page half written. */
    for (int i = 0; i < LOAD_ATTEMPTS && !loaded && format <= JOURNAL_FORMAT; i++) {
        if (!store_get(store, &(struct blob_name){.table = STORE_STATE}, &blob))
            continue;

        struct decoder in = {.rest = buffer_bytes(&blob)};
        struct journal_state decoded = {.info.format = JOURNAL_FORMAT};

        format = codec_take_number(&in);
        loaded = format == JOURNAL_FORMAT && decode(&in, store_transaction(store), &decoded);
        if (loaded)
            *state = decoded;
    }
    buffer_deinit(&blob);
    if (format > JOURNAL_FORMAT)
        return error_set(error, ERROR_REFUSED,
                         "it has format %" PRIu64 ", and this release knows only format %d: "
                         "use a newer tephra",
                         format, JOURNAL_FORMAT);
    return loaded || error_set(error, ERROR_CORRUPT, "its table of contents is damaged");
}
