/* holdings.h - which claim has which device, during one cycle.
 *
 * A device is *held* by a claim whose status, or an open bind, allocates it. It is *taken* by a
 * claim that a placement of this cycle allocates. It can be both: a pipelined pod takes a device
 * that the claim controller will free once the holder's pods have gone. */
#ifndef TEPHRA_CORE_PLUGINS_DRA_HOLDINGS_H
#define TEPHRA_CORE_PLUGINS_DRA_HOLDINGS_H

#include "core/cycle/cycle.h"
#include "core/plugins/dra/allocator.h"

struct dra_claim {
    const struct stored *stored;
    const struct doc *allocation; /* NULL if it has none, not even in this cycle. */
    enum {
        DRA_UNALLOCATED,
        DRA_SEEN,    /* Its status has the allocation. */
        DRA_ORDERED, /* An open bind has. */
        DRA_PLACED,  /* A placement of this cycle has. */
    } source;
    uint32_t users; /* Pods with an open bind, or placed in this cycle. */
};

struct dra_claim_list ARRAY_OF(struct dra_claim *);

struct dra_holdings {
    struct cycle *cycle;
    const struct dra_inventory *inventory;
    struct dra_holding {
        const struct stored *holder;
        bool contested; /* Several claims hold it. */
        bool shared;    /* By design: `holder` has only a share of it. */
        bool taken;
    } * by_device;
    struct table claims; /* Of those struct dra_claim that have been asked for. */
};

/* Costs a pass over all claims and open binds. */
void dra_holdings_init(struct dra_holdings *holdings, struct cycle *cycle,
                       const struct dra_inventory *inventory);
void dra_holdings_deinit(struct dra_holdings *holdings);

struct dra_claim *dra_holdings_claim(struct dra_holdings *holdings, const struct stored *stored);

enum dra_availability {
    DRA_NEVER,
    DRA_LATER, /* Once terminating and evicted pods have gone. */
    DRA_NOW,
};

enum dra_availability dra_device_availability(struct dra_holdings *holdings,
                                              const struct dra_device *device);
/* Whether one more pod can use the devices of a claim that has an allocation. */
enum dra_availability dra_claim_availability(const struct dra_holdings *holdings,
                                             const struct dra_claim *claim);

/* Gives an unallocated claim an allocation for this cycle, and takes that back. */
void dra_holdings_take(struct dra_holdings *holdings, struct dra_claim *claim,
                       const struct doc *allocation);
void dra_holdings_give_back(struct dra_holdings *holdings, struct dra_claim *claim);

#endif
