/* card_count.h - shared cards for accounts, in thousandths of a card, from a document alone. */
#ifndef TEPHRA_CORE_CARD_COUNT_H
#define TEPHRA_CORE_CARD_COUNT_H

#include "core/base/doc.h"

/* The healthy ones that its device plugin offers. */
int64_t node_card_milli(const struct doc *node, struct arena *scratch);
/* What its bind said that it was given; 0 if it is not bound, or another scheduler bound it. */
int64_t pod_card_milli(const struct doc *pod);

#endif
