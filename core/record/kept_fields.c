/* No row may name a field that can hold a secret, or one that changes while nothing that matters
 * does, such as a heartbeat or a status that tephra itself reports. */
#include "core/record/kept_fields.h"

#include "core/base/text.h"
#include "core/record/device_keys.h"
#include "core/write.h"

static bool is_scheduling_key(const char *key)
{
    static const char *const prefixes[] = {
        "volcano.sh/",           "scheduling.k8s.io/", "scheduling.volcano.sh/",
        "volume.kubernetes.io/", "pv.kubernetes.io/",  "volume.beta.kubernetes.io/",
        "sla-waiting-time",      DECISION_ANNOTATION,  CARD_SHARES_ANNOTATION,
    };

    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(key, prefixes[i]))
            return true;
    return key_asks_for_devices(key) || key_gives_devices(key);
}

static bool is_node_key(const char *key)
{
    return text_starts_with(key, "volcano.sh/oversubscription-") || key_describes_cards(key) ||
           key_is_about_locks(key);
}

static bool is_driver_key(const char *key)
{
    return text_equal(key, "csi.storage.k8s.io/csi-driver-name");
}

static bool has_host_port(const struct doc *port)
{
    return doc_get(port, "hostPort");
}

static bool has_resources(const struct doc *status)
{
    return doc_get(status, "resources");
}

static bool is_scheduled_volume(const struct doc *volume)
{
    return doc_get(volume, "persistentVolumeClaim") || doc_get(volume, "ephemeral") ||
           doc_get(volume, "image");
}

static bool is_read_pod_condition(const struct doc *condition)
{
    const char *type = doc_text(doc_get(condition, "type"));

    return text_equal(type, "PodResizePending") ||
           (text_equal(doc_text(doc_get(condition, "status")), "True") &&
            (text_equal(type, "PodScheduled") || text_equal(type, "DisruptionTarget")));
}

static bool is_inqueued_condition(const struct doc *condition)
{
    return text_equal(doc_text(doc_get(condition, "type")), "Inqueued");
}

/* clang-format off */
#define ROWS(...) (const struct kept_field[]){__VA_ARGS__, {0}}
#define KEY(name) .key = "" name, .key_size = sizeof(name) - 1
#define TEXT(name) {KEY(name), .type = KEPT_TEXT}
#define INTEGER(name) {KEY(name), .type = KEPT_INTEGER}
#define BOOLEAN(name) {KEY(name), .type = KEPT_BOOLEAN}
#define TIME(name) {KEY(name), .type = KEPT_TIME}
#define QUANTITY(name) {KEY(name), .type = KEPT_QUANTITY}
#define TEXTS(name) {KEY(name), .type = KEPT_TEXT, .form = KEPT_LIST}
#define TEXT_MAP_OF(name, test) {KEY(name), .type = KEPT_TEXT, .form = KEPT_MAP, .keeps_key = (test)}
#define TEXT_MAP(name) TEXT_MAP_OF(name, NULL)
#define AMOUNTS(name) {KEY(name), .type = KEPT_QUANTITY, .form = KEPT_MAP}
#define STRUCT(name, rows) {KEY(name), .type = KEPT_STRUCT, .fields = (rows)}
#define PRESENT(name, rows) {KEY(name), .type = KEPT_STRUCT, .fields = (rows), .even_if_empty = true}
#define STRUCT_MAP(name, rows) {KEY(name), .type = KEPT_STRUCT, .form = KEPT_MAP, .fields = (rows)}
#define LIST_OF(name, test, rows) \
    {KEY(name), .type = KEPT_STRUCT, .form = KEPT_LIST, .fields = (rows), .keeps_item = (test)}
#define LIST(name, rows) LIST_OF(name, NULL, (rows))

#define IDENTITY TEXT("name"), TEXT("namespace"), TEXT("uid"), TIME("creationTimestamp")
#define ANNOTATIONS TEXT_MAP_OF("annotations", is_scheduling_key)
#define PLAIN_METADATA STRUCT("metadata", ROWS(IDENTITY))

/* Parts that several kinds share. */

static const struct kept_field NOTHING[] = {{0}};
static const struct kept_field EXPRESSION[] = {TEXT("key"), TEXT("operator"), TEXTS("values"), {0}};
static const struct kept_field SELECTOR[] = {
    TEXT_MAP("matchLabels"), LIST("matchExpressions", EXPRESSION), {0}};
static const struct kept_field NODE_TERM[] = {
    LIST("matchExpressions", EXPRESSION), LIST("matchFields", EXPRESSION), {0}};
static const struct kept_field NODE_SELECTOR[] = {LIST("nodeSelectorTerms", NODE_TERM), {0}};
static const struct kept_field RESOURCES[] = {AMOUNTS("requests"), AMOUNTS("limits"), {0}};
static const struct kept_field CONDITION[] = {
    TEXT("type"), TEXT("status"), TEXT("reason"), TIME("lastTransitionTime"), {0}};
static const struct kept_field OWNED_METADATA[] = {
    IDENTITY, TIME("deletionTimestamp"), TEXT_MAP("labels"), ANNOTATIONS,
    LIST("ownerReferences",
         ROWS(TEXT("apiVersion"), TEXT("kind"), TEXT("name"), TEXT("uid"), BOOLEAN("controller"))),
    {0}};

/* Pods. */

static const struct kept_field CONTAINER[] = {
    TEXT("name"), TEXT("image"), TEXT("restartPolicy"), STRUCT("resources", RESOURCES),
    LIST_OF("ports", has_host_port,
            ROWS(INTEGER("containerPort"), INTEGER("hostPort"), TEXT("hostIP"), TEXT("protocol"))),
    {0}};
static const struct kept_field CONTAINER_STATUS[] = {
    TEXT("name"), PRESENT("resources", ROWS(AMOUNTS("requests"))), AMOUNTS("allocatedResources"), {0}};
static const struct kept_field POD_TERM[] = {
    PRESENT("labelSelector", SELECTOR), TEXTS("namespaces"), PRESENT("namespaceSelector", SELECTOR),
    TEXT("topologyKey"), {0}};
static const struct kept_field POD_AFFINITY[] = {
    LIST("requiredDuringSchedulingIgnoredDuringExecution", POD_TERM),
    LIST("preferredDuringSchedulingIgnoredDuringExecution",
         ROWS(INTEGER("weight"), STRUCT("podAffinityTerm", POD_TERM))),
    {0}};
static const struct kept_field NODE_AFFINITY[] = {
    PRESENT("requiredDuringSchedulingIgnoredDuringExecution", NODE_SELECTOR),
    LIST("preferredDuringSchedulingIgnoredDuringExecution",
         ROWS(INTEGER("weight"), STRUCT("preference", NODE_TERM))),
    {0}};
static const struct kept_field POD_SPEC[] = {
    TEXT("schedulerName"), TEXT("priorityClassName"), INTEGER("priority"), TEXT("preemptionPolicy"),
    INTEGER("terminationGracePeriodSeconds"), INTEGER("activeDeadlineSeconds"),
    LIST("containers", CONTAINER), LIST("initContainers", CONTAINER),
    STRUCT("resources", RESOURCES), AMOUNTS("overhead"), TEXT_MAP("nodeSelector"),
    STRUCT("affinity", ROWS(STRUCT("nodeAffinity", NODE_AFFINITY), STRUCT("podAffinity", POD_AFFINITY),
                            STRUCT("podAntiAffinity", POD_AFFINITY))),
    LIST("tolerations", ROWS(TEXT("key"), TEXT("operator"), TEXT("value"), TEXT("effect"))),
    LIST("topologySpreadConstraints",
         ROWS(INTEGER("maxSkew"), TEXT("topologyKey"), TEXT("whenUnsatisfiable"),
              PRESENT("labelSelector", SELECTOR), INTEGER("minDomains"), TEXT("nodeAffinityPolicy"),
              TEXT("nodeTaintsPolicy"), TEXTS("matchLabelKeys"))),
    LIST("schedulingGates", ROWS(TEXT("name"))),
    LIST("resourceClaims",
         ROWS(TEXT("name"), TEXT("resourceClaimName"), TEXT("resourceClaimTemplateName"))),
    LIST_OF("volumes", is_scheduled_volume,
            ROWS(TEXT("name"), STRUCT("persistentVolumeClaim", ROWS(TEXT("claimName"))),
                 PRESENT("ephemeral", NOTHING), STRUCT("image", ROWS(TEXT("reference"))))),
    TEXT("nodeName"), {0}};
static const struct kept_field POD[] = {
    STRUCT("metadata", OWNED_METADATA), STRUCT("spec", POD_SPEC),
    STRUCT("status", ROWS(TEXT("phase"), TEXT("nominatedNodeName"), TIME("startTime"),
                          LIST_OF("conditions", is_read_pod_condition, CONDITION),
                          LIST("resourceClaimStatuses", ROWS(TEXT("name"), TEXT("resourceClaimName"))),
                          LIST_OF("containerStatuses", has_resources, CONTAINER_STATUS),
                          LIST_OF("initContainerStatuses", has_resources, CONTAINER_STATUS))),
    {0}};

/* Volcano's kinds. */

static const struct kept_field NETWORK_TOPOLOGY[] = {
    TEXT("mode"), INTEGER("highestTierAllowed"), TEXT("highestTierName"), {0}};
static const struct kept_field POD_GROUP[] = {
    STRUCT("metadata", ROWS(IDENTITY, TEXT_MAP("labels"), ANNOTATIONS,
                            LIST("ownerReferences", ROWS(TEXT("kind"), TEXT("name"))))),
    STRUCT("spec", ROWS(
        INTEGER("minMember"), TEXT("queue"), TEXT("priorityClassName"),
        {KEY("minTaskMember"), .type = KEPT_INTEGER, .form = KEPT_MAP},
        {KEY("minResources"), .type = KEPT_QUANTITY, .form = KEPT_MAP, .even_if_empty = true},
        PRESENT("networkTopology", NETWORK_TOPOLOGY),
        LIST("subGroupPolicy",
             ROWS(TEXT("name"), INTEGER("subGroupSize"), INTEGER("minSubGroups"),
                  PRESENT("labelSelector", SELECTOR), TEXTS("matchLabelKeys"),
                  PRESENT("networkTopology", NETWORK_TOPOLOGY))))),
    STRUCT("status", ROWS(TEXT("phase"), LIST_OF("conditions", is_inqueued_condition, CONDITION))),
    {0}};
static const struct kept_field NODE_GROUPS[] = {
    TEXTS("requiredDuringSchedulingIgnoredDuringExecution"),
    TEXTS("preferredDuringSchedulingIgnoredDuringExecution"), {0}};
static const struct kept_field QUEUE[] = {
    STRUCT("metadata", ROWS(IDENTITY, ANNOTATIONS)),
    STRUCT("spec", ROWS(
        INTEGER("weight"), INTEGER("priority"), BOOLEAN("reclaimable"), TEXT("parent"),
        AMOUNTS("capability"), AMOUNTS("deserved"), STRUCT("guarantee", ROWS(AMOUNTS("resource"))),
        PRESENT("affinity", ROWS(STRUCT("nodeGroupAffinity", NODE_GROUPS),
                                 STRUCT("nodeGroupAntiAffinity", NODE_GROUPS))),
        TEXT("schedulerPolicy"), TEXT("SchedulerPolicy"), TEXT("dequeueStrategy"))),
    STRUCT("status", ROWS(TEXT("state"))), {0}};
static const struct kept_field HYPER_NODE[] = {
    PLAIN_METADATA,
    STRUCT("spec", ROWS(INTEGER("tier"), TEXT("tierName"), LIST("members", ROWS(
        TEXT("type"),
        STRUCT("selector", ROWS(STRUCT("exactMatch", ROWS(TEXT("name"))),
                                STRUCT("regexMatch", ROWS(TEXT("pattern"))),
                                PRESENT("labelMatch", SELECTOR))))))),
    {0}};
static const struct kept_field NODE_SHARD[] = {
    PLAIN_METADATA, STRUCT("spec", ROWS(TEXTS("nodesDesired"))),
    STRUCT("status", ROWS(TEXTS("nodesInUse"))), {0}};

/* Nodes. */

static const struct kept_field NODE[] = {
    STRUCT("metadata",
           ROWS(IDENTITY, TEXT_MAP("labels"), TEXT_MAP_OF("annotations", is_node_key))),
    STRUCT("spec", ROWS(BOOLEAN("unschedulable"),
                        LIST("taints", ROWS(TEXT("key"), TEXT("value"), TEXT("effect"))))),
    STRUCT("status", ROWS(AMOUNTS("allocatable"), AMOUNTS("capacity"),
                          LIST("images", ROWS(TEXTS("names"), INTEGER("sizeBytes"))))),
    {0}};
static const struct kept_field NODE_USAGE[] = {
    PLAIN_METADATA,
    STRUCT("status", ROWS(TIME("time"), QUANTITY("cpuPercent"), QUANTITY("memoryPercent"))), {0}};

static const struct kept_field NUMA_TOPOLOGY[] = {
    PLAIN_METADATA,
    STRUCT("spec", ROWS(
        TEXT_MAP("policies"), TEXT_MAP("resReserved"),
        STRUCT("numares", ROWS(STRUCT("cpu", ROWS(TEXT("allocatable"))))),
        {KEY("cpuDetail"), .type = KEPT_STRUCT, .form = KEPT_MAP,
         .fields = ROWS(INTEGER("numa"), INTEGER("socket"), INTEGER("core"))},
        LIST("podAllocations", ROWS(
            TEXT("namespace"), TEXT("name"), TEXT("uid"),
            LIST("containerAllocations", ROWS(STRUCT("allocations", ROWS(TEXT("cpu"))))))))),
    {0}};

/* The device ConfigMap. A watcher has put the parsed document in the place of its text. */

static const struct kept_field NVIDIA_CONFIG[] = {
    TEXT("resourceCountName"), TEXT("resourceMemoryName"), TEXT("resourceCoreName"),
    TEXT("resourceMemoryPercentageName"), INTEGER("gpuMemoryFactor"),
    LIST("knownMigGeometries", ROWS(TEXTS("models"), LIST("allowedGeometries", ROWS(
        TEXT("group"), LIST("geometries", ROWS(TEXT("name"), INTEGER("memory"), INTEGER("count"))))))),
    {0}};
static const struct kept_field ASCEND_CONFIG[] = {
    TEXT("commonWord"), TEXT("resourceName"), TEXT("resourceMemoryName"),
    INTEGER("memoryAllocatable"), INTEGER("memoryCapacity"),
    LIST("templates", ROWS(TEXT("name"), INTEGER("memory"))), {0}};
static const struct kept_field CONFIG_MAP[] = {
    PLAIN_METADATA,
    STRUCT("data", ROWS(PRESENT(DEVICE_CONFIG_KEY, ROWS(
        STRUCT("nvidia", NVIDIA_CONFIG),
        STRUCT("vnpus", ROWS(BOOLEAN("hamiVnpuCore"), LIST("configs", ASCEND_CONFIG))))))),
    {0}};

/* Storage. */

static const struct kept_field STORAGE_CLASS[] = {
    PLAIN_METADATA, TEXT("provisioner"), TEXT("volumeBindingMode"),
    TEXT_MAP_OF("parameters", is_driver_key),
    LIST("allowedTopologies", ROWS(LIST("matchLabelExpressions", EXPRESSION))), {0}};
static const struct kept_field CSI_DRIVER[] = {
    PLAIN_METADATA, STRUCT("spec", ROWS(BOOLEAN("storageCapacity"))), {0}};
static const struct kept_field CSI_NODE[] = {
    PLAIN_METADATA,
    STRUCT("spec", ROWS(LIST("drivers", ROWS(TEXT("name"),
                                             STRUCT("allocatable", ROWS(INTEGER("count"))))))),
    {0}};
static const struct kept_field CSI_STORAGE_CAPACITY[] = {
    PLAIN_METADATA, TEXT("storageClassName"), PRESENT("nodeTopology", SELECTOR),
    QUANTITY("capacity"), QUANTITY("maximumVolumeSize"), {0}};
static const struct kept_field VOLUME[] = {
    STRUCT("metadata", OWNED_METADATA),
    STRUCT("spec", ROWS(
        TEXT("storageClassName"), AMOUNTS("capacity"), TEXTS("accessModes"), TEXT("volumeMode"),
        TEXT("volumeAttributesClassName"),
        STRUCT("claimRef", ROWS(TEXT("namespace"), TEXT("name"), TEXT("uid"))),
        STRUCT("nodeAffinity", ROWS(PRESENT("required", NODE_SELECTOR))),
        STRUCT("csi", ROWS(TEXT("driver"), TEXT("volumeHandle"))),
        STRUCT("awsElasticBlockStore", ROWS(TEXT("volumeID"))),
        STRUCT("gcePersistentDisk", ROWS(TEXT("pdName"))), STRUCT("azureDisk", ROWS(TEXT("diskURI"))),
        STRUCT("cinder", ROWS(TEXT("volumeID"))), STRUCT("portworxVolume", ROWS(TEXT("volumeID"))))),
    STRUCT("status", ROWS(TEXT("phase"))), {0}};
static const struct kept_field VOLUME_CLAIM[] = {
    STRUCT("metadata", OWNED_METADATA),
    STRUCT("spec", ROWS(TEXT("storageClassName"), TEXT("volumeName"), TEXTS("accessModes"),
                        TEXT("volumeMode"), TEXT("volumeAttributesClassName"),
                        STRUCT("resources", RESOURCES), PRESENT("selector", SELECTOR))),
    STRUCT("status", ROWS(TEXT("phase"))), {0}};
static const struct kept_field VOLUME_ATTACHMENT[] = {
    PLAIN_METADATA,
    STRUCT("spec", ROWS(TEXT("attacher"), TEXT("nodeName"),
                        STRUCT("source", ROWS(TEXT("persistentVolumeName"))))),
    {0}};

/* Dynamic resource allocation. A claim's `config` is its owner's and may hold anything, so it is
 * not kept: it is copied into the allocation only as that is written. A class's has to be kept. */

#define DEVICE_SELECTORS LIST("selectors", ROWS(STRUCT("cel", ROWS(TEXT("expression")))))
#define DEVICE_REQUEST \
    TEXT("deviceClassName"), DEVICE_SELECTORS, TEXT("allocationMode"), INTEGER("count"), \
    LIST("tolerations", ROWS(TEXT("key"), TEXT("operator"), TEXT("value"), TEXT("effect"), \
                             INTEGER("tolerationSeconds"))), \
    STRUCT("capacity", ROWS(AMOUNTS("requests")))

static const struct kept_field DEVICE_CLASS[] = {
    PLAIN_METADATA,
    STRUCT("spec", ROWS(DEVICE_SELECTORS, LIST("config", ROWS(
        STRUCT("opaque", ROWS(TEXT("driver"), {KEY("parameters"), .type = KEPT_ANY})))))),
    {0}};
static const struct kept_field DEVICE[] = {
    TEXT("name"),
    STRUCT_MAP("attributes", ROWS({KEY("string"), .type = KEPT_TEXT, .even_if_empty = true},
                                  INTEGER("int"), BOOLEAN("bool"), TEXT("version"))),
    STRUCT_MAP("capacity", ROWS(QUANTITY("value"))),
    LIST("taints", ROWS(TEXT("key"), TEXT("value"), TEXT("effect"))),
    TEXT("nodeName"), PRESENT("nodeSelector", NODE_SELECTOR), BOOLEAN("allNodes"),
    BOOLEAN("bindsToNode"), BOOLEAN("allowMultipleAllocations"), TEXTS("bindingConditions"),
    LIST("consumesCounters", ROWS(TEXT("counterSet"))), {0}};
static const struct kept_field RESOURCE_SLICE[] = {
    PLAIN_METADATA,
    STRUCT("spec", ROWS(
        TEXT("driver"),
        STRUCT("pool", ROWS(TEXT("name"), INTEGER("generation"), INTEGER("resourceSliceCount"))),
        TEXT("nodeName"), PRESENT("nodeSelector", NODE_SELECTOR), BOOLEAN("allNodes"),
        BOOLEAN("perDeviceNodeSelection"), LIST("devices", DEVICE))),
    {0}};
static const struct kept_field RESOURCE_CLAIM[] = {
    STRUCT("metadata", ROWS(
        IDENTITY, TIME("deletionTimestamp"), TEXTS("finalizers"),
        LIST("ownerReferences",
             ROWS(TEXT("apiVersion"), TEXT("kind"), TEXT("name"), TEXT("uid"), BOOLEAN("controller"))))),
    STRUCT("spec", ROWS(STRUCT("devices", ROWS(
        LIST("requests", ROWS(TEXT("name"), STRUCT("exactly", ROWS(DEVICE_REQUEST, BOOLEAN("adminAccess"))),
                              LIST("firstAvailable", ROWS(TEXT("name"), DEVICE_REQUEST)))),
        LIST("constraints",
             ROWS(TEXTS("requests"), TEXT("matchAttribute"), TEXT("distinctAttribute"))))))),
    STRUCT("status", ROWS(
        PRESENT("allocation", ROWS(
            STRUCT("devices", ROWS(LIST("results", ROWS(
                TEXT("request"), TEXT("driver"), TEXT("pool"), TEXT("device"), BOOLEAN("adminAccess"),
                TEXT("shareID"))))),
            PRESENT("nodeSelector", NODE_SELECTOR))),
        LIST("reservedFor", ROWS(TEXT("apiGroup"), TEXT("resource"), TEXT("name"), TEXT("uid"))))),
    {0}};

/* The rest. */

static const struct kept_field NAMESPACE[] = {STRUCT("metadata", ROWS(IDENTITY, TEXT_MAP("labels"))), {0}};
static const struct kept_field PRIORITY_CLASS[] = {
    PLAIN_METADATA, INTEGER("value"), BOOLEAN("globalDefault"), TEXT("preemptionPolicy"), {0}};
static const struct kept_field RESOURCE_QUOTA[] = {
    PLAIN_METADATA, STRUCT("status", ROWS(AMOUNTS("hard"), AMOUNTS("used"))), {0}};
static const struct kept_field DISRUPTION_BUDGET[] = {
    PLAIN_METADATA, STRUCT("spec", ROWS(PRESENT("selector", SELECTOR))),
    STRUCT("status", ROWS(INTEGER("disruptionsAllowed"), INTEGER("currentHealthy"),
                          TEXT_MAP("disruptedPods"))), {0}};
static const struct kept_field LABEL_OWNER[] = {
    PLAIN_METADATA, STRUCT("spec", ROWS(TEXT_MAP("selector"))), {0}};
static const struct kept_field SELECTOR_OWNER[] = {
    PLAIN_METADATA, STRUCT("spec", ROWS(PRESENT("selector", SELECTOR))), {0}};
/* clang-format on */

const struct kept_field *kept_fields(enum kind kind)
{
    static const struct kept_field *const tables[KIND_COUNT] = {
        [KIND_UNKNOWN] = NOTHING,
        [KIND_NAMESPACE] = NAMESPACE,
        [KIND_PRIORITY_CLASS] = PRIORITY_CLASS,
        [KIND_QUEUE] = QUEUE,
        [KIND_CONFIG_MAP] = CONFIG_MAP,
        [KIND_NODE] = NODE,
        [KIND_NUMA_TOPOLOGY] = NUMA_TOPOLOGY,
        [KIND_NODE_USAGE] = NODE_USAGE,
        [KIND_HYPER_NODE] = HYPER_NODE,
        [KIND_NODE_SHARD] = NODE_SHARD,
        [KIND_STORAGE_CLASS] = STORAGE_CLASS,
        [KIND_CSI_DRIVER] = CSI_DRIVER,
        [KIND_CSI_NODE] = CSI_NODE,
        [KIND_CSI_STORAGE_CAPACITY] = CSI_STORAGE_CAPACITY,
        [KIND_VOLUME] = VOLUME,
        [KIND_VOLUME_CLAIM] = VOLUME_CLAIM,
        [KIND_VOLUME_ATTACHMENT] = VOLUME_ATTACHMENT,
        [KIND_DEVICE_CLASS] = DEVICE_CLASS,
        [KIND_RESOURCE_SLICE] = RESOURCE_SLICE,
        [KIND_RESOURCE_CLAIM] = RESOURCE_CLAIM,
        [KIND_RESOURCE_QUOTA] = RESOURCE_QUOTA,
        [KIND_DISRUPTION_BUDGET] = DISRUPTION_BUDGET,
        [KIND_SERVICE] = LABEL_OWNER,
        [KIND_REPLICATION_CONTROLLER] = LABEL_OWNER,
        [KIND_REPLICA_SET] = SELECTOR_OWNER,
        [KIND_STATEFUL_SET] = SELECTOR_OWNER,
        [KIND_POD_GROUP] = POD_GROUP,
        [KIND_POD] = POD,
    };

    return tables[kind];
}
