#include "tools/api/views.h"

/* clang-format off */
#define ABOUT_A_RANGE "namespace as_of at since until"
#define GAPS {"gaps", "cause since until message", NULL}
#define SHARES(path) {path, "queue resource allocated pending capability deserved borrowed", NULL}
#define HOURS(path, texts) \
    {path, texts, NULL}, {path ".resource_hours", "", NULL}, {path ".lost_resource_hours", "", NULL}
#define EVICTIONS(path) \
    {path, "", NULL},   \
    {path ".latest", "node time action policy outcome queue reason message", "pod for"}
#define INCIDENTS                                                                                \
    {"incidents", "type began ended summary next reason cause queues resource idle allocatable", \
     NULL},                                                                                      \
    {"incidents.jobs", "namespace job podgroup queue role", NULL}
/* clang-format on */

/* Its subject is a job, a PodGroup or a pod: the others have no namespace, and are refused. */
const struct visible_map EXPLAIN_VIEW[] = {
    {"", "kind namespace name as_of summary notes state podgroup queue phase node", NULL},
    GAPS,
    {"timeline", "time event reason message pod", NULL},
    {"waits", "reason", NULL},
    HOURS("hours", ""),
    EVICTIONS("evictions"),
    EVICTIONS("evictions_for"),
    {"overtaken", "", "first"},
    {"wait", "reason message since time remedies_at estimated_start", "due_to"},
    {"wait.claims", "claim message", NULL},
    {"wait.no_eviction", "action cause message queue", NULL},
    {"wait.remedies", "effect message", NULL},
    {"wait.remedies.changes", "change message object resource from to domain replaced", NULL},
    {"wait.remaining", "reason message", NULL},
    {"wait.holders", "resource", NULL},
    {"wait.holders.largest", "queue held reserved created node", "podgroup pod"},
    SHARES("wait.shares"),
    {"wait.nodes", "pod request", NULL},
    {"wait.nodes.refusals", "filter message", NULL},
    {"wait.nodes.devices", "node message", NULL},
    {"wait.nodes.nearest", "node lacks message", "held_by"},
    {"wait.nodes.free", "resource needed total most_on_a_node", NULL},
    {"wait.domains", "domain reason message", NULL},
    {"eviction", "pod node time action policy outcome reason message for_queue for_request",
     "for for_podgroup"},
    {"eviction.beneficiary", "time node message", NULL},
    SHARES("eviction.shares"),
    {"eviction.pods", "queue message", "pod"},
    {"placement", "pod node time action policy outcome message", NULL},
    {"placement.top", "node", NULL},
    {"placement.top.scores", "", NULL},
    {NULL, NULL, NULL},
};

const struct visible_map JOBS_VIEW[] = {
    {"", ABOUT_A_RANGE " queue", NULL},
    GAPS,
    {"jobs",
     "namespace job podgroup queue state reason message created started request "
     "estimated_start estimate_rests_on",
     "due_to"},
    {NULL, NULL, NULL},
};

const struct visible_map INCIDENTS_VIEW[] = {
    {"", ABOUT_A_RANGE, NULL},
    GAPS,
    INCIDENTS,
    {NULL, NULL, NULL},
};

/* The command has counted the namespace's pods alone. */
const struct visible_map USAGE_VIEW[] = {
    {"", ABOUT_A_RANGE, NULL},
    GAPS,
    HOURS("rows", "namespace job podgroup queue"),
    {"rows.labels", "*", NULL},
    {"rows.node_labels", "*", NULL},
    HOURS("total", ""),
    {NULL, NULL, NULL},
};

/* The command has taken the namespace's jobs alone. Other jobs are only among the `texts`. */
const struct visible_map REPORT_VIEW[] = {
    {"", ABOUT_A_RANGE " stages texts", NULL},
    GAPS,
    INCIDENTS,
    {"capacity", "name", NULL},
    {"queues", "name", NULL},
    {"rest", "name", NULL},
    {"lull", "", NULL},
    {"reasons", "name example", NULL},
    {"groups", "podgroup", "name"},
    {NULL, NULL, NULL},
};
