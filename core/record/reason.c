#include "core/record/reason.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/rows.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"

const char *const REASON_NAMES[REASON_CODE_COUNT] = {
    [REASON_NONE] = "",
    [REASON_QUEUE_QUOTA] = "queue-quota",
    [REASON_QUEUE_SHARE] = "queue-share",
    [REASON_QUEUE_CLOSED] = "queue-closed",
    [REASON_QUEUE_MISSING] = "queue-missing",
    [REASON_QUEUE_MALFORMED] = "queue-malformed",
    [REASON_OVERCOMMITTED] = "cluster-overcommitted",
    [REASON_NAMESPACE_QUOTA] = "namespace-quota",
    [REASON_BACK_OF_LINE] = "back-of-line",
    [REASON_TOO_FEW_MEMBERS] = "too-few-members",
    [REASON_GATED] = "gated",
    [REASON_NO_NODES] = "no-nodes",
    [REASON_NODE_TOO_SMALL] = "no-node-large-enough",
    [REASON_FRAGMENTATION] = "fragmentation",
    [REASON_CLUSTER_FULL] = "cluster-full",
    [REASON_FILTER] = "filter",
    [REASON_TOPOLOGY] = "topology",
    [REASON_TOPOLOGY_TREE] = "topology-malformed",
    [REASON_VOLUME] = "volume",
    [REASON_RESOURCE_CLAIM] = "resource-claim",
    [REASON_AWAITING_ROOM] = "awaiting-room",
    [REASON_PROMISE_EXPIRED] = "promise-expired",
    [REASON_EVICTION_LIMIT] = "eviction-limit",
    [REASON_PARTLY_BOUND] = "partly-bound",
    [REASON_UNSUPPORTED] = "unsupported",
    [REASON_INVALID] = "invalid-object",
    [REASON_PLUGIN] = "plugin",
    [REASON_NOT_TRIED] = "not-tried",
    [REASON_FIFO] = "queue-fifo",
    [REASON_HOLDING_ROOM] = "holding-room",
    [REASON_ROOM_HELD] = "room-held",
    [REASON_SHARE_LENT] = "share-lent",
    [REASON_GUARANTEE] = "queue-guarantee",
    [REASON_BORROWED] = "borrowed",
    [REASON_GANG_BROKEN] = "gang-broken",
    [REASON_INQUEUE_TIMEOUT] = "inqueue-timeout",
    [REASON_PREEMPTED] = "preempted",
    [REASON_RECLAIMED] = "reclaimed",
    [REASON_SHUFFLED] = "shuffled",
};

/* %o, %r and %d are the object, resource and detail. %n, %a and %l are the needed and available
 * amounts and the limit: of the resource if there is one, else counts. %N and %L are durations.
 * A part in braces is left out if its first such field is empty. */
static const char *const SENTENCES[REASON_CODE_COUNT] = {
    [REASON_NONE] = "",
    [REASON_QUEUE_QUOTA] = "needs %n %r, but queue %o has %a left of its quota of %l{ (%d)}",
    [REASON_QUEUE_SHARE] = "needs %n %r, but queue %o has %a left of its fair share of %l",
    [REASON_QUEUE_CLOSED] = "queue %o is not open{ (it is %d)}",
    [REASON_QUEUE_MISSING] = "queue %o does not exist",
    [REASON_QUEUE_MALFORMED] = "queue %o cannot be used: %d",
    [REASON_OVERCOMMITTED] =
        "needs %n %r, but the cluster can promise only %a more, of %l with overcommit{ (%d)}",
    [REASON_NAMESPACE_QUOTA] = "needs %n %r, but ResourceQuota %o has %a left of %l",
    [REASON_BACK_OF_LINE] = "timed out in the queue, and gives way to groups that waited longer",
    [REASON_TOO_FEW_MEMBERS] = "has too few members{ in %o}: %a of %n",
    [REASON_GATED] = "scheduling gates hold back %n of its pods",
    [REASON_NO_NODES] = "the cluster has no nodes",
    [REASON_NODE_TOO_SMALL] = "a pod needs %n %r, but the largest node that suits it has %a",
    [REASON_FRAGMENTATION] =
        "a pod needs %n %r; %l is free in all, but at most %a on a node that has room for the rest",
    [REASON_CLUSTER_FULL] = "a pod needs %n %r, but the nodes that suit it have %l free in all",
    [REASON_FILTER] = "no node with room passes filter %o{: %d}",
    [REASON_TOPOLOGY] = "no topology domain up to tier %n can hold it{: %d}",
    [REASON_TOPOLOGY_TREE] = "the topology cannot be used{, because of HyperNode %o}: %d",
    [REASON_VOLUME] = "a volume is not ready{ (claim %o)}: %d",
    [REASON_RESOURCE_CLAIM] = "a resource claim is not ready{ (%o)}: %d",
    [REASON_AWAITING_ROOM] = "has been promised room that is not free yet",
    [REASON_PROMISE_EXPIRED] =
        "was promised room on %o, but a terminating pod there has not gone in time",
    [REASON_EVICTION_LIMIT] = "needs %n evictions, but %a are left of the %l allowed in a minute",
    [REASON_PARTLY_BOUND] = "only %a of the %n members that it needs are bound{: %d}",
    [REASON_UNSUPPORTED] = "a pod uses %o, which tephra does not implement",
    [REASON_INVALID] = "%o cannot be understood: %d",
    [REASON_PLUGIN] = "plugin %o refused it{: %d}",
    [REASON_NOT_TRIED] = "no action of the conf tries what is waiting",
    [REASON_FIFO] = "queue %o starts its jobs in order, and an earlier one is waiting",
    [REASON_HOLDING_ROOM] = "room is held for it as running jobs end",
    [REASON_ROOM_HELD] = "room is held for a job of queue %o, which it would delay",
    [REASON_SHARE_LENT] = "is within its queue's share, but queue %o has borrowed the room",
    [REASON_GUARANTEE] = "needs %n %r, but %a is free beside what is guaranteed to queue %o",
    [REASON_BORROWED] = "takes queue %o beyond its share, on room that others leave idle",
    [REASON_GANG_BROKEN] = "its gang has been short of its minimum for more than %L",
    [REASON_INQUEUE_TIMEOUT] = "was admitted %N ago and has not started; its timeout is %L",
    [REASON_PREEMPTED] = "preempted within its queue",
    [REASON_RECLAIMED] = "reclaimed for queue %o",
    [REASON_SHUFFLED] = "evicted to be placed anew{ by %o}",
};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

bool reason_same(const struct reason *left, const struct reason *right)
{
    return left->code == right->code &&
           text_equal(or_empty(left->object), or_empty(right->object)) &&
           text_equal(or_empty(left->resource), or_empty(right->resource));
}

bool reason_passes_with_time(const struct reason *reason)
{
    static const bool passes[REASON_CODE_COUNT] = {
        [REASON_QUEUE_QUOTA] = true,   [REASON_QUEUE_SHARE] = true,  [REASON_OVERCOMMITTED] = true,
        [REASON_FRAGMENTATION] = true, [REASON_CLUSTER_FULL] = true, [REASON_FIFO] = true,
        [REASON_HOLDING_ROOM] = true,  [REASON_ROOM_HELD] = true,    [REASON_SHARE_LENT] = true,
        [REASON_GUARANTEE] = true,
    };

    return passes[reason->code];
}

struct reason reason_copy(struct arena *arena, const struct reason *reason)
{
    struct reason copy = *reason;

    copy.object = arena_copy_text(arena, or_empty(reason->object));
    copy.resource = arena_copy_text(arena, or_empty(reason->resource));
    copy.detail = arena_copy_text(arena, or_empty(reason->detail));
    copy.nodes = doc_copy(arena, &reason->nodes);
    return copy;
}

const char *reason_other_job(const struct reason *reason)
{
    bool names_job = reason->code == REASON_FIFO || reason->code == REASON_ROOM_HELD ||
                     reason->code == REASON_SHARE_LENT;

    return names_job && *or_empty(reason->detail) ? reason->detail : NULL;
}

/* With the fewest digits that do not make it look whole: "needs 64, but has 64" would be absurd. */
static struct quantity_text decimal_amount(int64_t milli)
{
    struct quantity_text text;
    int64_t unit = milli < 10000 ? 10 : 100;

    while (unit > 1 && !((milli % 1000 + unit / 2) / unit * unit % 1000))
        unit /= 10;

    int length = snprintf(text.text, sizeof(text.text), "%" PRId64 ".%03" PRId64, milli / 1000,
                          (milli % 1000 + unit / 2) / unit * unit);

    while (text.text[length - 1] == '0')
        text.text[--length] = '\0';
    return text;
}

struct quantity_text reason_amount(const char *resource, int64_t milli)
{
    const int64_t mebibyte = INT64_C(1000) << 20;
    bool bytes =
        strstr(resource, "memory") || strstr(resource, "storage") || strstr(resource, "hugepages-");

    if (bytes && milli >= 64 * mebibyte) /* Shares are not round; nobody wants them in bytes. */
        milli -= milli % mebibyte;
    /* Only a few cores are ever written in thousandths. */
    if (!bytes && milli > 0 && milli % 1000 && (milli >= 10000 || !strstr(resource, "cpu")))
        return decimal_amount(milli);
    return quantity_format((struct quantity){milli}, bytes);
}

static const char *text_field(const struct reason *reason, char letter)
{
    return or_empty(letter == 'o' ? reason->object
                                  : (letter == 'r' ? reason->resource : reason->detail));
}

static void describe_field(struct buffer *out, const struct reason *reason, char letter)
{
    int64_t amount =
        strchr("nN", letter) ? reason->needed : (letter == 'a' ? reason->available : reason->limit);

    if (strchr("ord", letter))
        buffer_append_text(out, text_field(reason, letter));
    else if (strchr("NL", letter))
        buffer_append_text(out, duration_format(amount).text);
    else if (*or_empty(reason->resource))
        buffer_append_text(out, reason_amount(reason->resource, amount).text);
    else
        buffer_printf(out, "%" PRId64, amount);
}

void estimate_describe(struct buffer *out, const struct start_estimate *estimate)
{
    buffer_printf(out, "expected to start at %s, by %s", time_format(estimate->start_ms).text,
                  estimate->guessed ? "guessed run times" : "declared limits");
}

/* Returns how much of the sentence that was. */
static size_t append_plain(struct buffer *out, const char *sentence)
{
    const size_t size = strcspn(sentence, "%{}");

    buffer_append(out, sentence, size);
    return size;
}

void reason_describe(struct buffer *out, const struct reason *reason)
{
    for (const char *at = SENTENCES[reason->code]; *at; at++) {
        if (*at == '%')
            describe_field(out, reason, *++at);
        else if (*at == '{' && !*text_field(reason, strchr(at, '%')[1]))
            at = strchr(at, '}');
        else if (*at != '{' && *at != '}')
            at += append_plain(out, at) - 1;
    }
    if (reason->minimum > 1 && reason->placed < reason->minimum)
        buffer_printf(out, " (room for %" PRId64 " of %" PRId64 " members)", reason->placed,
                      reason->minimum);
    if (reason->estimate.start_ms && time_is_sane(reason->estimate.start_ms)) {
        buffer_append_text(out, "; ");
        estimate_describe(out, &reason->estimate);
    }
}

const char *reason_sentence(struct arena *arena, const struct reason *reason)
{
    struct buffer sentence = {0};

    reason_describe(&sentence, reason);

    const char *copy = arena_copy_text(arena, buffer_text(&sentence));
    buffer_deinit(&sentence);
    return copy;
}

void put_reason(struct arena *arena, struct doc *map, const struct reason *reason)
{
    put_text(arena, map, "reason", REASON_NAMES[reason->code]);
    put_text(arena, map, "message", reason_sentence(arena, reason));
}
