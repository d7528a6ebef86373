/* plugin.h - what a plugin is: a name, its arguments and a table of hooks.
 *
 * Hooks see only their arguments and the cycle: no clock, I/O or mutable globals. An omitted hook
 * abstains. To add a plugin, write one file and add a line to core/plugins/list.h. */
#ifndef TEPHRA_CORE_CYCLE_PLUGIN_H
#define TEPHRA_CORE_CYCLE_PLUGIN_H

#include "core/cycle/arguments.h"
#include "core/cycle/span.h"
#include "core/model/model.h"

struct cycle;
struct plugin_memory;

/* One entry of a conf's tiers. */
struct instance {
    const struct plugin *plugin;
    const struct doc *arguments; /* NULL if there are none. */
    uint32_t tier;
    uint32_t switches; /* A bit for each enum plugin_switch that is on. */
    struct policy *policy;
    struct cycle *cycle;
    void *settings;     /* From configure(). Lasts as long as the conf. */
    struct arena arena; /* Likewise. */
    void *state;        /* From open(). Lasts for the cycle. */
    void *cache;        /* The plugin's own, across cycles. It must never change an answer. */
    /* The plugin's, unless configure() words its own. */
    const struct complaint *local_complaints;
};

enum vote {
    VOTE_ABSTAIN,
    VOTE_PERMIT,
    VOTE_REJECT,
};

/* Why a node will not do. */
struct complaint {
    enum {
        COMPLAINT_RESOLVABLE, /* An eviction may help. */
        COMPLAINT_UNRESOLVABLE,
        COMPLAINT_ERROR,
    } grade;
    const char *filter; /* A short, stable name: node-affinity. */
    const char *text;   /* In Volcano's words, since tools match on them. */
};

/* Nodes in name order, with their indexes beside them so that loops need not visit the nodes. */
struct candidates {
    struct node_list nodes;
    uint32_t *indexes;
    /* NULL, unless they are a shortlist, which is in no order: how many of the nodes being compared
     * each stands for, itself included. */
    uint32_t *stands_for;
};

#define CLASS_SCORE_LIMIT 1e7

/* Nodes that a free score cannot tell apart. It adds the same to all nodes of a class, other than
 * the exceptions, and never more than CLASS_SCORE_LIMIT either way. */
struct node_classes {
    const void *owner; /* These two name `of_node`, which never changes under one name. */
    uint64_t serial;
    const uint32_t *of_node; /* By node index. No class is empty. */
    uint32_t count;
    struct ARRAY_OF(uint32_t) exceptions; /* Node indexes, perhaps repeated. */
};

/* A node's score is `node` + `batch`, each summed separately, as Volcano sums its two kinds. */
struct scores {
    double *node;
    double *batch;
};

enum eviction {
    EVICTION_PREEMPT,
    EVICTION_RECLAIM,
    EVICTION_GANG_PREEMPT,
    EVICTION_GANG_RECLAIM,
};

struct victim_request {
    enum eviction type;
    const struct job *job;
    const struct task *task;     /* NULL for the gang actions. */
    struct task_list candidates; /* In victim order. */
    /* The candidates are one gang, which goes only whole. A queue that is over its share may lose
     * them all, as it may lose one large pod. */
    bool whole_gang;
    bool within_job; /* preempt's second part: the victims are the job's own pods. */
};

struct domain_query {
    const struct reach *reach; /* It has a limit. */
    const struct domain *within;
    struct tally need;
    bool for_eviction;
};

struct domain_score {
    double alone;
    double if_tied; /* What counts when several solutions share the best score. Never less. */
};

/* A pod of a PodGroup has stopped taking room. The model still shows it as it was. */
struct ended_run {
    const struct task *task;
    int64_t time_ms;
    const struct model *model;
    struct plugin_memory *memory; /* To be changed. */
    struct arena *scratch;
};

struct plugin {
    const char *name;
    const struct argument *arguments;
    /* Set if its job_ready() lets a group start only whole, and its victims() keeps each job's
     * minimum. Groups under it get gang conditions and repairs. */
    bool keeps_gangs_whole;
    /* Set if its filters read the pod view, which trials must then keep up to date. */
    bool follows_pod_view;
    /* Set if it asks a service outside, so that a replay has only the recorded answers. */
    bool asks_outside;
    /* Set if it must see each pending group that has no pods, in every cycle. Otherwise such groups
     * sleep (model/cohort.h), and its votes and job order read no more of one than its cohort
     * shares. A line order, a waiver or an estimate implies it. */
    bool minds_each_group;
    /* Reports what the argument table cannot express. */
    void (*check)(const struct doc *arguments, struct checker *checker);
    /* Once for each conf that comes into force. Its result is self->settings. */
    void *(*configure)(struct instance *self);
    void (*drop_cache)(struct instance *self);
    /* Its result is self->state, normally in the cycle's arena. */
    void *(*open)(struct instance *self);
    /* After the actions, with their placements still in effect. */
    void (*close)(struct instance *self);
    /* Then, if someone observes: calls cycle_gauge(). */
    void (*measure)(struct instance *self);

    /* Outside any cycle, when the conf or a ConfigMap has changed: appends the resources that it
     * accounts for by itself, which fit and quota then ignore. */
    void (*own_resources)(struct instance *self, const struct store *store, struct arena *arena,
                          struct text_list *names);
    /* Outside any cycle, as a record is applied: what it remembers, a standby remembers too. */
    void (*run_ended)(struct instance *self, const struct ended_run *run);
    /* Sets estimates[job->slot] for those of the waiting jobs that it can. It changes nothing. */
    void (*estimate)(struct instance *self, const struct job_list *jobs,
                     struct start_estimate *estimates);

    /* Orders. Negative puts `left` first; 0 passes the question on. A job order must be
     * transitive, and read no other job than the two: lines of jobs are sorted once. */
    int (*queue_order)(struct instance *self, const struct queue *left, const struct queue *right);
    int (*victim_queue_order)(struct instance *self, const struct queue *left,
                              const struct queue *right, const struct queue *claimant);
    int (*job_order)(struct instance *self, const struct job *left, const struct job *right);
    /* Orders waiting jobs whatever their queues, and is asked before any job or queue order. */
    int (*line_order)(struct instance *self, const struct job *left, const struct job *right);
    int (*sub_job_order)(struct instance *self, const struct job *job, const struct sub_job *left,
                         const struct sub_job *right);
    int (*task_order)(struct instance *self, const struct task *left, const struct task *right);

    /* Jobs. A hook that says no fills `why`, whose texts must last for the cycle. */
    bool (*job_valid)(struct instance *self, const struct job *job, struct reason *why);
    enum vote (*enqueueable)(struct instance *self, const struct job *job, struct reason *why);
    /* Whether another plugin's refusal to admit the job is to count as an abstention. */
    bool (*waives_refusal)(struct instance *self, const struct job *job, const struct reason *why);
    void (*enqueued)(struct instance *self, const struct job *job);
    enum vote (*dequeueable)(struct instance *self, const struct job *job, struct reason *why);
    void (*dequeued)(struct instance *self, const struct job *job);
    /* How long a dequeued job gives way to others that are being refused; 0 for no time. */
    int64_t (*yield_ms)(struct instance *self, const struct job *job);
    /* In allocate: a job has had a turn, and then the whole line has. No trial is open. The first
     * returns whether its line_order() has changed, so that the rest are to be sorted again. */
    bool (*turn_taken)(struct instance *self, struct job *job);
    void (*line_served)(struct instance *self);
    bool (*job_ready)(struct instance *self, const struct job *job);
    enum vote (*job_pipelined)(struct instance *self, const struct job *job);
    bool (*job_starving)(struct instance *self, const struct job *job);
    bool (*sub_job_ready)(struct instance *self, const struct sub_job *sub_job);
    enum vote (*sub_job_pipelined)(struct instance *self, const struct sub_job *sub_job);

    /* Queues. */
    bool (*overused)(struct instance *self, const struct queue *queue, struct reason *why);
    bool (*allocatable)(struct instance *self, const struct task *task, struct reason *why);
    /* Whether the job's queue may reclaim for tasks whose requests add up to `request`. */
    bool (*preemptive)(struct instance *self, const struct job *job, const struct tally *request);

    /* Victims. Clears allowed[i], which starts true, for each candidate that it protects. It
     * returns false to abstain, as it must for a type of eviction that it has no rule for. */
    bool (*victims)(struct instance *self, const struct victim_request *asked, bool *allowed);
    /* Set if victims() has no rule for preempt. */
    bool abstains_from_preempt;
    /* Set if, under preempt, victims() reads only the claimant's priorities and the candidates with
     * their jobs' counts, and allows no more to a lower priority or as other pods are evicted. A
     * node without enough victims then need not be looked at again. */
    bool preempts_by_rank;
    /* Set if, under reclaim, victims() reads of the claimant only its queue and which resources it
     * names, and allows no more as pods are evicted and placed. preempts_by_rank implies it. */
    bool reclaims_by_queue;
    /* For a plugin with neither: all that victims() reads of the pod of a job that holds nothing,
     * beyond what those two allow, as one number. */
    double (*claim_weight)(struct instance *self, enum eviction type, const struct task *task);
    /* Set if every tier is to agree on each victim, and victims are to be weighed across nodes. */
    bool wants_cheapest_victims;
    /* For shuffle: appends to `victims`, in the cycle's arena, some of the running tasks. */
    void (*nominate_victims)(struct instance *self, const struct task_list *running,
                             struct task_list *victims);
    /* Whether victims() or allocatable() can tell apart two claimants that hold nothing and agree
     * in shape, queue, priorities and preemptability. If none can, one failed search serves both.
     */
    bool (*tells_claimants_apart)(struct instance *self);

    /* A task has been charged to its job, or credited. Trials and their undoing count. Returning
     * false from placed() undoes a trial placement, with a call of removed(). */
    bool (*placed)(struct instance *self, const struct task *task, const struct node *node);
    void (*removed)(struct instance *self, const struct task *task, const struct node *node);
    /* The task's bind is about to be recorded, and may be added to. */
    void (*binding)(struct instance *self, const struct task *task, struct decision *bind);
    /* For a bind of an earlier term: whether its assignment has since been given to others. */
    bool (*lost_assignment)(struct instance *self, const struct task *task);

    /* Network domains: where to try a job or a sub-job, and how good each is for a sub-job whose
     * tasks request `request` in all. */
    struct domain_list (*domains)(struct instance *self, const struct domain_query *query);
    struct domain_score (*domain_score)(struct instance *self, const struct job *job,
                                        const struct sub_job *sub_job, const struct tally *request,
                                        const struct domain *domain);

    /* Nodes. The more a hook is allowed to read, the more often it must be asked.
     *
     * Fixed: a function of the Node objects, and of what the constraints require and tolerate. */
    const struct complaint *(*fixed_filter)(struct instance *self,
                                            const struct constraints *constraints,
                                            const struct node *node);
    /* Whether fixed_filter() refuses every node that the constraints do not select, with a
     * complaint that depends on nothing of them but the tolerations. */
    bool (*enforces_selector)(struct instance *self);

    /* Local: a function of the shape and of that node with its tasks. Results are kept until the
     * node changes. The arrays are indexed like the span. local_filter() sets bit k
     * for local_complaints[k]; local_score() adds to the sums. */
    void (*local_filter)(struct instance *self, const struct shape *shape, struct span span,
                         uint8_t *complaints);
    const struct complaint *local_complaints; /* Ends with a row without a text. */
    /* Whether local_filter() reads more of the shape than its ports. Without it, it does not. */
    bool (*reads_request)(struct instance *self, const struct shape *shape);
    void (*local_score)(struct instance *self, const struct shape *shape, struct span span,
                        struct scores scores);

    /* Free: may read anything, and is asked in each search for a node. */
    bool (*pre_filter)(struct instance *self, const struct task *task, struct reason *why);
    /* Whether filter() has anything to say about the task. It is called again after every
     * change, before filter() is, so it is the place to prepare. */
    bool (*filters)(struct instance *self, const struct task *task);
    /* Optional, after filters(). Tasks of one shape for which it gives the same nonzero number in
     * one cycle fare alike in the plugin's free hooks, so that one failed search serves all. */
    uint64_t (*task_class)(struct instance *self, const struct task *task);
    /* Optional, likewise. Whether a node that filter() refuses stays refused for the task's class
     * as long as pods are only added. */
    bool (*refusals_last)(struct instance *self, const struct task *task);
    /* Optional, likewise. NULL, or a few nodes in name order, outside which filter() refuses all.
     */
    const struct node_list *(*only_nodes)(struct instance *self, const struct task *task);
    /* Announces every node that filter() is about to be asked about. */
    void (*filter_ahead)(struct instance *self, const struct task *task,
                         const struct node_list *nodes);
    /* NULL, or the gravest complaint. It must last for the cycle. */
    const struct complaint *(*filter)(struct instance *self, const struct task *task,
                                      const struct node *node);
    /* Whether the node is out of the question when victims are only removed in a dry run, as in
     * preempt's topology-aware mode. */
    bool (*bars_dry_run)(struct instance *self, const struct task *task, const struct node *node);
    /* Whether a node that passes filter() does so only with what terminating or evicted pods will
     * free. Like future room, that lets the task be pipelined but not allocated. */
    bool (*must_wait)(struct instance *self, const struct task *task, const struct node *node);
    /* Set if the free hooks and placed() see to ResourceClaims. Without such a plugin, a pod that
     * has one stays pending: it could be bound, but would never start. */
    bool allocates_claims;
    /* Whether must_wait() may be true of the task on some node, although filters() is not. */
    bool (*may_wait)(struct instance *self, const struct task *task);
    /* For explain: what is behind its complaint about the node, such as which card lacks what. It
     * appends a sentence for each thing. */
    void (*detail)(struct instance *self, const struct task *task, const struct node *node,
                   struct arena *arena, struct text_list *sentences);
    /* Whether score() has anything to add for the task. It is called before each score(). */
    bool (*scores)(struct instance *self, const struct task *task);
    /* Adds to the sums, which are indexed like the group. False: scoring failed. */
    bool (*score)(struct instance *self, const struct task *task, const struct candidates *group,
                  struct scores scores);
    /* Optional, between scores() and score(). If it gives classes, score() may be given a shortlist
     * in place of all the nodes, and must not fail. */
    bool (*score_classes)(struct instance *self, const struct task *task,
                          struct node_classes *classes);
};

#endif
