#include "core/record/decision.h"

#include "core/record/schema.h"

enum {
    USUAL_DECISION_BYTES = 256
};

const char *const DECISION_TYPE_NAMES[DECISION_TYPE_COUNT] = {
    [DECISION_UNKNOWN] = "",
    [DECISION_ENQUEUE] = "enqueue",
    [DECISION_DEQUEUE] = "dequeue",
    [DECISION_BIND] = "bind",
    [DECISION_EVICT] = "evict",
    [DECISION_PIPELINE] = "pipeline",
    [DECISION_UNSCHEDULABLE] = "unschedulable",
    [DECISION_PHASE] = "phase",
    [DECISION_UNPIPELINE] = "unpipeline",
    [DECISION_SCHEDULABLE] = "schedulable",
    [DECISION_STAMP] = "stamp",
    [DECISION_UNGATE] = "ungate",
};

const char *const PHASE_NAMES[PHASE_COUNT] = {
    [PHASE_NONE] = "",           [PHASE_PENDING] = "Pending", [PHASE_INQUEUE] = "Inqueue",
    [PHASE_RUNNING] = "Running", [PHASE_UNKNOWN] = "Unknown", [PHASE_COMPLETED] = "Completed",
};

static const struct field estimate_fields[] = {
    FIELD(struct start_estimate, start_ms),
    FIELD(struct start_estimate, made_ms),
    FIELD(struct start_estimate, guessed),
};
static const struct schema estimate_schema = SCHEMA(struct start_estimate, estimate_fields);

static const struct field reason_fields[] = {
    ENUM_FIELD(struct reason, code, REASON_NAMES),
    FIELD(struct reason, object),
    FIELD(struct reason, resource),
    FIELD(struct reason, detail),
    FIELD(struct reason, needed),
    FIELD(struct reason, available),
    FIELD(struct reason, limit),
    FIELD(struct reason, placed),
    FIELD(struct reason, minimum),
    FIELD(struct reason, nodes),
    STRUCT_FIELD(struct reason, estimate, estimate_schema),
};
static const struct schema reason_schema = SCHEMA(struct reason, reason_fields);

static const struct field decision_fields[] = {
    ENUM_FIELD(struct decision, type, DECISION_TYPE_NAMES),
    FIELD(struct decision, namespace),
    FIELD(struct decision, name),
    FIELD(struct decision, uid),
    FIELD(struct decision, podgroup),
    FIELD(struct decision, queue),
    FIELD(struct decision, node),
    FIELD(struct decision, action),
    FIELD(struct decision, gang),
    FIELD(struct decision, policy),
    FIELD(struct decision, beneficiary),
    ENUM_FIELD(struct decision, phase, PHASE_NAMES),
    FIELD(struct decision, nominate),
    STRUCT_FIELD(struct decision, reason, reason_schema),
    FIELD_AS(struct decision, assignment.volumes, "volumes"),
    FIELD_AS(struct decision, assignment.claims, "claims"),
    FIELD_AS(struct decision, assignment.annotations, "annotations"),
    FIELD_AS(struct decision, assignment.devices, "devices"),
    FIELD_AS(struct decision, assignment.lock, "lock"),
    FIELD_AS(struct decision, assignment.card_milli, "card_milli"),
};
const struct schema decision_schema = SCHEMA(struct decision, decision_fields);

static const struct field verdict_fields[] = {
    FIELD(struct verdict, cycle),
    FIELD(struct verdict, digest),
    FIELD(struct verdict, deadline_ms),
    FIELD(struct verdict, dry_run),
    LIST_FIELD(struct verdict, decisions, decision_schema),
    FIELD(struct verdict, memory),
    FIELD(struct verdict, answers),
};
static const struct schema verdict_schema = SCHEMA(struct verdict, verdict_fields);

bool decision_is_exported(const struct decision *decision)
{
    return decision->type >= DECISION_ENQUEUE && decision->type <= DECISION_PHASE;
}

bool decision_is_about_pod(const struct decision *decision)
{
    enum decision_type type = decision->type;

    return type == DECISION_BIND || type == DECISION_EVICT || type == DECISION_PIPELINE ||
           type == DECISION_UNPIPELINE || type == DECISION_UNGATE;
}

bool decision_is_intent(const struct decision *decision)
{
    switch (decision->type) {
    case DECISION_ENQUEUE:
    case DECISION_DEQUEUE:
    case DECISION_BIND:
    case DECISION_EVICT:
    case DECISION_PHASE:
    case DECISION_STAMP:
    case DECISION_UNGATE:
        return true;
    case DECISION_PIPELINE:
    case DECISION_UNPIPELINE:
        return decision->nominate;
    default:
        return false;
    }
}

void verdict_pack(struct buffer *out, const struct verdict *verdict)
{
    buffer_reserve(out, (size_t)USUAL_DECISION_BYTES * verdict->decisions.count);
    schema_pack(out, &verdict_schema, verdict);
}

bool verdict_unpack(struct arena *arena, struct bytes bytes, struct verdict *verdict,
                    struct error *error)
{
    *verdict = (struct verdict){0};
    return schema_unpack(arena, &verdict_schema, bytes, verdict, error) ||
           error_wrap(error, "verdict");
}
