#include "core/plugins/nodes/load_scores.h"

#include <math.h>

#include "core/cycle/vector.h"

/* One resource over a span of nodes. A node without any of it leaves it out of every score. */
struct resource_columns {
    const double *room;
    const double *load;
    double request;
};

/* 1 if the node has any of the resource, else 0. Rooms are whole numbers. */
VECTOR_BODY double presence(struct resource_columns columns, size_t i)
{
    return MINIMUM(columns.room[i], 1);
}

VECTOR_BODY double divisor(struct resource_columns columns, size_t i)
{
    return columns.room[i] + (1 - presence(columns, i));
}

VECTOR_BODY double percentage(struct resource_columns columns, size_t i, bool of_free)
{
    double room = columns.room[i];
    double used = MINIMUM(columns.load[i] + columns.request, room);

    return vector_truncate(100 * (of_free ? room - used : used) / divisor(columns, i));
}

VECTOR_BODY double mean_percentage(struct resource_columns cpu, struct resource_columns memory,
                                   size_t i, bool of_free)
{
    double total = percentage(cpu, i, of_free) + percentage(memory, i, of_free);

    return vector_truncate(total * (1 - 0.5 * presence(cpu, i) * presence(memory, i)));
}

VECTOR_BODY void add_means_body(size_t count, struct resource_columns cpu,
                                struct resource_columns memory, bool of_free, double weight,
                                double *restrict sums)
{
    for (size_t i = 0; of_free && i < count; i++)
        sums[i] += weight * mean_percentage(cpu, memory, i, true);
    for (size_t i = 0; !of_free && i < count; i++)
        sums[i] += weight * mean_percentage(cpu, memory, i, false);
}
VECTOR_FUNCTION(add_means,
                (size_t count, struct resource_columns cpu, struct resource_columns memory,
                 bool of_free, double weight, double *sums),
                (count, cpu, memory, of_free, weight, sums))

/* `with` is 1 to count the pod, and 0 not to. */
VECTOR_BODY double fraction(struct resource_columns columns, size_t i, double with)
{
    double share = (columns.load[i] + with * columns.request) / divisor(columns, i);

    return MINIMUM(share, 1);
}

VECTOR_BODY double harmony(double deviation)
{
    return vector_truncate((1 - deviation) * 100);
}

VECTOR_BODY double improvement(double with, double without)
{
    return 50 + vector_truncate((50 + with - without) * 0.5);
}

VECTOR_BODY double deviation_of_two(struct resource_columns cpu, struct resource_columns memory,
                                    size_t i, double with)
{
    double deviation = fabs((fraction(cpu, i, with) - fraction(memory, i, with)) * 0.5);

    return deviation * (presence(cpu, i) * presence(memory, i));
}

VECTOR_BODY void add_balance_of_two_body(size_t count, struct resource_columns cpu,
                                         struct resource_columns memory, double weight,
                                         double *restrict sums)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += weight * improvement(harmony(deviation_of_two(cpu, memory, i, 1)),
                                        harmony(deviation_of_two(cpu, memory, i, 0)));
}
VECTOR_FUNCTION(add_balance_of_two,
                (size_t count, struct resource_columns cpu, struct resource_columns memory,
                 double weight, double *sums),
                (count, cpu, memory, weight, sums))

VECTOR_BODY double deviation_of_three(struct resource_columns cpu, struct resource_columns memory,
                                      struct resource_columns gpu, size_t i, double with)
{
    double first = fraction(cpu, i, with);
    double second = fraction(memory, i, with);
    double third = fraction(gpu, i, with);
    double mean = (first + second + third) / 3;
    double of_all = sqrt(((first - mean) * (first - mean) + (second - mean) * (second - mean) +
                          (third - mean) * (third - mean)) /
                         3);
    /* Without one of the three, it is half the distance between the other two. */
    double low = cpu.room[i] > 0 ? first : second;
    double high = gpu.room[i] > 0 ? third : second;
    double of_two = fabs((low - high) * 0.5);
    double present = presence(cpu, i) + presence(memory, i) + presence(gpu, i);
    double of_fewer = present == 2 ? of_two : 0;

    return present == 3 ? of_all : of_fewer;
}

VECTOR_BODY void add_balance_of_three_body(size_t count, struct resource_columns cpu,
                                           struct resource_columns memory,
                                           struct resource_columns gpu, double weight,
                                           double *restrict sums)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += weight * improvement(harmony(deviation_of_three(cpu, memory, gpu, i, 1)),
                                        harmony(deviation_of_three(cpu, memory, gpu, i, 0)));
}
VECTOR_FUNCTION(add_balance_of_three,
                (size_t count, struct resource_columns cpu, struct resource_columns memory,
                 struct resource_columns gpu, double weight, double *sums),
                (count, cpu, memory, gpu, weight, sums))

static struct resource_columns lane_of(const struct cycle *cycle, const struct shape *shape,
                                       const double *room, enum load load, struct span span,
                                       struct span_room *loads)
{
    return (struct resource_columns){room,
                                     span_values(span, cycle->columns->view_load[load], loads),
                                     (double)shape->arriving_load[load]};
}

void score_load(const struct cycle *cycle, const struct shape *shape,
                const struct load_weights *weights, struct span span, double *sums)
{
    double *const *own_room = cycle->columns->own_room;
    struct span_room rooms[LOAD_GPU + 1];
    struct span_room loads[LOAD_GPU + 1];
    struct resource_columns cpu =
        lane_of(cycle, shape, span_values(span, own_room[LOAD_CPU], &rooms[LOAD_CPU]),
                LOAD_CPU_STAND_IN, span, &loads[LOAD_CPU]);
    struct resource_columns memory =
        lane_of(cycle, shape, span_values(span, own_room[LOAD_MEMORY], &rooms[LOAD_MEMORY]),
                LOAD_MEMORY_STAND_IN, span, &loads[LOAD_MEMORY]);

    if (weights->least_requested != 0)
        add_means(cycle, span.count, cpu, memory, true, weights->least_requested, sums);
    if (weights->most_requested != 0)
        add_means(cycle, span.count, cpu, memory, false, weights->most_requested, sums);
    if (weights->balance == 0)
        return;
    cpu = lane_of(cycle, shape, cpu.room, LOAD_CPU, span, &loads[LOAD_CPU]);
    memory = lane_of(cycle, shape, memory.room, LOAD_MEMORY, span, &loads[LOAD_MEMORY]);
    if (shape->arriving_load[LOAD_GPU] > 0) {
        struct resource_columns gpu =
            lane_of(cycle, shape, span_values(span, own_room[LOAD_GPU], &rooms[LOAD_GPU]), LOAD_GPU,
                    span, &loads[LOAD_GPU]);

        add_balance_of_three(cycle, span.count, cpu, memory, gpu, weights->balance, sums);
    } else if (cpu.request > 0 || memory.request > 0) {
        add_balance_of_two(cycle, span.count, cpu, memory, weights->balance, sums);
    }
}
