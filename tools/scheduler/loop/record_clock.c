#include "tools/scheduler/loop/record_clock.h"

#include <inttypes.h>

int64_t record_clock_now_ms(const struct record_clock *clock, struct cluster *cluster)
{
    return cluster->methods->now_ms(cluster) + clock->offset_ms;
}

/* How far the API server's clock is ahead of a time; 0 if it is near, or unknown. */
static int64_t server_lead_ms(struct cluster *cluster, int64_t time_ms)
{
    int64_t server_ms = cluster->methods->server_ms ? cluster->methods->server_ms(cluster) : 0;

    return server_ms && imaxabs(server_ms - time_ms) > CLOCK_SERVER_TOLERANCE_MS
               ? server_ms - time_ms
               : 0;
}

int64_t record_clock_begin(struct record_clock *clock, struct cluster *cluster)
{
    int64_t step_ms = server_lead_ms(cluster, record_clock_now_ms(clock, cluster));

    clock->offset_ms += step_ms;
    return step_ms;
}

int64_t record_clock_compare(struct record_clock *clock, struct cluster *cluster)
{
    if (!cluster->methods->wall_ms)
        return 0;

    int64_t before_ms = record_clock_now_ms(clock, cluster);
    int64_t skew_ms = cluster->methods->wall_ms(cluster) - before_ms;
    int64_t jump_ms = skew_ms - clock->skew_ms;
    /* A process that is paused between two readings would see a jump where there is none. */
    int64_t reading_ms = record_clock_now_ms(clock, cluster) - before_ms;

    if (reading_ms > CLOCK_TOLERANCE_MS / 10 || imaxabs(jump_ms) <= CLOCK_TOLERANCE_MS)
        return 0;
    clock->skew_ms = imaxabs(skew_ms) > CLOCK_TOLERANCE_MS ? skew_ms : 0;
    clock->skew_since_ms = before_ms - clock->offset_ms;
    return jump_ms;
}

int64_t record_clock_follow(struct record_clock *clock, struct cluster *cluster)
{
    int64_t step_ms = clock->skew_ms;

    if (!step_ms || cluster->methods->now_ms(cluster) - clock->skew_since_ms < CLOCK_PROBATION_MS ||
        server_lead_ms(cluster, record_clock_now_ms(clock, cluster) + step_ms))
        return 0;
    clock->offset_ms += step_ms;
    clock->skew_ms = 0;
    return step_ms;
}
