#include "core/plugins/queues/gauges.h"

bool instance_reports_on(const struct instance *self, const struct queue *queue)
{
    return self->policy == self->cycle->global || self->policy == queue->policy;
}

void gauge_queue(const struct ledger *ledger, const struct account *account, const char *name,
                 double value)
{
    cycle_gauge(ledger->cycle,
                (struct gauge){.name = name, .queue = account->queue->name, .value = value});
}

static bool concerns(const struct account *account, uint32_t dimension)
{
    return account->request[dimension] || account->inqueue[dimension] ||
           account->deserved[dimension] > 0 || account->ceiling[dimension] > 0 ||
           account->capability[dimension] != ABSENT;
}

static void gauge_amount(const struct ledger *ledger, const struct account *account,
                         struct series series, uint32_t dimension, double value)
{
    struct gauge gauge = {.queue = account->queue->name, .value = or_zero(value)};

    if (dimension <= DIMENSION_MEMORY) {
        gauge.name = dimension == DIMENSION_CPU ? series.cpu : series.memory;
    } else if (concerns(account, dimension)) {
        gauge.name = series.scalars;
        gauge.resource = ledger->cycle->model->dimensions.names.items[dimension];
    } else {
        return;
    }
    cycle_gauge(ledger->cycle, gauge);
}

void gauge_row(const struct ledger *ledger, const struct account *account, struct series series,
               const double *row)
{
    ARRAY_EACH (dimension, &ledger->cycle->model->dimensions.order)
        gauge_amount(ledger, account, series, *dimension, row[*dimension]);
}

void gauge_totals(const struct ledger *ledger, const struct account *account, bool scalars)
{
    ARRAY_EACH (entry, &ledger->cycle->model->dimensions.order) {
        uint32_t dimension = *entry;

        if (dimension > DIMENSION_MEMORY && !scalars)
            break;
        gauge_amount(ledger, account, SERIES("allocated"), dimension,
                     to_real(account->allocated[dimension]));
        gauge_amount(ledger, account, SERIES("request"), dimension,
                     to_real(account->request[dimension]));
        gauge_amount(ledger, account, SERIES("inqueue"), dimension,
                     to_real(account->inqueue[dimension]));
    }
}
