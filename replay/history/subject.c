#include "replay/history/subject.h"

#include <strings.h>

#include "core/base/table.h"
#include "core/base/text.h"
#include "core/write.h"

#define TAGGED_CLASSES (JOURNAL_CLASS(RECORD_OBJECT) | JOURNAL_CLASS(RECORD_CYCLE))

uint64_t subject_tag(const struct subject *subject)
{
    return journal_tag(subject->name, journal_tag(subject->namespace, subject->type));
}

const char *object_key(struct arena *arena, const char *namespace, const char *name)
{
    const size_t prefix = strlen(namespace);
    const size_t rest = strlen(name) + 1;
    char *key = ARENA_ARRAY(arena, char, prefix + 1 + rest);

    /* Readers make one for every record, which is too often for printf. */
    memcpy(key, namespace, prefix + 1);
    key[prefix] = '/';
    memcpy(key + prefix + 1, name, rest);
    return key;
}

const char *name_within(const char *key, const char *namespace)
{
    return text_starts_with(key, namespace) && key[strlen(namespace)] == '/'
               ? key + strlen(namespace) + 1
               : NULL;
}

bool pod_has_finished(const struct doc *pod)
{
    const char *phase = doc_text(doc_path(pod, "status.phase"));

    return text_equal(phase, "Succeeded") || text_equal(phase, "Failed");
}

bool pod_was_preempted(const struct doc *pod)
{
    const struct doc *mark =
        doc_find(doc_path(pod, "status.conditions"), "type", "DisruptionTarget");

    return text_equal(doc_text(doc_get(mark, "reason")), "PreemptionByScheduler");
}

const char *pod_group_name(const struct doc *pod)
{
    return doc_text(doc_get(doc_path(pod, "metadata.annotations"), GROUP_NAME_ANNOTATION));
}

const char *group_job_name(const struct doc *group)
{
    const struct doc *owners = doc_path(group, "metadata.ownerReferences");

    return doc_is(owners, DOC_LIST) && owners->count ? doc_text(doc_get(owners->items, "name"))
                                                     : "";
}

/* The name before its last dash, if `least` to `most` characters of a set follow that; else NULL.
 */
static const char *without_suffix(struct arena *arena, const char *name, const char *set,
                                  size_t least, size_t most)
{
    const char *dash = strrchr(name, '-');
    const size_t length = dash ? strlen(dash + 1) : 0;

    if (!dash || dash == name || length < least || length > most || strspn(dash + 1, set) != length)
        return NULL;
    return arena_copy_span(arena, name, (size_t)(dash - name));
}

/* Its name is NULL if there is none to be told. */
static struct group_owner owner_of(struct arena *arena, struct group_owner child)
{
    static const char random[] = "abcdefghijklmnopqrstuvwxyz0123456789";
    static const char ray_infix[] = "-raycluster";

    if (text_equal(child.kind, "ReplicaSet"))
        return (struct group_owner){"Deployment", without_suffix(arena, child.name, random, 6, 10)};
    if (text_equal(child.kind, "Job")) /* The minutes since 1970. */
        return (struct group_owner){"CronJob",
                                    without_suffix(arena, child.name, "0123456789", 8, 8)};
    if (!text_equal(child.kind, "RayCluster"))
        return (struct group_owner){0};

    const char *name = without_suffix(arena, child.name, random, 5, 5);
    const char *dash = name ? strrchr(name, '-') : NULL;

    if (dash && text_equal(dash, ray_infix))
        name = arena_copy_span(arena, name, (size_t)(dash - name));
    return (struct group_owner){"RayJob", name};
}

struct owner_list group_owners(struct arena *arena, const struct doc *group)
{
    enum {
        OWNER_LIMIT = 8 /* Each costs a tag. */
    };
    struct owner_list owners = {0};

    DOC_EACH_ITEM (reference, doc_path(group, "metadata.ownerReferences")) {
        const struct group_owner direct = {doc_text(doc_get(reference, "kind")),
                                           doc_text(doc_get(reference, "name"))};
        const struct group_owner outer = owner_of(arena, direct);

        if (owners.count >= OWNER_LIMIT)
            break;
        ARENA_PUSH(arena, &owners, direct);
        if (outer.name)
            ARENA_PUSH(arena, &owners, outer);
    }
    return owners;
}

/* A Job or a RayCluster may well be a user's own, with a name that only looks derived. */
const char *group_known_name(struct arena *arena, const struct doc *group)
{
    const struct owner_list owners = group_owners(arena, group);

    if (owners.count > 1 && (text_equal(owners.items[1].kind, "Deployment") ||
                             strstr(owners.items[0].name, "-raycluster-")))
        return owners.items[1].name;
    return owners.count ? owners.items[0].name : doc_text(doc_path(group, "metadata.name"));
}

bool group_is_volcano_jobs(const struct doc *group)
{
    const struct doc *job = doc_find(doc_path(group, "metadata.ownerReferences"), "kind", "Job");
    const char *name = doc_text(doc_path(group, "metadata.name"));

    return job && text_starts_with(name, doc_text(doc_get(job, "name"))) &&
           !text_starts_with(name, "podgroup-");
}

static bool is_owned_by(struct arena *arena, const struct doc *group, const struct subject *job)
{
    const struct owner_list owners = group_owners(arena, group);

    ARRAY_EACH (owner, &owners)
        if (text_equal(owner->name, job->name) &&
            (!job->owner_kind || !strcasecmp(owner->kind, job->owner_kind)))
            return true;
    return false;
}

const char *decision_group_name(const struct decision *decision)
{
    return decision_is_about_pod(decision) ? decision->podgroup : decision->name;
}

struct subject_search {
    const struct subject *subject;
    struct arena *arena;
    struct text_list groups;
    struct table members; /* Of `char *`: the names of the groups' pods, for their deletions. */
    uint32_t also;
    history_visit *visit;
    void *context;
};

static bool note_group(void *context, const struct history_entry *entry, struct error *error)
{
    struct subject_search *search = context;
    const struct subject *subject = search->subject;
    const enum kind kind = subject->type == SUBJECT_POD ? KIND_POD : KIND_POD_GROUP;
    struct decoded_object decoded;

    if (entry->record.type != RECORD_OBJECT || entry->record.object.kind != kind)
        return true;
    if (!object_decode(entry->arena, &entry->record.object, &decoded, error))
        return false;

    const bool named = kind == KIND_POD ? text_equal(decoded.name, subject->name)
                                        : is_owned_by(entry->arena, &decoded.doc, subject);
    const char *group = kind == KIND_POD ? pod_group_name(&decoded.doc) : decoded.name;

    if (*group && text_equal(decoded.namespace, subject->namespace) && named &&
        !text_list_has(&search->groups, group))
        ARENA_PUSH(search->arena, &search->groups, arena_copy_text(search->arena, group));
    return true;
}

bool subject_groups(struct history *history, const struct subject *subject, struct arena *arena,
                    struct text_list *groups, struct error *error)
{
    const uint64_t tag = subject_tag(subject);
    const struct journal_range range = {
        .classes = JOURNAL_CLASS(RECORD_OBJECT), .tags = &tag, .tag_count = !subject->unindexed};
    struct subject_search search = {.subject = subject, .arena = arena};
    bool ok = true;

    if (subject->type == SUBJECT_GROUP)
        ARENA_PUSH(arena, &search.groups, subject->name);
    else if (subject->type == SUBJECT_POD || subject->type == SUBJECT_JOB)
        ok = history_each_inherited(history, note_group, &search, error) &&
             history_follow(history, &range, note_group, &search, error);
    *groups = search.groups;
    return ok;
}

/* Follows who is in the groups as it goes. */
static bool is_member(struct subject_search *search, const struct decoded_object *pod)
{
    const char **known = table_find_named(&search->members, pod->name);
    const bool member = text_list_has(&search->groups, pod_group_name(&pod->doc));

    if (known && !member)
        table_remove_named(&search->members, known);
    if (member && !known) {
        const char **added = ARENA_NEW(search->arena, const char *);

        *added = arena_copy_text(search->arena, pod->name);
        table_insert_named(&search->members, added);
    }
    return member || known;
}

static bool is_about_object(struct subject_search *search, enum kind kind,
                            const struct decoded_object *decoded)
{
    const struct subject *subject = search->subject;
    const bool named = text_equal(decoded->name, subject->name);

    if (!text_equal(decoded->namespace, subject->namespace))
        return false;
    switch (kind) {
    case KIND_NODE:
        return named && subject->type == SUBJECT_NODE;
    case KIND_QUEUE:
        return named && subject->type == SUBJECT_QUEUE;
    case KIND_POD_GROUP:
        return text_list_has(&search->groups, decoded->name);
    case KIND_POD:
        return subject->type == SUBJECT_POD ? named : is_member(search, decoded);
    default:
        return false;
    }
}

static bool is_about_decision(const struct subject_search *search, const struct decision *decision)
{
    const struct subject *subject = search->subject;

    if (subject->type == SUBJECT_NODE)
        return text_equal(decision->node, subject->name);
    if (subject->type == SUBJECT_QUEUE)
        return text_equal(decision->queue, subject->name);

    const char *gainer = name_within(decision->beneficiary, subject->namespace);

    if (gainer &&
        (subject->type == SUBJECT_POD ? text_equal(gainer, subject->name)
                                      : table_find_named(&search->members, gainer) != NULL))
        return true;
    if (subject->type == SUBJECT_POD && decision_is_about_pod(decision) &&
        !text_equal(decision->name, subject->name))
        return false;
    return text_equal(decision->namespace, subject->namespace) &&
           text_list_has(&search->groups, decision_group_name(decision));
}

static bool visit_if_about(void *context, const struct history_entry *entry, struct error *error)
{
    struct subject_search *search = context;
    const struct record *record = &entry->record;
    bool about = search->also & JOURNAL_CLASS(record->type);
    struct decoded_object decoded;

    if (record->type == RECORD_OBJECT && record->object.change != OBJECT_TOUCHED) {
        if (!object_decode(entry->arena, &record->object, &decoded, error))
            return false;
        about |= is_about_object(search, record->object.kind, &decoded);
    }
    ARRAY_EACH (decision, &entry->verdict.decisions)
        about = about || is_about_decision(search, decision);
    return !about || search->visit(search->context, entry, error);
}

static bool search_history(struct history *history, struct subject_search *search,
                           struct error *error)
{
    const struct subject *subject = search->subject;
    struct ARRAY_OF(uint64_t) tags = {0};

    if (!subject_groups(history, subject, search->arena, &search->groups, error))
        return false;
    ARENA_PUSH(search->arena, &tags, subject_tag(subject));
    ARRAY_EACH (group, &search->groups)
        ARENA_PUSH(
            search->arena, &tags,
            subject_tag(&(struct subject){SUBJECT_GROUP, subject->namespace, .name = *group}));

    const struct journal_range range = {.first = subject->first,
                                        .classes = TAGGED_CLASSES | search->also,
                                        .tags = tags.items,
                                        .tag_count = tags.count,
                                        .untagged_classes = search->also};

    return (subject->first || history_each_inherited(history, visit_if_about, search, error)) &&
           history_follow(history, &range, visit_if_about, search, error);
}

bool subject_history(struct history *history, const struct subject *subject, uint32_t also,
                     history_visit *visit, void *context, struct error *error)
{
    struct arena arena = {0};
    struct subject_search search = {
        .subject = subject, .arena = &arena, .also = also, .visit = visit, .context = context};
    const bool ok = search_history(history, &search, error);

    table_deinit(&search.members);
    arena_deinit(&arena);
    return ok;
}
