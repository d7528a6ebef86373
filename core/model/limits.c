#include "core/model/limits.h"

#include "core/base/text.h"
#include "core/model/resource_claim.h"

/* What is counted: the entries of the lists and maps that have these keys, anywhere in the field.
 */
struct limit_measure {
    const char *noun;
    const char *keys[6]; /* None: the entries of the field itself. */
};

static const struct limit_measure ENTRIES = {"entries", {0}};
static const struct limit_measure HOST_PORTS = {"host ports", {"ports"}};
static const struct limit_measure AMOUNTS = {"requests and limits", {"requests", "limits"}};
static const struct limit_measure NODE_TERMS = {
    "terms", {"nodeSelectorTerms", "preferredDuringSchedulingIgnoredDuringExecution"}};
static const struct limit_measure TERMS = {"terms",
                                           {"requiredDuringSchedulingIgnoredDuringExecution",
                                            "preferredDuringSchedulingIgnoredDuringExecution"}};
static const struct limit_measure REQUIREMENTS = {
    "requirements", {"matchLabels", "matchExpressions", "matchFields", "matchLabelKeys"}};
static const struct limit_measure VALUES = {"values", {"values", "namespaces"}};

/* What becomes of a field that is past its limit. */
enum limit_trim {
    TRIM_REMOVE,
    TRIM_CUT,     /* Its first entries stay. */
    TRIM_NOTHING, /* It says what room a bound pod takes, and costs others little. */
};

struct object_limit {
    const char *path; /* A table ends with a row that has none. */
    const struct limit_measure *measure;
    size_t most;
    enum limit_trim trim;
};

/* clang-format off */
#define SELECTORS(path, values) \
    {path, &REQUIREMENTS, 128, TRIM_REMOVE}, {path, &VALUES, values, TRIM_REMOVE}

static const struct object_limit POD[] = {
    {"metadata.labels", &ENTRIES, 1024, TRIM_NOTHING},
    {"metadata.annotations", &ENTRIES, 256, TRIM_NOTHING},
    {"spec.containers", &ENTRIES, LIMIT_CONTAINERS, TRIM_NOTHING},
    {"spec.containers", &HOST_PORTS, 256, TRIM_NOTHING},
    {"spec.containers", &AMOUNTS, 2048, TRIM_NOTHING},
    {"spec.initContainers", &ENTRIES, LIMIT_CONTAINERS, TRIM_NOTHING},
    {"spec.initContainers", &HOST_PORTS, 256, TRIM_NOTHING},
    {"spec.initContainers", &AMOUNTS, 2048, TRIM_NOTHING},
    {"spec.volumes", &ENTRIES, 256, TRIM_CUT},
    {"spec.resourceClaims", &ENTRIES, 32, TRIM_CUT},
    {"spec.tolerations", &ENTRIES, 256, TRIM_CUT},
    {"spec.nodeSelector", &ENTRIES, 128, TRIM_REMOVE},
    {"spec.affinity.nodeAffinity", &NODE_TERMS, 128, TRIM_REMOVE},
    SELECTORS("spec.affinity.nodeAffinity", 16384),
    {"spec.affinity.podAffinity", &TERMS, 16, TRIM_REMOVE},
    SELECTORS("spec.affinity.podAffinity", 1024),
    {"spec.affinity.podAntiAffinity", &TERMS, 16, TRIM_REMOVE},
    SELECTORS("spec.affinity.podAntiAffinity", 1024),
    {"spec.topologySpreadConstraints", &ENTRIES, 16, TRIM_REMOVE},
    SELECTORS("spec.topologySpreadConstraints", 1024),
    {0}};
static const struct object_limit POD_GROUP[] = {
    {"metadata.annotations", &ENTRIES, 256, TRIM_NOTHING},
    {"spec.minResources", &ENTRIES, 256, TRIM_NOTHING},
    {"spec.minTaskMember", &ENTRIES, 1024, TRIM_REMOVE},
    {"spec.subGroupPolicy", &ENTRIES, 64, TRIM_REMOVE},
    SELECTORS("spec.subGroupPolicy", 1024),
    {0}};
static const struct object_limit VOLUME_CLAIM[] = {
    {"metadata.labels", &ENTRIES, 1024, TRIM_CUT},
    {"metadata.annotations", &ENTRIES, 256, TRIM_NOTHING},
    {"metadata.ownerReferences", &ENTRIES, 256, TRIM_CUT},
    {"spec.accessModes", &ENTRIES, 16, TRIM_CUT},
    {"spec.resources", &AMOUNTS, 256, TRIM_REMOVE},
    SELECTORS("spec.selector", 1024),
    {0}};
static const struct object_limit RESOURCE_QUOTA[] = {
    {"status.hard", &ENTRIES, 1024, TRIM_REMOVE}, {"status.used", &ENTRIES, 1024, TRIM_REMOVE}, {0}};
static const struct object_limit LABEL_OWNER[] = {{"spec.selector", &ENTRIES, 128, TRIM_REMOVE}, {0}};
static const struct object_limit SELECTOR_OWNER[] = {SELECTORS("spec.selector", 1024), {0}};
/* These are the API server's own, but for the last two. */
static const struct object_limit RESOURCE_CLAIM[] = {
    {"spec.devices.requests", &ENTRIES, CLAIM_LIST_LIMIT, TRIM_CUT},
    {"spec.devices.constraints", &ENTRIES, CLAIM_LIST_LIMIT, TRIM_CUT},
    {"status.reservedFor", &ENTRIES, 256, TRIM_NOTHING},
    {"metadata.ownerReferences", &ENTRIES, 256, TRIM_CUT},
    {"metadata.finalizers", &ENTRIES, 256, TRIM_CUT},
    {0}};

/* Only administrators write the kinds that have no table. */
static const struct object_limit *const LIMITS[KIND_COUNT] = {
    [KIND_POD] = POD,
    [KIND_POD_GROUP] = POD_GROUP,
    [KIND_VOLUME_CLAIM] = VOLUME_CLAIM,
    [KIND_RESOURCE_CLAIM] = RESOURCE_CLAIM,
    [KIND_RESOURCE_QUOTA] = RESOURCE_QUOTA,
    [KIND_DISRUPTION_BUDGET] = SELECTOR_OWNER,
    [KIND_SERVICE] = LABEL_OWNER,
    [KIND_REPLICATION_CONTROLLER] = LABEL_OWNER,
    [KIND_REPLICA_SET] = SELECTOR_OWNER,
    [KIND_STATEFUL_SET] = SELECTOR_OWNER,
};
/* clang-format on */

static bool is_counted(const struct limit_measure *measure, const char *key)
{
    for (const char *const *counted = measure->keys; *counted; counted++)
        if (text_equal(*counted, key))
            return true;
    return false;
}

static size_t count_within(const struct limit_measure *measure, const struct doc *doc)
{
    size_t count = 0;

    DOC_EACH_ITEM (item, doc)
        count += count_within(measure, item);
    DOC_EACH_MEMBER (member, doc)
        if (doc_count(&member->value))
            count += (is_counted(measure, member->key) ? member->value.count : 0) +
                     count_within(measure, &member->value);
    return count;
}

static size_t measured(const struct object_limit *limit, const struct doc *object)
{
    const struct doc *field = doc_path(object, limit->path);

    return limit->measure == &ENTRIES ? doc_count(field) : count_within(limit->measure, field);
}

/* The key that is too long, or nearest above a string that is; else NULL. */
static const char *find_long_text(const struct doc *doc, const char *key)
{
    const char *found = doc->type == DOC_STRING && doc->count > LIMIT_TEXT_BYTES ? key : NULL;

    DOC_EACH_ITEM (item, found ? NULL : doc)
        if ((found = find_long_text(item, key)))
            return found;
    DOC_EACH_MEMBER (member, doc) {
        if (member->key_size > LIMIT_TEXT_BYTES)
            return key;
        if ((found = find_long_text(&member->value, member->key)))
            return found;
    }
    return found;
}

bool limits_check(enum kind kind, const struct doc *object, size_t kept_bytes, struct error *error)
{
    const bool has_spec = doc_get(object, "spec");

    if (!LIMITS[kind])
        return true;
    for (const struct object_limit *limit = LIMITS[kind]; limit->path; limit++) {
        if (!has_spec && !memcmp(limit->path, "spec.", strlen("spec.")))
            continue;

        /* Each entry takes a byte or more, which spares an ordinary pod most of the rows. */
        size_t count = kept_bytes > limit->most ? measured(limit, object) : 0;

        if (count > limit->most)
            return error_set(error, ERROR_INPUT, "%s has %zu %s, and tephra's limit is %zu",
                             limit->path, count, limit->measure->noun, limit->most);
    }

    const char *key = kept_bytes > LIMIT_TEXT_BYTES ? find_long_text(object, "") : NULL;
    return !key ||
           error_set(error, ERROR_INPUT, "%.100s has a text over tephra's limit of %d bytes", key,
                     LIMIT_TEXT_BYTES);
}

static void cut_texts(struct arena *arena, struct doc *doc)
{
    if (doc->type == DOC_STRING && doc->count > LIMIT_TEXT_BYTES)
        *doc = doc_of_text(arena_copy_span(arena, doc->text, LIMIT_TEXT_BYTES));
    for (uint32_t i = 0; doc->type == DOC_LIST && i < doc->count; i++)
        cut_texts(arena, &doc->items[i]);
    if (doc->type != DOC_MAP)
        return;

    uint32_t kept = 0;
    for (uint32_t i = 0; i < doc->count; i++) {
        cut_texts(arena, &doc->members[i].value);
        if (doc->members[i].key_size <= LIMIT_TEXT_BYTES)
            doc->members[kept++] = doc->members[i];
    }
    doc->count = kept;
}

void limits_trim(struct arena *arena, enum kind kind, struct doc *object)
{
    if (!LIMITS[kind])
        return;
    for (const struct object_limit *limit = LIMITS[kind]; limit->path; limit++) {
        if (limit->trim == TRIM_NOTHING || measured(limit, object) <= limit->most)
            continue;

        struct doc *field = doc_open(arena, object, limit->path);
        if (limit->trim == TRIM_CUT)
            field->count = (uint32_t)limit->most;
        else
            *field = (struct doc){0};
    }
    cut_texts(arena, object);
}
