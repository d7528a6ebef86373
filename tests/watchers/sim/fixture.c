#include "tests/watchers/sim/fixture.h"

#include "conf/json.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"

static struct sim *current;
static struct arena arena;

static void end_scenario(void)
{
    if (current)
        sim_destroy(current);
    current = NULL;
    arena_deinit(&arena);
}

static bool start(const char *text, struct error *error)
{
    struct sim_options options = {settings_default(), .start_ms = TIME_NEVER, .until_ms = DAY_MS,
                                  .stop_when_idle = true};

    end_scenario();
    atexit(end_scenario);
    current = sim_create(&options);
    return sim_parse(current, "s.yaml", (struct bytes){text, strlen(text)}, error) &&
           sim_start(current, error);
}

struct sim *given_scenario(const char *text)
{
    struct error error;

    CHECK_OK(start(text, &error), error);
    return current;
}

const char *refusal_of(const char *text)
{
    struct error error;

    ck_assert(!start(text, &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    return arena_copy_text(&arena, error.message);
}

void when_clock_reaches(int64_t second)
{
    struct world *world = sim_world(current);
    struct error error;

    while (world->now_ms < sim_start_ms(current) + second * SECOND_MS)
        CHECK_OK(sim_advance(current, world->now_ms + SECOND_MS, NULL, NULL, &error), error);
}

const struct doc *object_of(unsigned kind, const char *name)
{
    const struct sim_object *object = world_find(sim_world(current), kind, "default", name);
    struct doc *document = ARENA_NEW(&arena, struct doc);

    if (!object)
        return NULL;
    *document = stored_read(object, &arena);
    return document;
}

const char *name_at(unsigned kind, uint32_t position)
{
    struct sim_object_list objects = world_list(sim_world(current), kind, &arena);

    ASSERT(position < objects.count);
    return arena_copy_text(&arena, objects.items[position]->name);
}

size_t count_of(unsigned kind)
{
    return sim_world(current)->objects[kind].count;
}

const char *json_at(const struct doc *object, const char *path)
{
    struct buffer out = {0};

    json_write(&out, *path ? doc_path(object, path) : object);

    char *text = arena_copy_text(&arena, buffer_text(&out));
    for (char *quote = text; (quote = strchr(quote, '"'));)
        *quote = '\'';
    buffer_deinit(&out);
    return text;
}

struct reply when_written(enum write_type type, enum kind kind, const char *name,
                          const char *changes)
{
    const char *uid = field_text(object_of(kind, name), "metadata.uid");
    struct write *write = write_create(type, kind, "default", name, uid);
    struct error error;

    write->intent.cycle = 1;
    CHECK_OK(json_parse(&arena, "changes", (struct bytes){changes, strlen(changes)},
                        &write->changes, &error),
             error);

    struct reply reply = server_write(sim_world(current), &arena, write);
    write_destroy(write);
    return reply;
}

void when_bound(const char *pod)
{
    struct reply reply = when_written(WRITE_BIND, KIND_POD, pod, "{\"spec\":{\"nodeName\":\"n\"}}");

    ck_assert_int_eq(reply.type, REPLY_CHANGED);
}

void when_evicted(const char *pod)
{
    ck_assert_int_eq(when_written(WRITE_EVICT, KIND_POD, pod, "{}").type, REPLY_CHANGED);
}
