/* locks.c - a line of binds for each node's lock.
 *
 * The first bind of a line writes the lock, on the condition that the node still has the lock that
 * was last seen, or none. It is sent when the watch shows the lock to be its own. The next waits
 * until the device plugin has removed that. A line that has not moved for LINE_PATIENCE_MS fails
 * whole, which frees its room; by then the filter keeps other pods off the node. */
#include "core/state/gate/locks.h"

#include "core/base/text.h"
#include "core/model/node_lock.h"
#include "core/record/device_keys.h"
#include "core/state/status.h"

#define LINE_PATIENCE_MS MINUTE_MS

struct lock_line {
    char *node;
    struct id_list binds; /* Those before `first` are done with. */
    uint32_t first;
    int64_t moved_ms;
    bool asked;             /* The first has had its write, */
    uint64_t asked_against; /* when the node's lock annotations had this hash. */
};

static const struct open_bind *if_open(const struct gate *gate, struct decision_id id)
{
    const struct intent *intent = intents_find(gate->intents, id);

    return intent ? intent->bind : NULL;
}

static void join_lines(struct gate *gate)
{
    struct id_list *unsent = &gate->intents->unsent;
    uint32_t kept = 0;

    ARRAY_EACH (id, unsent) {
        const struct open_bind *bind = if_open(gate, *id);

        if (!bind || !*bind->assignment.lock) {
            unsent->items[kept++] = *id;
            continue;
        }

        struct lock_line *line = table_find_named(&gate->lock_lines, bind->node);
        if (!line) {
            line = NEW(struct lock_line);
            line->node = memory_copy_text(bind->node);
            line->moved_ms = gate->now_ms;
            table_insert_named(&gate->lock_lines, line);
        }
        ARRAY_PUSH(&line->binds, *id);
    }
    unsent->count = kept;
}

static struct doc text_or_null(struct arena *arena, const char *text)
{
    return text ? doc_of_text(arena_copy_text(arena, text)) : (struct doc){0};
}

/* Sets the lock and its owner, or with NULL removes them, unless either has changed meanwhile. */
static struct write *lock_write(const struct node *node, const char *key, const char *value,
                                const struct stored *pod)
{
    const char *const keys[] = {key, LOCK_OWNER_ANNOTATION};
    const struct labels *seen = node->machine.locks;
    struct write *write = write_about(WRITE_UPDATE, node->stored);
    struct arena *arena = &write->arena;
    const char *const values[] = {value, value ? node_lock_owner(arena, key, value, pod) : NULL};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *lasting = arena_copy_text(arena, keys[i]);

        doc_add(arena, doc_open(arena, &write->changes, "metadata.annotations"), lasting,
                text_or_null(arena, values[i]));
        doc_add(arena, doc_open(arena, &write->changes, ONLY_IF_ANNOTATIONS), lasting,
                text_or_null(arena, seen ? labels_get(seen, keys[i]) : NULL));
    }
    return write;
}

/* Returns whether the bind holds the lock. */
static bool ask_for_lock(struct gate_writer *writer, struct lock_line *line,
                         const struct open_bind *bind, const struct node *node)
{
    const struct gate *gate = writer->gate;
    const char *key = bind->assignment.lock;
    struct node_lock lock = node_lock_read(gate->model, node, key);
    uint64_t hash = node->machine.locks ? node->machine.locks->shared.hash : 0;
    bool is_free = node_lock_can_be_taken(&lock, gate->now_ms);

    if (gate_is_revoking(gate, node->stored))
        return false;
    if (!is_free)
        return lock.pod == bind->pod;
    if (!line->asked || line->asked_against != hash)
        gate_write(
            writer, bind,
            lock_write(node, key, time_format(time_whole_seconds(gate->now_ms)).text, bind->pod));
    line->asked = true;
    line->asked_against = hash;
    return false;
}

/* An earlier term may have taken the lock for a pod that is now further back. Nobody else can have
 * it, so that pod goes first. */
static void bring_holder_forward(const struct gate *gate, struct lock_line *line,
                                 const struct node *node)
{
    struct decision_id *first = &line->binds.items[line->first];
    const struct open_bind *bind = if_open(gate, *first);
    const struct stored *holder =
        bind ? node_lock_read(gate->model, node, bind->assignment.lock).pod : NULL;

    for (uint32_t i = line->first + 1; holder && holder->bind && i < line->binds.count; i++)
        if (if_open(gate, line->binds.items[i]) == holder->bind) {
            line->binds.items[i] = *first;
            *first = holder->bind->id;
        }
}

static void advance(struct gate_writer *writer, struct lock_line *line)
{
    struct gate *gate = writer->gate;
    const struct stored *node = store_find(&gate->model->store, KIND_NODE, "", line->node);

    for (; line->first < line->binds.count; line->first++) {
        if (node)
            bring_holder_forward(gate, line, node->node);

        const struct open_bind *bind = if_open(gate, line->binds.items[line->first]);
        if (bind && !(node && ask_for_lock(writer, line, bind, node->node)))
            return;
        if (bind) {
            ARRAY_PUSH(&gate->intents->unsent, bind->id);
            line->moved_ms = gate->now_ms;
        }
        line->asked = false;
    }
}

static void free_line(struct lock_line *line)
{
    ARRAY_DEINIT(&line->binds);
    free(line->node);
    free(line);
}

static int line_order(const void *left, const void *right)
{
    return strcmp((*(const struct lock_line *const *)left)->node,
                  (*(const struct lock_line *const *)right)->node);
}

void lock_lines_pass(struct gate_writer *writer)
{
    struct gate *gate = writer->gate;
    struct ARRAY_OF(struct lock_line *) lines = {0};

    if (gate->model->open_binds.count)
        join_lines(gate);
    TABLE_EACH (struct lock_line, line, &gate->lock_lines)
        ARRAY_PUSH(&lines, line);
    ARRAY_SORT(&lines, line_order);
    ARRAY_EACH (line, &lines) {
        advance(writer, *line);
        if ((*line)->first == (*line)->binds.count) {
            table_remove_named(&gate->lock_lines, *line);
            free_line(*line);
        }
    }
    ARRAY_DEINIT(&lines);
}

void lock_lines_sweep(struct gate_writer *writer)
{
    const struct gate *gate = writer->gate;

    TABLE_EACH (const struct node, node, &gate->model->nodes_by_name) {
        const struct labels *locks = node->machine.locks;

        for (uint32_t i = 0; locks && locks->count > 1 && i < locks->count; i++)
            if (!gate_is_revoking(gate, node->stored) &&
                node_lock_read(gate->model, node, locks->items[i].key).left_behind)
                gate_revoke(writer, lock_write(node, locks->items[i].key, NULL, NULL));
    }
}

/* TIME_NEVER if all its binds have been closed. */
static int64_t line_due_ms(const struct gate *gate, const struct lock_line *line)
{
    for (uint32_t i = line->first; i < line->binds.count; i++)
        if (if_open(gate, line->binds.items[i]))
            return store_find(&gate->model->store, KIND_NODE, "", line->node)
                       ? line->moved_ms + LINE_PATIENCE_MS
                       : 0;
    return TIME_NEVER;
}

int64_t lock_lines_due_ms(const struct gate *gate)
{
    int64_t first_ms = TIME_NEVER;

    TABLE_EACH (const struct lock_line, line, &gate->lock_lines) {
        int64_t line_ms = line_due_ms(gate, line);

        first_ms = MINIMUM(first_ms, line_ms);
    }
    return first_ms;
}

void lock_lines_close(struct gate *gate, bool abandon, struct arena *arena,
                      struct closure_list *closures)
{
    TABLE_EACH (const struct lock_line, line, &gate->lock_lines) {
        int64_t due_ms = line_due_ms(gate, line);
        bool failed = due_ms <= gate->now_ms;
        const char *message = "";

        if (failed) {
            message = arena_printf(arena, "lock: node %s %s", line->node,
                                   due_ms ? "could not be locked in time" : "was deleted");
            gate_forget_revocations(gate);
        }
        for (uint32_t i = line->first; (failed || abandon) && i < line->binds.count; i++)
            if (if_open(gate, line->binds.items[i]))
                ARENA_PUSH(arena, closures,
                           {line->binds.items[i], 1, failed ? OUTCOME_FAILED : OUTCOME_ABANDONED,
                            message});
    }
}

void lock_lines_clear(struct gate *gate)
{
    TABLE_EACH (struct lock_line, line, &gate->lock_lines)
        free_line(line);
    table_deinit(&gate->lock_lines);
}
