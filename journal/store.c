#include "journal/store.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "journal/codec.h"
#include "journal/folder.h"
#include "journal/guard.h"

#define NAME_BYTES 10
#define KEY_BYTES (NAME_BYTES + 4)
#define PIECE_BYTES 4080      /* Fills an overflow page. */
#define SMALL_PIECE_BYTES 990 /* Four share a leaf. */
#define NODE_BYTES 24         /* A key, with LMDB's bookkeeping. */
#define PIECES_PER_READ 16
#define MAP_SPARE_BYTES ((size_t)64 << 20)
/* The kernel maps 64 KiB around each page touched, and it counts as ours until it is unmapped. */
#define USES_PER_MAP 64

/* pages.c knows LMDB's page layout, and readers rely on when it reuses a page (store.h). Neither is
 * part of its interface, and both hold in its 0.9 releases. 0.9.70 and above are snapshots of its
 * development branch, whose pages differ. */
#define LMDB_IS_KNOWN(version) \
    ((version) >= MDB_VERINT(0, 9, 24) && (version) < MDB_VERINT(0, 9, 70))
#define LMDB_NEEDED "the journal needs a 0.9 release from 0.9.24 on"
_Static_assert(LMDB_IS_KNOWN(MDB_VERSION_FULL), LMDB_NEEDED);

struct journal_store {
    struct source_link link; /* If it has a source, there is no file. */
    const char *directory;
    struct path marker;
    MDB_env *environment;
    MDB_txn *transaction;
    MDB_cursor *cursor;
    uint64_t transaction_number;
    size_t uses; /* Since the file was mapped. */
    bool unmapped;
    int failure; /* The first of the running edit. */
};

struct key {
    unsigned char bytes[KEY_BYTES];
};

static struct key key_make(struct blob_name name, uint32_t piece)
{
    struct key key = {{(unsigned char)name.table}};

    codec_store_big_endian(key.bytes + 1, name.number, 8);
    key.bytes[9] = name.part;
    codec_store_big_endian(key.bytes + NAME_BYTES, piece, 4);
    return key;
}

/* False for a key of another table, or a damaged one. */
static bool key_number(const MDB_val *key, enum store_table table, uint64_t *number)
{
    const unsigned char *bytes = key->mv_data;

    if (key->mv_size != KEY_BYTES || bytes[0] != table)
        return false;
    *number = codec_load_big_endian(bytes + 1, 8);
    return true;
}

static struct journal_hash blob_hash(struct blob_name name, struct bytes blob)
{
    struct key key = key_make(name, 0);

    return codec_hash((struct bytes){(const char *)key.bytes, NAME_BYTES}, blob);
}

static bool translate(int code, const char *verb, struct error *error)
{
    /* LMDB reports a short write, which is how a disk fills, as EIO. */
    if (code == EIO)
        return error_set(error, ERROR_FULL, "cannot %s: the disk is full or failing", verb);
    if (code > 0)
        return folder_fail(error, code, verb);
    if (code == MDB_PANIC || code == MDB_TXN_FULL || code == MDB_MAP_FULL)
        return error_set(error, ERROR_IO, "cannot %s: %s", verb, mdb_strerror(code));
    return error_set(error, ERROR_CORRUPT, "cannot %s: it is damaged (%s)", verb,
                     mdb_strerror(code));
}

/* The library that is loaded may not be the one that tephra was built with. */
static bool check_library(struct error *error)
{
    int major, minor, patch;

    mdb_version(&major, &minor, &patch);
    return LMDB_IS_KNOWN(MDB_VERINT(major, minor, patch)) ||
           error_set(error, ERROR_IO, "LMDB is version %d.%d.%d, and " LMDB_NEEDED, major, minor,
                     patch);
}

bool store_open(const char *directory, const char *name, enum store_access access,
                struct journal_store **store, struct error *error)
{
    if (!check_library(error))
        return false;

    unsigned flags = MDB_NOSUBDIR | MDB_NOLOCK | (access == STORE_READ ? MDB_RDONLY : 0) |
                     (access == STORE_WRITE_UNSYNCED ? MDB_NOSYNC : 0);
    struct journal_store *opened = NEW(struct journal_store);
    int code = mdb_env_create(&opened->environment);

    opened->directory = directory;
    opened->marker = folder_path(directory, FOLDER_MARKER);
    opened->uses = USES_PER_MAP;
    if (!code)
        code = mdb_env_set_assert(opened->environment, guard_assertion);
    if (!code)
        code = mdb_env_set_mapsize(opened->environment, MAP_SPARE_BYTES);
    if (!code)
        code = mdb_env_open(opened->environment, folder_path(directory, name).text, flags, 0600);
    if (code) {
        store_close(opened);
        return translate(code, "open " FOLDER_DATA, error);
    }
    *store = opened;
    return true;
}

struct journal_store *store_open_mounted(const char *name)
{
    const struct journal_source *source = source_named(name);

    return source ? memory_copy(&(struct journal_store){.link.source = source},
                                sizeof(struct journal_store))
                  : NULL;
}

bool store_is_mounted(const struct journal_store *store)
{
    return store && store->link.source;
}

void store_close(struct journal_store *store)
{
    if (!store)
        return;
    mdb_env_close(store->environment);
    buffer_deinit(&store->link.reply);
    buffer_deinit(&store->link.headers);
    free(store);
}

int store_descriptor(const struct journal_store *store)
{
    int descriptor = -1;

    mdb_env_get_fd(store->environment, &descriptor);
    return descriptor;
}

bool store_is_file(const struct journal_store *store, const struct stat *file)
{
    struct stat opened;

    return !fstat(store_descriptor(store), &opened) && opened.st_ino == file->st_ino &&
           opened.st_dev == file->st_dev;
}

uint64_t store_transaction(const struct journal_store *store)
{
    return store->transaction_number;
}

/* Maps the file afresh, which both grows the map and drops the pages that we have touched. */
static int remap(struct journal_store *store, size_t wanted_bytes)
{
    MDB_envinfo info;
    MDB_stat statistics;

    mdb_env_info(store->environment, &info);
    mdb_env_stat(store->environment, &statistics);

    size_t size = (info.me_last_pgno + 1) * statistics.ms_psize + wanted_bytes;
    int code =
        mdb_env_set_mapsize(store->environment, (size / MAP_SPARE_BYTES + 2) * MAP_SPARE_BYTES);

    store->uses = 0;
    store->unmapped = code != 0;
    return code;
}

/* A damaged header may name any size, and is left for the next use to report. */
static int remap_if_sound(void *context)
{
    struct journal_store *store = context;
    MDB_envinfo info;
    MDB_stat statistics;

    mdb_env_info(store->environment, &info);
    mdb_env_stat(store->environment, &statistics);
    return info.me_last_pgno < info.me_mapsize / statistics.ms_psize ? remap(store, 0) : 0;
}

void store_map_afresh(struct journal_store *store)
{
    store->uses = USES_PER_MAP;
}

void store_drop_pages(struct journal_store *store)
{
    if (!store->unmapped)
        guard_reading(remap_if_sound, store); /* The next use meets any failure. */
}

static int begin(struct journal_store *store, unsigned flags, size_t wanted_bytes)
{
    MDB_dbi table;
    int code = store->unmapped ? ENOMEM : 0;

    if (!code && ++store->uses > USES_PER_MAP)
        code = remap(store, wanted_bytes);
    if (!code)
        code = mdb_txn_begin(store->environment, NULL, flags, &store->transaction);
    if (!code)
        code = mdb_dbi_open(store->transaction, NULL, 0, &table);
    if (!code)
        code = mdb_cursor_open(store->transaction, table, &store->cursor);
    if (!code)
        store->transaction_number = mdb_txn_id(store->transaction);
    return code;
}

static void end(struct journal_store *store)
{
    mdb_cursor_close(store->cursor);
    mdb_txn_abort(store->transaction);
    store->cursor = NULL;
    store->transaction = NULL;
}

struct store_reading {
    struct journal_store *store;
    struct blob_name name;
    uint32_t piece;
    char *room; /* For PIECES_PER_READ pieces. */
    size_t size;
    bool whole;
    bool overtaken;
};

static int read_pieces(void *context)
{
    struct store_reading *reading = context;
    struct key wanted = key_make(reading->name, reading->piece);
    MDB_val key = {KEY_BYTES, wanted.bytes};
    MDB_val value;
    int code = begin(reading->store, MDB_RDONLY, 0);

    for (unsigned i = 0; !code && i < PIECES_PER_READ; i++) {
        code = mdb_cursor_get(reading->store->cursor, &key, &value, i ? MDB_NEXT : MDB_SET_RANGE);
        if (!code && !reading->piece)
            key_number(&key, reading->name.table, &reading->name.number);
        wanted = key_make(reading->name, reading->piece);
        if (code == MDB_NOTFOUND ||
            (!code && (key.mv_size != KEY_BYTES || memcmp(key.mv_data, &wanted, KEY_BYTES) != 0))) {
            reading->whole = true;
            return 0;
        }
        if (code || value.mv_size > PIECE_BYTES)
            return MDB_CORRUPTED;
        memcpy(reading->room + reading->size, value.mv_data, value.mv_size);
        reading->size += value.mv_size;
        reading->piece++;
    }
    return code;
}

static int check_overtaken(void *context)
{
    struct store_reading *reading = context;
    MDB_envinfo info;

#ifndef __SANITIZE_THREAD__ /* It has no model of fences, and does not see the writer's side. */
    atomic_thread_fence(memory_order_acquire);
#endif
    mdb_env_info(reading->store->environment, &info);
    reading->overtaken = info.me_last_txnid > reading->store->transaction_number + 1;
    return 0;
}

/* Reads the next few pieces from one commit, however fast the writer goes. */
static bool read_steadily(struct store_reading *reading)
{
    for (struct journal_store *store = reading->store;;) {
        struct store_reading attempt = *reading;
        int code = guard_reading(read_pieces, &attempt);
        bool began = store->cursor != NULL;

        end(store);
        if (code == MDB_MAP_RESIZED) {
            store_map_afresh(store);
            continue;
        }
        if (!began || guard_reading(check_overtaken, &attempt))
            return false;
        if (!attempt.overtaken) {
            *reading = attempt;
            return !code;
        }
    }
}

bool store_get(struct journal_store *store, struct blob_name *name, struct buffer *out)
{
    if (store->link.source)
        return source_get(&store->link, name, out, &store->transaction_number);

    struct store_reading reading = {.store = store, .name = *name};
    struct journal_hash stored;

    for (buffer_clear(out); !reading.whole; out->size += reading.size) {
        reading.room = buffer_reserve(out, PIECES_PER_READ * PIECE_BYTES);
        reading.size = 0;
        if (!read_steadily(&reading))
            return false;
    }
    if (out->size < sizeof(stored))
        return false;
    out->size -= sizeof(stored);
    memcpy(&stored, out->data + out->size, sizeof(stored));
    *name = reading.name;

    struct journal_hash computed = blob_hash(*name, buffer_bytes(out));

    return journal_hash_equal(&stored, &computed);
}

/* A value above half a page takes a whole one, so what would not nearly fill it goes in leaves. */
static size_t piece_bytes(size_t remaining)
{
    return MINIMUM(remaining, remaining > PIECE_BYTES * 7 / 8 ? PIECE_BYTES : SMALL_PIECE_BYTES);
}

uint64_t store_cost_bytes(size_t size)
{
    uint64_t cost = 0;

    for (size_t left = size + sizeof(struct journal_hash); left; left -= piece_bytes(left))
        cost += NODE_BYTES + (piece_bytes(left) > SMALL_PIECE_BYTES ? 4096 : piece_bytes(left));
    return cost;
}

void store_put(struct journal_store *store, struct blob_name name, struct bytes blob)
{
    struct journal_hash hash = blob_hash(name, blob);
    size_t total = blob.size + sizeof(hash);
    unsigned flags = MDB_RESERVE | (name.table == STORE_FRAMES ? MDB_APPEND : 0);

    for (size_t offset = 0, piece = 0; offset < total && !store->failure; piece++) {
        struct key key = key_make(name, (uint32_t)piece);
        size_t size = piece_bytes(total - offset);
        size_t of_blob = offset < blob.size ? MINIMUM(size, blob.size - offset) : 0;
        MDB_val value = {size, NULL};

        store->failure =
            mdb_cursor_put(store->cursor, &(MDB_val){KEY_BYTES, key.bytes}, &value, flags);
        if (store->failure)
            return;
        if (of_blob)
            memcpy(value.mv_data, blob.data + offset, of_blob);
        if (of_blob < size)
            memcpy((char *)value.mv_data + of_blob, hash.bytes + (offset + of_blob - blob.size),
                   size - of_blob);
        offset += size;
    }
}

bool store_delete(struct journal_store *store, enum store_table table, uint64_t first,
                  uint64_t last, size_t limit)
{
    struct key start = key_make((struct blob_name){table, first, 0}, 0);

    for (; limit && !store->failure; limit--) {
        MDB_val key = {KEY_BYTES, start.bytes};
        MDB_val value;
        uint64_t number;
        int code = mdb_cursor_get(store->cursor, &key, &value, MDB_SET_RANGE);

        if (code == MDB_NOTFOUND || (!code && (!key_number(&key, table, &number) || number > last)))
            return true;
        store->failure = code ? code : mdb_cursor_del(store->cursor, 0);
        store->uses += limit % PIECES_PER_READ == 0; /* Deleting a piece reads its page. */
    }
    return false;
}

struct writing {
    struct journal_store *store;
    store_edit *edit;
    void *context;
    size_t wanted_bytes;
};

static int write_once(void *context)
{
    struct writing *writing = context;
    struct journal_store *store = writing->store;

    store->failure = begin(store, 0, writing->wanted_bytes);
    if (!store->failure)
        writing->edit(store, writing->context);
    if (!store->failure) {
        /* It frees the transaction and its cursor, whatever the outcome. */
        store->failure = mdb_txn_commit(store->transaction);
        store->transaction = NULL;
        store->cursor = NULL;
    }
    end(store);
    return store->failure;
}

bool store_commit(struct journal_store *store, store_edit *edit, void *context, size_t size,
                  struct error *error)
{
    struct writing writing = {store, edit, context, size + size / 4};
    int code = guard_writing(write_once, &writing, store->directory, store->marker.text);

    for (int tries = 0; code == MDB_MAP_FULL && tries < 4; tries++) {
        store_map_afresh(store);
        code = guard_writing(write_once, &writing, store->directory, store->marker.text);
        writing.wanted_bytes = 2 * writing.wanted_bytes + MAP_SPARE_BYTES;
    }
    return !code || translate(code, "write " FOLDER_DATA, error);
}
