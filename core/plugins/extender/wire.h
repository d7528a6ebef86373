/* wire.h - the model's objects as Volcano's types look in JSON: the parts of requests. */
#ifndef TEPHRA_CORE_PLUGINS_EXTENDER_WIRE_H
#define TEPHRA_CORE_PLUGINS_EXTENDER_WIRE_H

#include "core/plugins/extender/request.h"

#define REVOCABLE_ZONE "volcano.sh/revocable-zone"
#define NOTHING ((struct doc){0})

/* One request in the making. */
struct wire {
    struct request_source *source;
    struct cycle *cycle;
    struct arena *arena;
};

struct wire_entry {
    const char *key;
    struct doc value;
};

/* The operand of sizeof is not evaluated, so each value is built once. */
#define MAP(wire, ...)                                           \
    wire_map(                                                    \
        (wire)->arena, (const struct wire_entry[]){__VA_ARGS__}, \
        (uint32_t)(sizeof((const struct wire_entry[]){__VA_ARGS__}) / sizeof(struct wire_entry)))

static inline struct doc text(const char *value)
{
    return doc_of_text(value ? value : "");
}

struct doc wire_map(struct arena *arena, const struct wire_entry *members, uint32_t count);
struct doc wire_member(const struct doc *map, const char *key, struct doc otherwise);
/* By key, as Go writes a map. It sorts in place. */
struct doc wire_sorted(struct doc map);

/* Its metadata, spec and status, which are this request's own and may be changed. */
struct doc wire_object(const struct wire *wire, const struct stored *stored);
/* A Resource. A scalar of 0 is there only if `named`, which may be NULL, has it. */
struct doc wire_tally(const struct wire *wire, const struct tally *tally,
                      const struct amounts *named, int64_t pod_limit);
struct doc wire_amounts(const struct wire *wire, const struct amounts *amounts, int64_t pod_limit);
/* `node` is where it is, or where it has just been taken from. */
struct doc wire_task(const struct wire *wire, const struct task *task, const struct node *node);
struct doc wire_node(const struct wire *wire, const struct node *node);
struct doc wire_job(const struct wire *wire, const struct job *job);

#endif
