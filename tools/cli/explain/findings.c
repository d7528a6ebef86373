#include "tools/cli/explain/findings.h"

#include "replay/explain/inquiry.h"
#include "tools/cli/explain/tables.h"
#include "tools/cli/terminal.h"

static const char *text_at(const struct doc *map, const char *path)
{
    return doc_text(doc_path(map, path));
}

static int64_t integer_at(const struct doc *map, const char *path)
{
    return doc_integer(doc_path(map, path), 0);
}

static void say(const char *label, enum style style, const char *text)
{
    terminal_print(STYLE_BOLD, "  %-10s ", label);
    terminal_line(style, "%s", text);
}

static const char *joined(struct arena *arena, const struct doc *texts)
{
    const char *line = "";

    DOC_EACH_ITEM (text, texts)
        line = arena_printf(arena, "%s%s%s", line, *line ? ", " : "", doc_text(text));
    return line;
}

/* The answer. */

static bool is_too_large(const struct doc *map)
{
    return text_equal(text_at(map, "reason"), REASON_NAMES[REASON_NODE_TOO_SMALL]);
}

static const char *proviso(struct arena *arena, const struct doc *remedy)
{
    const int64_t rivals = integer_at(remedy, "guessed_rivals");

    return rivals ? arena_printf(arena,
                                 ", unless %s admitted with it brought more than minMember pods",
                                 counted(arena, rivals, "other job"))
                  : "";
}

static void say_wait(struct arena *arena, const struct doc *wait)
{
    const struct doc *remedies = doc_get(wait, "remedies");
    const bool ongoing = doc_boolean(doc_get(wait, "ongoing"), false);

    if (ongoing)
        say("Waits", STYLE_WARNING, text_at(wait, "message"));
    else
        say("Waited", STYLE_PLAIN,
            arena_printf(arena, "%s: %s", cell_text(arena, wait, "duration_ms"),
                         text_at(wait, "message")));
    if (doc_get(wait, "due_to"))
        say("Due to", STYLE_PLAIN, text_at(wait, "due_to"));
    DOC_EACH_ITEM (remedy, remedies)
        say(remedy == remedies->items ? "Remedy" : "or", STYLE_GOOD,
            arena_printf(arena, "%s would have started it%s (checked as of %s)",
                         text_at(remedy, "message"), proviso(arena, remedy),
                         text_at(wait, "remedies_at")));
    if (remedies && !doc_count(remedies))
        say("Remedy", STYLE_PLAIN,
            is_too_large(wait) || is_too_large(doc_get(wait, "remaining"))
                ? "none: no node could hold one of its pods, even if it were empty"
                : "none found in quotas, shares, priority, or more nodes like those there are");
    if (doc_get(wait, "remaining"))
        say("Even then", STYLE_WARNING, text_at(wait, "remaining.message"));
}

static void say_overtaken(struct arena *arena, const struct doc *overtaken)
{
    const int64_t groups = integer_at(overtaken, "groups");

    if (groups)
        say("Overtaken", STYLE_PLAIN,
            arena_printf(arena, "by %s%s, %" PRId64 " from its own queue",
                         doc_boolean(doc_get(overtaken, "complete"), true) ? "" : "at least ",
                         counted(arena, groups, "later job"), integer_at(overtaken, "in_queue")));
}

static void say_eviction(struct arena *arena, const struct doc *eviction)
{
    const char *policy = text_at(eviction, "policy");

    say("Evicted", STYLE_BAD,
        arena_printf(arena, "%s from %s at %s by %s%s%s in cycle %" PRId64 ": %s",
                     text_at(eviction, "pod"), text_at(eviction, "node"), text_at(eviction, "time"),
                     text_at(eviction, "action"), *policy ? " under policy " : "", policy,
                     integer_at(eviction, "cycle"), text_at(eviction, "message")));
    if (doc_get(eviction, "for"))
        say("For", STYLE_PLAIN,
            arena_printf(arena, "%s, which %s", text_at(eviction, "for"),
                         text_at(eviction, "beneficiary.message")));
}

static void say_placement(struct arena *arena, const struct doc *placement)
{
    const char *why = text_at(placement, "message");

    say("Placed", STYLE_PLAIN,
        arena_printf(arena, "on %s by %s in cycle %" PRId64 "%s%s", text_at(placement, "node"),
                     text_at(placement, "action"), integer_at(placement, "cycle"), *why ? ": " : "",
                     why));
}

static void say_totals(struct arena *arena, const struct doc *waits)
{
    struct doc parts = DOC_EMPTY_LIST;

    DOC_EACH_ITEM (wait, waits)
        if (integer_at(wait, "duration_ms") > SECOND_MS)
            doc_push(arena, &parts,
                     doc_of_text(arena_printf(arena, "%s %s", cell_text(arena, wait, "duration_ms"),
                                              text_at(wait, "reason"))));
    if (parts.count > 1)
        say("In all", STYLE_PLAIN, joined(arena, &parts));
}

/* "80.0 nvidia.com/gpu, 160.0 cpu" */
static const char *hours_text(struct arena *arena, const struct doc *hours, const char *prefix)
{
    struct doc parts = DOC_EMPTY_LIST;

    DOC_EACH_MEMBER (resource, doc_get(hours, arena_printf(arena, "%sresource_hours", prefix)))
        doc_push(arena, &parts,
                 doc_of_text(
                     arena_printf(arena, "%.1f %s", doc_real(&resource->value, 0), resource->key)));
    doc_push(arena, &parts,
             doc_of_text(arena_printf(
                 arena, "%.1f cpu",
                 doc_real(doc_get(hours, arena_printf(arena, "%scpu_hours", prefix)), 0))));
    return joined(arena, &parts);
}

static void say_story(struct arena *arena, const struct doc *finding)
{
    const int64_t against = integer_at(finding, "evictions.count");
    const int64_t made = integer_at(finding, "evictions_for.count");
    const int64_t groups = integer_at(finding, "podgroups");
    const struct doc *hours = doc_get(finding, "hours");

    if (against)
        say("Evictions", STYLE_BAD,
            arena_printf(arena, "%s in all%s", counted(arena, against, "pod"),
                         groups > 1 ? arena_printf(arena, ", over %" PRId64 " PodGroups", groups)
                                    : ""));
    if (against && hours)
        say("Lost", STYLE_BAD,
            arena_printf(arena, "hours: %s (of %s)", hours_text(arena, hours, "lost_"),
                         hours_text(arena, hours, "")));
    if (made)
        say("Room made", STYLE_PLAIN,
            arena_printf(arena, "%s for it", counted(arena, made, "eviction")));
}

static void say_settings(struct arena *arena, const struct doc *queue)
{
    const char *policy = text_at(queue, "policy");

    say("Settings", STYLE_PLAIN,
        arena_printf(arena, "weight %" PRId64 ", priority %" PRId64 ", %sreclaimable, %s%s",
                     integer_at(queue, "weight"), integer_at(queue, "priority"),
                     doc_boolean(doc_get(queue, "reclaimable"), false) ? "" : "not ",
                     *policy ? "policy " : "the global conf", policy));
}

static void print_answer(struct arena *arena, const struct doc *finding)
{
    terminal_line(STYLE_BOLD, "%s", text_at(finding, "summary"));
    if (doc_get(finding, "eviction"))
        say_eviction(arena, doc_get(finding, "eviction"));
    say_story(arena, finding);
    if (doc_get(finding, "placement"))
        say_placement(arena, doc_get(finding, "placement"));
    if (doc_get(finding, "wait"))
        say_wait(arena, doc_get(finding, "wait"));
    say_totals(arena, doc_get(finding, "waits"));
    say_overtaken(arena, doc_get(finding, "overtaken"));
    if (doc_get(finding, "weight"))
        say_settings(arena, finding);
    if (doc_get(finding, "taints"))
        say("Taints", STYLE_PLAIN, joined(arena, doc_get(finding, "taints")));
    if (doc_get(finding, "duration_us"))
        say("Took", STYLE_PLAIN, cell_text(arena, finding, "duration_us"));
    if (doc_get(finding, "conf_changed"))
        say("Conf", STYLE_WARNING, "it was the first cycle under a changed conf");
    say("As of", STYLE_DIM, text_at(finding, "as_of"));
    DOC_EACH_ITEM (gap, doc_get(finding, "gaps"))
        say("Gap", STYLE_WARNING, text_at(gap, "message"));
    DOC_EACH_ITEM (note, doc_get(finding, "notes"))
        say("Note", STYLE_WARNING, doc_text(note));
}

/* The evidence. */

static void print_shares(struct arena *arena, const char *title, const struct doc *shares)
{
    table_print_abridged(arena, title, shares,
                         "QUEUE=queue,RESOURCE=resource,>ALLOCATED=allocated,>DESERVED=deserved,"
                         ">CAPABILITY=capability,>PENDING=pending,>SHARE=share");
}

static void print_holders(struct arena *arena, const struct doc *holders)
{
    const struct doc *largest = doc_get(holders, "largest");
    const int64_t groups = integer_at(holders, "groups");
    const char *title = arena_printf(arena, "Who held %s", text_at(holders, "resource"));

    if (groups > doc_count(largest))
        title = arena_printf(arena, "%s (the largest of %" PRId64 " groups)", title, groups);
    table_print(arena, title, largest,
                "PODGROUP=podgroup,QUEUE=queue,POD=pod,SCHEDULER=scheduler,NODE=node,>HELD=held,"
                ">RESERVED=reserved,CREATED=created");
}

static void print_nodes(struct arena *arena, const struct doc *nodes)
{
    const int64_t placed = integer_at(nodes, "placed");
    const char *title = arena_printf(arena, "Why no node took %s", text_at(nodes, "pod"));

    if (placed)
        title = arena_printf(arena, "%s, after %s had room", title,
                             counted(arena, placed, "other member"));
    table_print_abridged(arena, title, doc_get(nodes, "refusals"),
                         ">NODES=nodes,FILTER=filter,COMPLAINT=message");
    table_print(arena, "Nearest misses", doc_get(nodes, "nearest"),
                "NODE=node,LACKS=lacks,HELD BY=held_by,COMPLAINT=message");
    table_print(arena, "Their cards and CPUs", doc_get(nodes, "devices"),
                "NODE=node,WHY NOT=message");
    table_print(arena, "Free on the nodes that suit it", doc_get(nodes, "free"),
                "RESOURCE=resource,>NEEDED=needed,>IN ALL=total,>MOST ON A NODE=most_on_a_node");
}

static void print_wait(struct arena *arena, const struct doc *wait)
{
    table_print(arena, "Its volume claims", doc_get(wait, "claims"), "CLAIM=claim,STATE=message");
    table_print(arena, "Why no pod was evicted for it", doc_get(wait, "no_eviction"),
                "ACTION=action,QUEUE=queue,>PODS=pods,WHY NOT=message");
    table_print_abridged(arena, "Topology domains", doc_get(wait, "domains"),
                         "DOMAIN=domain,>TIER=tier,WHY NOT=message");
    print_nodes(arena, doc_get(wait, "nodes"));
    print_shares(arena, "Shares", doc_get(wait, "shares"));
    print_holders(arena, doc_get(wait, "holders"));
}

static void print_eviction(struct arena *arena, const struct doc *eviction)
{
    print_shares(arena, "Shares before the eviction", doc_get(eviction, "shares"));
    table_print_abridged(
        arena,
        arena_printf(arena, "Pods on %s, when %s (priority %" PRId64 ") needed %s",
                     text_at(eviction, "node"), text_at(eviction, "for"),
                     integer_at(eviction, "for_priority"), text_at(eviction, "for_request")),
        doc_get(eviction, "pods"), "POD=pod,QUEUE=queue,>PRIORITY=priority,FATE=message");
}

static void print_scores(struct arena *arena, const struct doc *placement)
{
    const struct doc *top = doc_get(placement, "top");
    const char *columns = "NODE=node,>TOTAL=total";

    if (!top)
        return;
    DOC_EACH_MEMBER (score, doc_get(top->items, "scores"))
        columns = arena_printf(arena, "%s,>%s=scores.%s", columns, score->key, score->key);
    table_print(arena,
                arena_printf(arena, "Scores (%" PRId64 " of %s fitted)",
                             integer_at(placement, "candidates"),
                             counted(arena, integer_at(placement, "nodes"), "node")),
                top, columns);
}

static void print_timeline(struct arena *arena, const struct doc *finding)
{
    table_print_abridged(arena, "Timeline", doc_get(finding, "timeline"),
                         "TIME=time,>CYCLE=cycle,EVENT=event,>FOR=duration_ms,DETAIL=message");
}

static void print_workload(struct arena *arena, const struct doc *finding)
{
    print_timeline(arena, finding);
    table_print_abridged(arena, "Evicted for it", doc_path(finding, "evictions_for.latest"),
                         "TIME=time,POD=pod,QUEUE=queue,NODE=node,ACTION=action");
    print_eviction(arena, doc_get(finding, "eviction"));
    print_scores(arena, doc_get(finding, "placement"));
    print_wait(arena, doc_get(finding, "wait"));
}

static void print_queue(struct arena *arena, const struct doc *finding)
{
    print_shares(arena, "Shares", doc_get(finding, "shares"));
    print_holders(arena, doc_get(finding, "holders"));
    table_print(arena, "Waiting", doc_get(finding, "waiting"),
                ">GROUPS=groups,REASON=reason,OLDEST=oldest,>AGE=age_ms,DETAIL=message");
    print_timeline(arena, finding);
}

static void print_node(struct arena *arena, const struct doc *finding)
{
    table_print(arena, "Room", doc_get(finding, "room"),
                "RESOURCE=resource,>ALLOCATABLE=allocatable,>USED=used,>FREE=free,"
                ">RELEASING=releasing");
    table_print_abridged(arena, "Pods", doc_get(finding, "pods"),
                         "POD=pod,QUEUE=queue,REQUEST=request,STATUS=status");
    table_print(arena, "Why waiting pods are not on it", doc_get(finding, "objections"),
                ">PODS=pods,COMPLAINT=message");
    print_timeline(arena, finding);
}

static void print_cycle(struct arena *arena, const struct doc *finding)
{
    table_print(arena, "Since the cycle before", doc_get(finding, "inputs"),
                ">COUNT=count,INPUT=input");
    table_print_abridged(arena, "Lines of the conf", doc_get(finding, "conf_changes"),
                         "CHANGE=change,POLICY=policy,LINE=line");
    table_print_abridged(arena, "Decisions", doc_get(finding, "decisions"),
                         "TYPE=type,NAMESPACE=namespace,NAME=name,NODE=node,ACTION=action,FOR=for,"
                         "PHASE=phase,OUTCOME=outcome,ERROR=outcome_message,DETAIL=message");
}

void finding_print(struct arena *arena, enum topic topic, const struct doc *finding)
{
    print_answer(arena, finding);
    if (topic == TOPIC_QUEUE)
        print_queue(arena, finding);
    else if (topic == TOPIC_NODE)
        print_node(arena, finding);
    else if (topic == TOPIC_CYCLE)
        print_cycle(arena, finding);
    else
        print_workload(arena, finding);
}
