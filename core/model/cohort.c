#include "core/model/cohort.h"

#include "core/model/model.h"
#include "core/model/phase.h"
#include "core/record/pack.h"

/* A fifo queue, and a group that was sent back, make its admission depend on its place in line. */
bool job_can_sleep(const struct job *job)
{
    return job->phase == PHASE_PENDING && !job->members.total && job->wait_reason && job->queue &&
           !job->queue->fifo && job->stamp.type != STAMP_DEQUEUED && job_has_min_resources(job) &&
           !job->stored->object.fault && job_next_phase(job, false) == PHASE_PENDING;
}

/* minResources is taken as written, since a ResourceQuota matches names that are no dimensions. */
static void describe(struct buffer *likeness, const struct job *job, struct arena *scratch)
{
    const struct doc group = stored_unpack(job->stored, scratch);
    const struct reason *reason = &job->wait_reason->reason;

    buffer_clear(likeness);
    pack_text(likeness, job->queue->name);
    pack_text(likeness, job->stored->object.namespace);
    pack_doc(likeness, doc_path(&group, "spec.minResources"));
    pack_integer(likeness, job->priority);
    pack_boolean(likeness, job->group.preemptable);
    pack_integer(likeness, reason->code);
    pack_text(likeness, reason->object);
    pack_text(likeness, reason->resource);
}

static bool has_likeness(const void *cohort, const void *likeness)
{
    return bytes_equal(buffer_bytes(&((const struct cohort *)cohort)->likeness),
                       buffer_bytes(likeness));
}

static struct cohort *cohort_for(struct model *model, const struct job *job)
{
    struct buffer *likeness = &model->pool.key;

    describe(likeness, job, &model->scratch);
    arena_reset(&model->scratch);

    uint64_t hash = hash_bytes(likeness->data, likeness->size, 0);
    struct cohort *cohort = table_find(&model->cohorts, hash, has_likeness, likeness);
    if (!cohort) {
        cohort = NEW(struct cohort);
        cohort->hash = hash;
        buffer_append(&cohort->likeness, likeness->data, likeness->size);
        table_insert(&model->cohorts, hash, cohort);
    }
    return cohort;
}

void cohort_join(struct model *model, struct job *job)
{
    job->cohort = cohort_for(model, job);

    struct job_list *members = &job->cohort->members;
    uint32_t place = job_list_place(members, job, job_arrival_order);
    ARRAY_PUSH(members, NULL);
    memmove(members->items + place + 1, members->items + place,
            (members->count - 1 - place) * sizeof(struct job *));
    members->items[place] = job;
    model->sleepers++;
}

void cohort_leave(struct model *model, struct job *job)
{
    struct cohort *cohort = job->cohort;
    struct job_list *members = &cohort->members;
    uint32_t place = job_list_place(members, job, job_arrival_order);

    ASSERT(members->items[place] == job);
    memmove(members->items + place, members->items + place + 1,
            (--members->count - place) * sizeof(struct job *));
    job->cohort = NULL;
    model->sleepers--;
    if (members->count)
        return;
    table_remove(&model->cohorts, cohort->hash, cohort);
    buffer_deinit(&cohort->likeness);
    ARRAY_DEINIT(members);
    free(cohort);
}
