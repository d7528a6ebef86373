#include "replay/scenario/anonymizer.h"

#include <stdio.h>

#include "core/base/text.h"
#include "core/record/device_keys.h"

struct alias {
    const char *name;
    const char *replacement;
};

/* clang-format off */

/* Fields that hold only vocabulary, amounts or times. The conf, in `data`, names policies. */
static const char *const PLAIN_FIELDS[] = {
    "apiVersion", "kind", "data", "creationTimestamp", "deletionTimestamp", "startTime", "time",
    "conditions", "phase", "state", "operator", "effect", "mode", "type", "protocol",
    "restartPolicy", "preemptionPolicy", "whenUnsatisfiable", "nodeAffinityPolicy",
    "nodeTaintsPolicy", "accessModes", "volumeMode", "volumeBindingMode", "schedulerName",
    "schedulerPolicy", "SchedulerPolicy", "requests", "limits", "overhead", "allocatable",
    "allocatedResources", "capacity", "capability", "deserved", "guarantee", "minResources",
    "maximumVolumeSize", "cpuPercent", "memoryPercent", "hard", "used", "disruptionsAllowed",
    "dequeueStrategy", "policies", "numares", "resReserved", NULL};

/* Maps whose keys are users' words. */
static const char *const USER_MAPS[] = {
    "labels", "annotations", "matchLabels", "nodeSelector", "minTaskMember", "disruptedPods", NULL};

/* Annotations and labels whose values are settings. */
static const char *const PLAIN_KEYS[] = {
    "tephra.sim/at", "tephra.sim/delete-at", "tephra.sim/run-for", "tephra.sim/owner", "sla-waiting-time",
    "volcano.sh/sla-waiting-time", "volcano.sh/cooldown-time", "volcano.sh/inqueue-timeout",
    "volcano.sh/scheduler-policy", "volcano.sh/jdb-min-available", "volcano.sh/jdb-max-unavailable",
    "volcano.sh/hierarchy-weights", "volcano.sh/network-topology-mode", "volcano.sh/preemptable",
    "volcano.sh/oversubscription-cpu", "volcano.sh/oversubscription-memory",
    "volcano.sh/numa-topology-policy", "volcano.sh/resource-strategy-scoring-type",
    "volcano.sh/resource-strategy-weight", "volcano.sh/max-runtime", "volcano.sh/vgpu-mode",
    "volcano.sh/vgpu-podgroup-policy", "huawei.com/vnpu-mode", "nvidia.com/use-gputype",
    "nvidia.com/nouse-gputype", "kubernetes.io/os", "kubernetes.io/arch", NULL};

/* Annotations that list cards: each is an ID, and then its model, its mode and amounts. */
static const char *const CARD_LISTS[] = {VGPU_REGISTER_ANNOTATION, VGPU_IDS_ANNOTATION, NULL};

/* Keys under these have a fixed meaning, and users may not add any. */
static const char *const KNOWN_PREFIXES[] = {
    "kubernetes.io/", "node.kubernetes.io/", "topology.kubernetes.io/", "volume.kubernetes.io/",
    "volume.beta.kubernetes.io/", "pv.kubernetes.io/", "csi.storage.k8s.io/", "scheduling.k8s.io/",
    "volcano.sh/", "scheduling.volcano.sh/", NULL};

static const char *const KNOWN_WORDS[] = {
    "", "*", "true", "false", "metadata.name", "0.0.0.0", "nvidia.com/gpu",
    "volcano-system", "volcano-scheduler-configmap", "volcano-vgpu-device-config", NULL};

/* Names that mean something to the scheduler, in order, each with a letter that sorts before it
 * and after the last. */
static const struct {
    const char *name;
    char letter;
} FIXED_NAMES[] = {
    {"default", 'a'}, {"kube-system", 'e'}, {"root", 'n'}, {"system-cluster-critical", 's'},
    {"system-node-critical", 's'}};
#define LAST_LETTER 'x'

/* clang-format on */

static bool is_in(const char *const *words, const char *text)
{
    while (*words && !text_equal(*words, text))
        words++;
    return *words;
}

/* Small numbers are compared as numbers, by Gt and Lt, or are indexes and priorities. */
static bool is_vocabulary(const char *text)
{
    int64_t number;

    for (const char *const *prefix = KNOWN_PREFIXES; *prefix; prefix++)
        if (text_starts_with(text, *prefix))
            return true;
    for (size_t index = 0; index < COUNT_OF(FIXED_NAMES); index++)
        if (text_equal(text, FIXED_NAMES[index].name))
            return true;
    return is_in(KNOWN_WORDS, text) || is_in(PLAIN_KEYS, text) || text_to_integer(text, &number);
}

static const char *replace_name(struct anonymizer *anonymizer, const char *name)
{
    struct alias *alias = table_find_named(&anonymizer->aliases, name);

    if (is_vocabulary(name))
        return name;
    if (!alias) {
        ASSERT(!anonymizer->sealed);
        alias = ARENA_NEW(&anonymizer->arena, struct alias);
        *alias = (struct alias){arena_copy_text(&anonymizer->arena, name), ""};
        table_insert_named(&anonymizer->aliases, alias);
    }
    return alias->replacement;
}

/* Part by part, so that a path of queues or a list of roles still names those. */
static const char *replace_text(struct anonymizer *anonymizer, struct arena *arena,
                                const char *text)
{
    const char *joined = "";

    if (is_vocabulary(text))
        return text;
    while (*text) {
        const size_t length = strcspn(text, "/,;");

        joined = arena_printf(arena, "%s%s%.1s", joined,
                              replace_name(anonymizer, arena_copy_span(arena, text, length)),
                              text + length);
        text += length + (text[length] != '\0');
    }
    return joined;
}

/* The ID of a MIG instance is its card's, with [GROUP-POSITION] after it. */
static const char *replace_card_ids(struct anonymizer *anonymizer, struct arena *arena,
                                    const char *text)
{
    const char *joined = "";

    while (*text) {
        const size_t id = strcspn(text, "[,:;");
        const size_t card = strcspn(text, ":;");
        const size_t length = card + (text[card] != '\0');

        joined = arena_printf(arena, "%s%s%.*s", joined,
                              replace_name(anonymizer, arena_copy_span(arena, text, id)),
                              (int)(length - id), text + id);
        text += length;
    }
    return joined;
}

/* A Service's selector is a plain map of labels; any other has expressions. */
static bool has_user_keys(const char *field, const struct doc *map)
{
    return is_in(USER_MAPS, field) || (text_equal(field, "selector") && map->count &&
                                       doc_is(&map->members[0].value, DOC_STRING));
}

/* NOLINTNEXTLINE(misc-no-recursion): documents are of bounded depth. */
static struct doc replace(struct anonymizer *anonymizer, struct arena *arena, const char *field,
                          const struct doc *doc)
{
    struct doc result = {.type = doc->type};

    if (doc->type == DOC_STRING)
        return doc_of_text((is_in(CARD_LISTS, field) ? replace_card_ids
                                                     : replace_text)(anonymizer, arena, doc->text));
    if (doc->type != DOC_LIST && doc->type != DOC_MAP)
        return *doc;
    anonymizer->met_pattern |= text_equal(field, "regexMatch");
    DOC_EACH_ITEM (item, doc)
        doc_push(arena, &result, replace(anonymizer, arena, field, item));
    DOC_EACH_MEMBER (member, doc) {
        const bool users = has_user_keys(field, doc);
        const bool plain =
            users ? is_in(PLAIN_KEYS, member->key) || text_equal(field, "disruptedPods")
                  : is_in(PLAIN_FIELDS, member->key);

        doc_add(arena, &result, users ? replace_text(anonymizer, arena, member->key) : member->key,
                plain ? member->value
                      : replace(anonymizer, arena,
                                users && !is_in(CARD_LISTS, member->key) ? "" : member->key,
                                &member->value));
    }
    return result;
}

/* An ephemeral volume's claim is called POD-VOLUME, which the new names would not add up to. The
 * claim is in the scenario, so the pod can name it outright. */
static struct doc with_named_claims(struct arena *arena, const struct doc *manifest)
{
    if (!doc_path(manifest, "spec.volumes"))
        return *manifest;

    struct doc pod = doc_copy(arena, manifest);
    struct doc *volumes = doc_open(arena, &pod, "spec.volumes");

    for (uint32_t index = 0; doc_is(volumes, DOC_LIST) && index < volumes->count; index++) {
        struct doc *volume = &volumes->items[index];

        if (!doc_get(volume, "ephemeral"))
            continue;
        doc_remove(volume, "ephemeral");
        *doc_open(arena, volume, "persistentVolumeClaim.claimName") =
            doc_of_text(arena_printf(arena, "%s-%s", doc_text(doc_path(manifest, "metadata.name")),
                                     doc_text(doc_get(volume, "name"))));
    }
    return pod;
}

bool anonymizer_omits(const struct doc *manifest)
{
    const char *kind = doc_text(doc_get(manifest, "kind"));

    return text_equal(kind, "DeviceClass") || text_equal(kind, "ResourceSlice");
}

void anonymizer_learn(struct anonymizer *anonymizer, const struct doc *manifest)
{
    struct arena arena = {0};

    if (anonymizer_omits(manifest))
        return;
    anonymizer->met_claim |= text_equal(doc_text(doc_get(manifest, "kind")), "ResourceClaim");
    anonymizer_apply(anonymizer, &arena, manifest);
    arena_deinit(&arena);
}

/* A pod's index, which orders it within its job, is the last of three or more parts. */
static const char *index_suffix(const char *name)
{
    const char *last = strrchr(name, '-');
    int64_t index;

    return last && last != strchr(name, '-') && text_to_integer(last + 1, &index) ? last : NULL;
}

static char letter_for(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(FIXED_NAMES); index++)
        if (strcmp(name, FIXED_NAMES[index].name) < 0)
            return FIXED_NAMES[index].letter;
    return LAST_LETTER;
}

bool anonymizer_seal(struct anonymizer *anonymizer, struct error *error)
{
    const int digits = snprintf(NULL, 0, "%zu", anonymizer->aliases.count);
    struct text_list names = {0};

    if (anonymizer->met_pattern)
        return error_set(
            error, ERROR_REFUSED,
            "a HyperNode selects nodes by regexMatch, which new names would not match");
    if (anonymizer->met_claim)
        return error_set(error, ERROR_REFUSED,
                         "a ResourceClaim selects devices by CEL, which new names would not match");
    TABLE_EACH (struct alias, alias, &anonymizer->aliases)
        ARRAY_PUSH(&names, alias->name);
    ARRAY_SORT(&names, text_list_order);
    for (uint32_t rank = 0; rank < names.count; rank++) {
        struct alias *alias = table_find_named(&anonymizer->aliases, names.items[rank]);
        const char *index = index_suffix(alias->name);

        alias->replacement = arena_printf(&anonymizer->arena, "%c%0*u%s%s", letter_for(alias->name),
                                          digits, rank + 1, index ? "-x" : "", index ? index : "");
    }
    ARRAY_DEINIT(&names);
    anonymizer->sealed = true;
    return true;
}

struct doc anonymizer_apply(struct anonymizer *anonymizer, struct arena *arena,
                            const struct doc *manifest)
{
    const struct doc named = with_named_claims(arena, manifest);

    return replace(anonymizer, arena, "", &named);
}

void anonymizer_deinit(struct anonymizer *anonymizer)
{
    table_deinit(&anonymizer->aliases);
    arena_deinit(&anonymizer->arena);
}
