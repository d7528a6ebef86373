/* series.h - amounts over the report's range, in equal parts. */
#ifndef TEPHRA_REPLAY_REPORT_SERIES_H
#define TEPHRA_REPLAY_REPORT_SERIES_H

#include "replay/report/report.h"

struct bucket_series {
    double values[REPORT_BUCKETS];
};

/* The time must be within the range. */
int series_bucket(const struct time_range *range, int64_t time_ms);
/* Adds an amount that held from one time to another to the means. */
void series_add_span(struct bucket_series *series, const struct time_range *range, int64_t begin_ms,
                     int64_t end_ms, double amount);
struct doc series_doc(struct arena *arena, const struct bucket_series *series);

#endif
