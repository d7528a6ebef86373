/* template.h - what the pods of a job have in common, checked and decoded once for all of them.
 *
 * Pods share a template if they agree in their namespace, in their spec but for the node, and in
 * whatever else their shape is read from. So do the versions of one pod as it is bound and runs. */
#ifndef TEPHRA_CORE_MODEL_TEMPLATE_H
#define TEPHRA_CORE_MODEL_TEMPLATE_H

#include "core/model/inter_pod.h"
#include "core/model/shape.h"
#include "core/model/store.h"

struct model;

struct pod_template {
    struct shared shared;
    const char *namespace; /* An atom. */
    struct shape *shape;
    struct inter_pod_rules *inter_pod;
};

/* The template of an earlier pod like this one, or NULL. If there is one, this pod's spec is known
 * to be understood, within every limit, and without unlisted resources. */
const struct pod_template *template_find(struct model *model, struct stored *stored,
                                         const struct doc *pod);
/* For a pod that has been checked. It lasts as long as this version of the pod. */
const struct pod_template *template_read(struct model *model, struct stored *stored,
                                         const struct doc *pod);

#endif
