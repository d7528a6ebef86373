/* fairshare.h - for plugins that work with fairshare. */
#ifndef TEPHRA_CORE_PLUGINS_FAIRSHARE_H
#define TEPHRA_CORE_PLUGINS_FAIRSHARE_H

#include "core/cycle/cycle.h"

/* Amounts held in the past, averaged with weights that decay. */
struct past_usage {
    double of_queue; /* Over its weight. */
    double of_namespace;
};

/* Zeros if the conf lacks the plugin, or that leaves the job's queue alone. */
struct past_usage fairshare_usage(const struct policy *policy, const struct job *job);

/* The lower first. */
static inline int past_usage_order(const struct past_usage *left, const struct past_usage *right)
{
    return left->of_queue != right->of_queue ? COMPARE(left->of_queue, right->of_queue)
                                             : COMPARE(left->of_namespace, right->of_namespace);
}

#endif
