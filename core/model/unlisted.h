/* unlisted.h - resource names that pods and PodGroups ask for, and no Node or Queue lists.
 *
 * Each name in use is a dimension, which widens rows that every job pays for, and tenants can make
 * names up. So one object, and one namespace, may have LIMIT_UNLISTED_RESOURCES of them. Past that,
 * the object, or every object of the namespace that has one, is set aside and decoded without them.
 * None of these could have been placed anyway.
 *
 * Who is set aside follows from the objects alone, in whatever order they came. When one object
 * changes that for others, they are marked in model.outdated, to be decoded again. */
#ifndef TEPHRA_CORE_MODEL_UNLISTED_H
#define TEPHRA_CORE_MODEL_UNLISTED_H

#include "core/model/resources.h"
#include "core/model/store.h"

struct model;

/* Takes a new version of a pod or a PodGroup, or with NULL its removal. False if it is past a
 * limit. */
MUST_CHECK bool unlisted_update(struct model *model, struct stored *stored, const struct doc *doc,
                                struct error *error);
/* As of its last update. */
bool unlisted_are_named_by(const struct model *model, const struct stored *stored);
/* Removes the unlisted names from the caller's own copy of such an object. */
void unlisted_trim(const struct dimensions *dimensions, struct doc *doc);
/* The name has become listed, or has ceased to be. */
void unlisted_note_change(struct model *model, const char *name);

#endif
