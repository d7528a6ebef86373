/* rows.h - builds the documents that answers are made of: maps, and lists of maps as tables. */
#ifndef TEPHRA_CORE_BASE_ROWS_H
#define TEPHRA_CORE_BASE_ROWS_H

#include "core/base/doc.h"
#include "core/base/timestamp.h"

/* The length of a list of the largest, the nearest or the best. */
#define SHORTLIST 5

/* Each sets a field. Texts are copied, and left out if NULL or empty, as empty lists are. */
void put_text(struct arena *arena, struct doc *map, const char *key, const char *text);
void put_integer(struct arena *arena, struct doc *map, const char *key, int64_t integer);
void put_time(struct arena *arena, struct doc *map, const char *key, int64_t time_ms);
void put_list(struct arena *arena, struct doc *map, const char *key, struct doc list);
/* Adds to the integer in a field, which starts at 0. */
void put_more(struct arena *arena, struct doc *map, const char *key, int64_t more);
/* The row of a list whose `key` is that text, which is appended if there is none. */
struct doc *row_for(struct arena *arena, struct doc *list, const char *key, const char *text);
/* Highest first by a numeric field, keeping the order of equals and at most `limit` rows. */
void rows_rank(struct doc *list, const char *key, uint32_t limit);

/* "1 pod", "2 pods" */
const char *counted(struct arena *arena, int64_t count, const char *noun);
/* In whole seconds, unless it is less than one. */
struct time_text duration_rounded(int64_t duration_ms);

#endif
