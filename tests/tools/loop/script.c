#include "tests/tools/loop/script.h"

#include "conf/json.h"
#include "core/base/text.h"
#include "core/record/kept.h"
#include "replay/history/history.h"
#include "watchers/system/log.h"

static struct script *script_of(struct cluster *cluster)
{
    return (struct script *)cluster;
}

static int64_t script_now_ms(struct cluster *cluster)
{
    return script_of(cluster)->now_ms;
}

static int64_t script_wall_ms(struct cluster *cluster)
{
    return script_of(cluster)->now_ms + script_of(cluster)->wall_skew_ms;
}

static int64_t script_server_ms(struct cluster *cluster)
{
    return script_of(cluster)->server_ms;
}

static void script_poll(struct cluster *cluster, int64_t until_ms, cluster_sink *sink,
                        void *context)
{
    struct script *script = script_of(cluster);

    script->wake_ms = until_ms;
    ARRAY_EACH (event, &script->events)
        sink(context, event);
    script->events.count = 0;
}

static void script_send(struct cluster *cluster, struct write *write)
{
    struct script *script = script_of(cluster);

    if (write->intent.cycle)
        ck_assert_int_ge(info_of(script->journal.text).last.cycle, write->intent.cycle);
    if (write->intent.cycle && write->kind == KIND_POD_GROUP)
        buffer_printf(&script->phases, "%s %s\n", write->name,
                      doc_text(doc_path(&write->changes, "status.phase")));
    if (write->kind == KIND_POD_GROUP && write->type == WRITE_EVENT)
        buffer_printf(&script->reports, "event %s\n", write->notice.message);
    DOC_EACH_ITEM (condition, doc_path(&write->changes, "status.conditions"))
        if (write->kind == KIND_POD_GROUP && doc_get(condition, "message"))
            buffer_printf(&script->reports, "condition %s\n",
                          doc_text(doc_get(condition, "message")));
    if (write->type == WRITE_BIND) {
        buffer_printf(&script->sent, "bind %s\n", write->name);
        script->last_bind = write->intent;
    }
    write_destroy(write);
}

static void script_report_health(struct cluster *cluster, const char *trouble)
{
    struct script *script = script_of(cluster);

    script->trouble = trouble ? arena_copy_text(&script->arena, trouble) : NULL;
}

static void script_resync(struct cluster *cluster)
{
    script_of(cluster)->resyncs++;
}

struct script *script_create(void)
{
    static const struct cluster_methods methods = {script_now_ms,
                                                   script_poll,
                                                   script_send,
                                                   script_report_health,
                                                   .resync = script_resync,
                                                   .wall_ms = script_wall_ms,
                                                   .server_ms = script_server_ms};
    struct script *script = NEW(struct script);

    log_configure(LOG_FORMAT_PLAIN, LOG_LEVEL_ERROR);
    script->cluster.methods = &methods;
    script->now_ms = SCRIPT_START_MS;
    script->journal = scratch("journal");
    scheduler_conf_built_in(&script->conf);
    script->options = (struct loop_options){
        .journal_directory = script->journal.text,
        .journal_unsynced = true,
        .version = "test",
        .settings = settings_default(),
        .conf = &script->conf.record,
        .stop_grace_ms = 3 * SECOND_MS,
    };
    return script;
}

void script_destroy(struct script *script)
{
    if (script->loop)
        loop_close(script->loop);
    scratch_remove(script->journal.text);
    scheduler_conf_deinit(&script->conf);
    buffer_deinit(&script->sent);
    buffer_deinit(&script->phases);
    buffer_deinit(&script->reports);
    arena_deinit(&script->arena);
    free(script);
}

void given_event(struct script *script, struct cluster_event event)
{
    ARENA_PUSH(&script->arena, &script->events, event);
}

void given_object(struct script *script, enum kind kind, enum object_change change,
                  const char *json)
{
    char *text = arena_copy_text(&script->arena, json);
    struct buffer kept = {0};
    struct doc object;
    struct error error;

    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    CHECK_OK(
        json_parse(&script->arena, "object", (struct bytes){text, strlen(text)}, &object, &error),
        error);
    if (change != OBJECT_DELETED)
        kept_pack(&kept, kind, &object);

    struct object_record record = {
        change,
        kind,
        doc_text(doc_path(&object, "metadata.namespace")),
        doc_text(doc_path(&object, "metadata.name")),
        doc_text(doc_path(&object, "metadata.uid")),
        "7",
        .kept = {arena_copy(&script->arena, kept.data, kept.size), kept.size},
    };
    given_event(script, (struct cluster_event){CLUSTER_OBJECT, .object = record});
    buffer_deinit(&kept);
}

void script_node(struct script *script, const char *name, const char *uid, int cpus)
{
    given_object(
        script, KIND_NODE, OBJECT_MODIFIED,
        arena_printf(&script->arena,
                     "{'metadata':{'name':'%s','uid':'%s'},'status':{'conditions':[{"
                     "'type':'Ready','status':'True'}],'allocatable':{'cpu':%d,'pods':99}}}",
                     name, uid, cpus));
}

void given_job(struct script *script, const char *name, const char *node)
{
    struct arena *arena = &script->arena;

    given_object(script, KIND_QUEUE, OBJECT_MODIFIED,
                 "{'metadata':{'name':'default','uid':'q'},'spec':{'weight':1},"
                 "'status':{'state':'Open'}}");
    given_object(script, KIND_POD_GROUP, OBJECT_MODIFIED,
                 arena_printf(arena,
                              "{'metadata':{'namespace':'n','name':'%s','uid':'group-%s'},'spec':{"
                              "'minMember':1,'queue':'default'},'status':{'phase':'Running'}}",
                              name, name));
    given_object(
        script, KIND_POD, OBJECT_MODIFIED,
        arena_printf(arena,
                     "{'metadata':{'namespace':'n','name':'%s','uid':'pod-%s','annotations'"
                     ":{'scheduling.k8s.io/group-name':'%s'}},'spec':{'nodeName':'%s',"
                     "'schedulerName':'volcano','containers':[{'resources':{'requests':"
                     "{'cpu':1}}}]},'status':{'phase':'Pending'}}",
                     name, name, name, node));
}

void given_list_begins(struct script *script, enum kind kind)
{
    given_event(script, (struct cluster_event){CLUSTER_LIST_BEGIN, .listed = kind});
}

void given_list_ends(struct script *script, enum kind kind)
{
    given_event(script, (struct cluster_event){CLUSTER_LIST_END, .listed = kind});
}

void given_other_lists(struct script *script, enum kind except)
{
    for (enum kind kind = KIND_UNKNOWN + 1; kind < KIND_COUNT; kind++)
        if (kind != except) {
            given_list_begins(script, kind);
            given_list_ends(script, kind);
        }
    given_event(script, (struct cluster_event){.type = CLUSTER_SYNCED});
}

bool try_start(struct script *script, const char *cluster, struct error *error)
{
    if (script->loop)
        loop_close(script->loop);
    script->events.count = 0;
    script->loop = loop_open(&script->cluster, &script->options, error);
    given_event(script, (struct cluster_event){CLUSTER_READY, .ready = {cluster, "me", 34}});
    given_event(script, (struct cluster_event){CLUSTER_LEADER, .leader = {true, .holder = "me"}});
    return script->loop;
}

void when_started(struct script *script)
{
    struct error error;

    CHECK_OK(try_start(script, "here", &error), error);
}

void when_turning(struct script *script, int64_t after_ms)
{
    struct error error;

    script->now_ms += after_ms;
    CHECK_OK(loop_turn(script->loop, &error), error);
}

void when_running(struct script *script)
{
    when_started(script);
    given_other_lists(script, KIND_UNKNOWN);
    when_turning(script, 0);
    when_turning(script, MINUTE_MS);
    new_records(script);
}

static void describe_object(struct buffer *out, const struct history_entry *entry)
{
    const struct object_record *object = &entry->record.object;
    struct decoded_object view;
    struct error error;

    CHECK_OK(object_decode(entry->arena, object, &view, &error), error);
    if (object->change == OBJECT_TOUCHED)
        buffer_printf(out, " ~%s", view.uid);
    else
        buffer_printf(out, " %c%s/%s", "~+*-"[object->change], kind_info(object->kind) -> name,
                      view.name);
}

static bool describe(void *context, const struct history_entry *entry, struct error *error)
{
    const struct record *record = &entry->record;

    (void)error;
    if (record->type == RECORD_OBJECT)
        describe_object(context, entry);
    else if (record->type == RECORD_OUTCOME)
        ARRAY_EACH (closure, &record->outcome.closures)
            buffer_printf(context, " %s", OUTCOME_NAMES[closure->outcome]);
    else if (record->type == RECORD_CONFIG && *record->config.rejection)
        buffer_append_text(context, " rejection");
    else if (record->type != RECORD_CYCLE)
        buffer_printf(context, " %s", RECORD_TYPE_NAMES[record->type]);
    return true;
}

const char *new_records(struct script *script)
{
    struct journal_range range = {.first = script->read + 1};
    struct journal_reader *reader;
    struct buffer out = {0};
    struct error error;

    CHECK_OK(journal_reader_open(script->journal.text, &reader, &error), error);
    CHECK_OK(records_each(reader, &range, describe, &out, &error), error);
    script->read = journal_reader_info(reader)->last.sequence;
    journal_reader_close(reader);

    const char *text = arena_copy_text(&script->arena, out.size ? buffer_text(&out) + 1 : "");
    buffer_deinit(&out);
    return text;
}

struct journal_info info_of(const char *directory)
{
    struct journal_reader *reader;
    struct error error;

    CHECK_OK(journal_reader_open(directory, &reader, &error), error);

    struct journal_info info = *journal_reader_info(reader);
    journal_reader_close(reader);
    return info;
}
