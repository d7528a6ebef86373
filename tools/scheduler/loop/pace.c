#include "tools/scheduler/loop/pace.h"

#include "core/base/memory.h"

enum {
    /* A job's admission, the arrival of its pods and their echoes fit in this credit. */
    CREDIT_MS = 500,
    CHARGE_LEAST_MS = 50,
    /* Cycles get a tenth of the time. */
    CHARGE_PER_DURATION = 10,
};

void pace_charge(struct pace *pace, int64_t began_ms, int64_t duration_us)
{
    int64_t charge_ms = MAXIMUM(CHARGE_LEAST_MS, duration_us * CHARGE_PER_DURATION / 1000);
    int64_t paid_ms = MAXIMUM(pace->next_allowed_ms, began_ms - CREDIT_MS) + charge_ms;
    int64_t latest_ms = began_ms + pace->period_ms;

    pace->next_allowed_ms = pace->fixed ? latest_ms : MINIMUM(paid_ms, latest_ms);
}
