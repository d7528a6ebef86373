#include "core/query/holdings.h"

#include "core/base/heap.h"
#include "core/search/inspect.h"

const char *resource_name(const struct cycle *cycle, uint32_t dimension)
{
    return cycle->model->dimensions.names.items[dimension];
}

static struct quantity_text amount_text(const struct cycle *cycle, uint32_t dimension,
                                        double amount)
{
    return reason_amount(resource_name(cycle, dimension), dimension_milli(dimension, amount));
}

void put_amount(struct arena *arena, struct doc *map, const char *key, const struct cycle *cycle,
                uint32_t dimension, double amount)
{
    put_text(arena, map, key, amount_text(cycle, dimension, amount).text);
}

const char *amounts_text(struct arena *arena, const struct cycle *cycle,
                         const struct amounts *amounts)
{
    const char *text = "";

    ARRAY_EACH (amount, amounts)
        if (amount->value > 0 && amount->dimension != DIMENSION_PODS)
            text = arena_printf(arena, "%s%s%s %s", text, *text ? ", " : "",
                                amount_text(cycle, amount->dimension, (double)amount->value).text,
                                resource_name(cycle, amount->dimension));
    return text;
}

bool queue_is_within(const struct cycle *cycle, const struct queue *queue,
                     const struct queue *ancestor)
{
    /* Parents may form a loop. */
    for (uint32_t depth = 0; queue && depth < cycle->queues.count; depth++, queue = queue->parent)
        if (queue == ancestor)
            return true;
    return false;
}

/* Queues. */

struct balance {
    struct tally allocated;
    struct tally pending;
    double *deserved; /* By dimension; NULL if no plugin says. */
    double share;
};

struct holdings_probe {
    struct arena scratch;
    struct cycle *cycle;
    struct balance *balances; /* By the queue's index. */
};

static uint32_t deserved_dimension(const struct cycle *cycle, const struct gauge *gauge)
{
    if (text_equal(gauge->name, "queue_deserved_milli_cpu"))
        return DIMENSION_CPU;
    if (text_equal(gauge->name, "queue_deserved_memory_bytes"))
        return DIMENSION_MEMORY;
    if (text_equal(gauge->name, "queue_deserved_scalar_resources"))
        return dimension_find(&cycle->model->dimensions, gauge->resource);
    return NO_DIMENSION;
}

static void read_gauge(void *context, const struct gauge *gauge)
{
    struct holdings_probe *audit = context;
    const struct model *model = audit->cycle->model;
    const struct queue *queue = gauge->queue ? model_queue(model, gauge->queue) : NULL;

    if (!queue)
        return;

    struct balance *balance = &audit->balances[queue->index];
    const uint32_t dimension = deserved_dimension(audit->cycle, gauge);

    if (text_equal(gauge->name, "queue_share"))
        balance->share = gauge->value;
    if (dimension == NO_DIMENSION)
        return;
    if (!balance->deserved)
        balance->deserved = ARENA_ARRAY(&audit->scratch, double, model->dimensions.names.count);
    balance->deserved[dimension] = gauge->value;
}

static void add_up(struct holdings_probe *audit, const struct queue *queue)
{
    struct balance own = {0};

    ARRAY_EACH (job, &queue->jobs) {
        tally_add_tally(&audit->scratch, &own.allocated, &(*job)->charged, 1);
        tally_add_tally(&audit->scratch, &own.pending, &(*job)->pending, 1);
    }
    ARRAY_EACH (ancestor, &audit->cycle->queues) {
        struct balance *balance = &audit->balances[(*ancestor)->index];

        if (!queue_is_within(audit->cycle, queue, *ancestor))
            continue;
        tally_add_tally(&audit->scratch, &balance->allocated, &own.allocated, 1);
        tally_add_tally(&audit->scratch, &balance->pending, &own.pending, 1);
    }
}

/* A queue that is given a share of some resources only is not held to one of the others. */
static double borrowed_by(const struct cycle *cycle, const struct balance *balance,
                          uint32_t dimension)
{
    ARRAY_EACH (other, &cycle->model->dimensions.order)
        if (balance->deserved[dimension] <= 0 && balance->deserved[*other] > 0)
            return 0;
    return tally_real(&balance->allocated, dimension) - balance->deserved[dimension];
}

static void add_share_row(struct arena *arena, const struct holdings_probe *audit,
                          const struct queue *queue, uint32_t dimension, struct doc *rows)
{
    const struct cycle *cycle = audit->cycle;
    const struct balance *balance = &audit->balances[queue->index];
    const double allocated = tally_real(&balance->allocated, dimension);
    const double pending = tally_real(&balance->pending, dimension);
    const int64_t capability = amounts_get(&queue->capability, dimension);

    if (capability <= 0 && amounts_get(&queue->deserved, dimension) <= 0 &&
        (dimension == DIMENSION_PODS || allocated + pending <= 0))
        return;

    struct doc *row = doc_push(arena, rows, DOC_EMPTY_MAP);

    put_text(arena, row, "queue", queue->name);
    put_text(arena, row, "resource", resource_name(cycle, dimension));
    put_amount(arena, row, "allocated", cycle, dimension, allocated);
    put_amount(arena, row, "pending", cycle, dimension, pending);
    if (capability > 0)
        put_amount(arena, row, "capability", cycle, dimension, (double)capability);
    /* Without a hierarchy the root has no share, which is not a share of nothing. */
    if (balance->deserved && (queue->parent_name || balance->deserved[dimension] > 0)) {
        put_amount(arena, row, "deserved", cycle, dimension, balance->deserved[dimension]);
        if (queue->parent_name && borrowed_by(cycle, balance, dimension) > 0)
            put_amount(arena, row, "borrowed", cycle, dimension,
                       borrowed_by(cycle, balance, dimension));
        doc_put(arena, row, "share", doc_of_real(balance->share));
    }
}

struct doc holdings_of_queues(struct arena *arena, struct cycle *cycle)
{
    struct holdings_probe audit = {.cycle = cycle};
    struct doc rows = DOC_EMPTY_LIST;

    audit.balances = ARENA_ARRAY(&audit.scratch, struct balance, cycle->queues.count);
    inspect_gauges(cycle, &(struct observer){.context = &audit, .gauge = read_gauge});
    ARRAY_EACH (queue, &cycle->queues)
        if ((*queue)->jobs.count)
            add_up(&audit, *queue);
    ARRAY_EACH (queue, &cycle->queues)
        ARRAY_EACH (dimension, &cycle->model->dimensions.order)
            add_share_row(arena, &audit, *queue, *dimension, &rows);
    arena_deinit(&audit.scratch);
    return rows;
}

struct doc holdings_select(struct arena *arena, const struct doc *rows, const char *queue,
                           const char *other_queue, const char *resource)
{
    struct doc chosen = DOC_EMPTY_LIST;

    DOC_EACH_ITEM (row, rows) {
        const char *name = doc_text(doc_get(row, "queue"));

        if ((queue && text_equal(name, queue)) || (other_queue && text_equal(name, other_queue)) ||
            (resource && text_equal(doc_text(doc_get(row, "resource")), resource) &&
             !text_equal(name, ROOT_QUEUE)))
            doc_push(arena, &chosen, *row);
    }
    return chosen;
}

/* Groups. */

/* What admission has set aside for it, beyond what its pods hold. */
static double reserved_by(const struct job *job, uint32_t dimension)
{
    const double lacking = (double)amounts_get(&job->group.min_resources, dimension) -
                           tally_real(&job->charged, dimension);

    return job->phase == PHASE_INQUEUE ? MAXIMUM(lacking, 0) : 0;
}

static double taken_by(const struct job *job, uint32_t dimension)
{
    return tally_real(&job->charged, dimension) + reserved_by(job, dimension);
}

static int largest_first(const void *context, const void *left, const void *right)
{
    const uint32_t dimension = *(const uint32_t *)context;
    const int order = COMPARE(taken_by(right, dimension), taken_by(left, dimension));

    return order ? order : job_id_order(&left, &right);
}

static bool is_holder(const struct cycle *cycle, const struct holder_query *query,
                      const struct job *job)
{
    return job->queue && job != query->except && taken_by(job, query->dimension) > 0 &&
           (!query->queue || queue_is_within(cycle, job->queue, query->queue)) &&
           (!query->namespace || text_equal(job->stored->object.namespace, query->namespace));
}

static int largest_task_first(const void *context, const void *left, const void *right)
{
    const uint32_t dimension = *(const uint32_t *)context;
    const int order = COMPARE(amounts_get(task_request(right), dimension),
                              amounts_get(task_request(left), dimension));

    return order ? order : task_name_order(&left, &right);
}

/* Returns how many there are. Each row has a `size` to be ranked by. */
static uint32_t add_foreign_pods(struct arena *arena, const struct cycle *cycle, uint32_t dimension,
                                 struct doc *rows)
{
    struct task_list tasks = {0};

    ARRAY_EACH (node, &cycle->columns->nodes)
        ARRAY_EACH (task, &(*node)->tasks)
            if (!task_is_in_cycle(*task) && amounts_get(task_request(*task), dimension) > 0)
                ARRAY_PUSH(&tasks, *task);
    sort_pointers(tasks.items, tasks.count, largest_task_first, &dimension);

    const uint32_t count = tasks.count;

    for (uint32_t i = 0; i < MINIMUM(count, SHORTLIST); i++) {
        const struct task *task = tasks.items[i];
        const struct doc pod = stored_unpack(task->stored, cycle->arena);
        const double held = (double)amounts_get(task_request(task), dimension);
        struct doc *row = doc_push(arena, rows, DOC_EMPTY_MAP);

        put_text(arena, row, "pod", task_key(arena, task));
        put_text(arena, row, "scheduler", doc_text(doc_path(&pod, "spec.schedulerName")));
        put_text(arena, row, "node", task->at.node->name);
        put_amount(arena, row, "held", cycle, dimension, held);
        put_time(arena, row, "created", task->pod.created_ms);
        doc_put(arena, row, "size", doc_of_real(held));
    }
    ARRAY_DEINIT(&tasks);
    return count;
}

struct doc holdings_of_groups(struct arena *arena, struct cycle *cycle,
                              const struct holder_query *query)
{
    const uint32_t dimension = query->dimension;
    struct doc holders = DOC_EMPTY_MAP;
    struct doc largest = DOC_EMPTY_LIST;
    struct job_list jobs = {0};

    ARRAY_EACH (job, &cycle->model->jobs)
        if (is_holder(cycle, query, *job))
            ARRAY_PUSH(&jobs, *job);
    sort_pointers(jobs.items, jobs.count, largest_first, &dimension);
    for (uint32_t i = 0; i < MINIMUM(jobs.count, SHORTLIST); i++) {
        const struct job *job = jobs.items[i];
        struct doc *row = doc_push(arena, &largest, DOC_EMPTY_MAP);

        put_text(arena, row, "podgroup", job->id);
        put_text(arena, row, "queue", job->queue->name);
        put_amount(arena, row, "held", cycle, dimension, tally_real(&job->charged, dimension));
        if (reserved_by(job, dimension) > 0)
            put_amount(arena, row, "reserved", cycle, dimension, reserved_by(job, dimension));
        put_time(arena, row, "created", job->group.created_ms);
        doc_put(arena, row, "size", doc_of_real(taken_by(job, dimension)));
    }

    const uint32_t foreign =
        query->queue || query->namespace ? 0 : add_foreign_pods(arena, cycle, dimension, &largest);

    rows_rank(&largest, "size", SHORTLIST);
    for (uint32_t i = 0; i < largest.count; i++)
        doc_remove(&largest.items[i], "size");
    put_text(arena, &holders, "resource", resource_name(cycle, dimension));
    put_integer(arena, &holders, "groups", jobs.count);
    if (foreign)
        put_integer(arena, &holders, "other_pods", foreign);
    put_list(arena, &holders, "largest", largest);
    ARRAY_DEINIT(&jobs);
    return holders;
}
