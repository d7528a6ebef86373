#include "replay/report/series.h"

static double bucket_ms(const struct time_range *range)
{
    return (double)(range->until_ms - range->since_ms) / REPORT_BUCKETS;
}

int series_bucket(const struct time_range *range, int64_t time_ms)
{
    const int bucket = (int)((double)(time_ms - range->since_ms) / bucket_ms(range));

    return MINIMUM(bucket, REPORT_BUCKETS - 1);
}

void series_add_span(struct bucket_series *series, const struct time_range *range, int64_t begin_ms,
                     int64_t end_ms, double amount)
{
    const double begin = (double)(begin_ms - range->since_ms);
    const double end = (double)(end_ms - range->since_ms);
    const double width = bucket_ms(range);
    const int last = series_bucket(range, end_ms);

    for (int bucket = series_bucket(range, begin_ms); bucket <= last; bucket++)
        series->values[bucket] +=
            amount * (MINIMUM(end, (bucket + 1) * width) - MAXIMUM(begin, bucket * width)) / width;
}

/* Three decimals are more than a chart can show, and keep the page small. */
struct doc series_doc(struct arena *arena, const struct bucket_series *series)
{
    struct doc list = DOC_EMPTY_LIST;

    for (int bucket = 0; bucket < REPORT_BUCKETS; bucket++) {
        const double value = series->values[bucket];

        doc_push(arena, &list,
                 doc_of_real(value < 1e12 ? (double)(int64_t)(value * 1000 + 0.5) / 1000 : value));
    }
    return list;
}
