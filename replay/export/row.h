/* row.h - decisions and other records as the flat maps that `export` prints.
 *
 * The field names are a promise to scripts. Rows borrow their texts from what they describe. */
#ifndef TEPHRA_REPLAY_EXPORT_ROW_H
#define TEPHRA_REPLAY_EXPORT_ROW_H

#include "replay/history/outcomes.h"

/* In the order of CSV columns. New fields go at the end. Each list ends in NULL. */
extern const char *const ROW_FIELDS[];
extern const char *const ROW_EVENT_FIELDS[];

/* Adds a field unless the text is empty. */
void row_add_text(struct arena *arena, struct doc *row, const char *field, const char *text);
/* Adds the fields from `type` to `message`. */
void row_add_decision(struct arena *arena, struct doc *row, const struct decision *decision);
/* One line for people: "bind ml/train-0 to node-3 (allocate)". */
const char *decision_summary(struct arena *arena, const struct decision *decision);

struct doc row_of_decision(struct arena *arena, const struct history_entry *cycle, uint32_t index,
                           const struct fate *fate);
/* A record as a whole: a cycle without its decisions, or an outcome record's closure `index`. */
MUST_CHECK bool row_of_event(struct arena *arena, const struct history_entry *entry, uint32_t index,
                             struct doc *row, struct error *error);
/* Stands for the records up to `base`. */
struct doc row_of_pruned(struct arena *arena, const struct journal_mark *base);

#endif
