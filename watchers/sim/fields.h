/* fields.h - short ways to read and write the common fields of a Kubernetes object. */
#ifndef TEPHRA_WATCHERS_SIM_FIELDS_H
#define TEPHRA_WATCHERS_SIM_FIELDS_H

#include "watchers/sim/world.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a declarator. */
#define EDIT_EACH_ITEM(item, list)                                                     \
    for (struct doc *item##_list = (list),                                             \
                    *item = doc_is(item##_list, DOC_LIST) ? item##_list->items : NULL; \
         item && item < item##_list->items + item##_list->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Paths have dots between their keys. Texts are borrowed. */

const char *field_text(const struct doc *object, const char *path);
int64_t field_integer(const struct doc *object, const char *path, int64_t otherwise);
/* To be changed; NULL if it is absent. */
struct doc *field_edit(struct doc *object, const char *path);
void field_set(struct arena *arena, struct doc *object, const char *path, struct doc value);
void field_set_text(struct arena *arena, struct doc *object, const char *path, const char *text);
/* Sets what is absent, null or an empty string. */
void field_default(struct arena *arena, struct doc *object, const char *path, struct doc value);
/* Shares nothing with `from`. Does nothing if `from` is NULL. */
void field_copy(struct arena *arena, struct doc *object, const char *path, const struct doc *from);

/* "" if there is none. */
const char *annotation_get(const struct doc *object, const char *key);
void annotation_set(struct arena *arena, struct doc *object, const char *key, const char *text);
const char *label_get(const struct doc *object, const char *key);
void label_set(struct arena *arena, struct doc *object, const char *key, const char *text);

/* Replaces the condition of that type in the status, or adds it. */
void condition_set(struct arena *arena, struct doc *object, const char *type, bool status,
                   int64_t time_ms);

struct doc object_named(struct arena *arena, const char *namespace, const char *name);
/* The owner reference that is marked as the controller; NULL if there is none. */
const struct doc *controller_get(const struct doc *object);
void controller_set(struct arena *arena, struct doc *object, const struct sim_object *owner);

#endif
