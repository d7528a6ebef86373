#include "replay/usage/accounts.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"

static int key_order(const struct account_key *left, const struct account_key *right)
{
    int order = COMPARE(left->day_ms, right->day_ms);

    for (enum key_part part = 0; !order && part < KEY_PART_COUNT; part++)
        order = strcmp(left->parts[part], right->parts[part]);
    return order;
}

static bool has_key(const void *item, const void *key)
{
    return !key_order(&((const struct usage_account *)item)->key, key);
}

struct usage_account *accounts_open(struct accounts *accounts, struct account_key key)
{
    struct arena *arena = &accounts->arena;
    uint64_t hash = (uint64_t)key.day_ms;

    for (enum key_part part = 0; part < KEY_PART_COUNT; part++) {
        key.parts[part] = key.parts[part] ? key.parts[part] : "";
        hash = *key.parts[part] ? hash_text(key.parts[part], hash) : hash;
    }

    struct usage_account *account = table_find(&accounts->index, hash, has_key, &key);

    if (account)
        return account;
    account = ARENA_NEW(arena, struct usage_account);
    account->key.day_ms = key.day_ms;
    for (enum key_part part = 0; part < KEY_PART_COUNT; part++)
        account->key.parts[part] = *key.parts[part] ? arena_copy_text(arena, key.parts[part]) : "";
    table_insert(&accounts->index, hash, account);
    ARENA_PUSH(arena, &accounts->list, account);
    return account;
}

static int account_order(const void *left, const void *right)
{
    return key_order(&(*(struct usage_account *const *)left)->key,
                     &(*(struct usage_account *const *)right)->key);
}

void accounts_sort(struct accounts *accounts)
{
    ARRAY_SORT(&accounts->list, account_order);
}

void accounts_deinit(struct accounts *accounts)
{
    table_deinit(&accounts->index);
    arena_deinit(&accounts->arena);
}

struct extended_sum *account_extended(struct arena *arena, struct usage_account *account,
                                      const char *resource)
{
    uint32_t place = 0;

    while (place < account->extended.count &&
           strcmp(account->extended.items[place].resource, resource) < 0)
        place++;
    if (place < account->extended.count &&
        text_equal(account->extended.items[place].resource, resource))
        return &account->extended.items[place];
    ARENA_PUSH(arena, &account->extended, {0});

    struct extended_sum *sum = &account->extended.items[place];

    memmove(sum + 1, sum, (account->extended.count - 1 - place) * sizeof(*sum));
    *sum = (struct extended_sum){.resource = arena_copy_text(arena, resource)};
    return sum;
}

void account_charge(struct usage_account *account, const struct occupied_span *span,
                    int64_t duration_ms)
{
    int128 *sums = span->type == SPAN_LOST ? account->lost : account->held;

    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        sums[measure] += (int128)span->amounts[measure] * duration_ms;
}

void account_add_span(struct arena *arena, struct usage_account *account,
                      const struct occupied_span *span, int64_t duration_ms)
{
    const bool lost = span->type == SPAN_LOST;

    account_charge(account, span, duration_ms);
    ARRAY_EACH (amount, &span->extended) {
        struct extended_sum *sum = account_extended(arena, account, amount->resource);

        *(lost ? &sum->lost : &sum->held) += (int128)amount->milli * duration_ms;
    }
}

void account_add(struct arena *arena, struct usage_account *account,
                 const struct usage_account *other)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        account->held[measure] += other->held[measure];
        account->lost[measure] += other->lost[measure];
    }
    ARRAY_EACH (theirs, &other->extended) {
        struct extended_sum *sum = account_extended(arena, account, theirs->resource);

        sum->held += theirs->held;
        sum->lost += theirs->lost;
    }
}

double measure_hours(enum measure measure, int128 sum)
{
    return (double)sum / ((double)MEASURE_UNITS[measure] * (double)HOUR_MS);
}

void account_describe(struct arena *arena, const struct usage_account *account, struct doc *row)
{
    static const char *const held[MEASURE_COUNT] = {"cpu_hours", "memory_gib_hours", "gpu_hours"};
    static const char *const lost[MEASURE_COUNT] = {"lost_cpu_hours", "lost_memory_gib_hours",
                                                    "lost_gpu_hours"};
    struct doc all_held = DOC_EMPTY_MAP;
    struct doc all_lost = DOC_EMPTY_MAP;

    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        doc_add(arena, row, held[measure],
                doc_of_real(measure_hours(measure, account->held[measure])));
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        doc_add(arena, row, lost[measure],
                doc_of_real(measure_hours(measure, account->lost[measure])));
    ARRAY_EACH (sum, &account->extended) {
        const char *resource = arena_copy_text(arena, sum->resource);

        doc_add(arena, &all_held, resource, doc_of_real(measure_hours(MEASURE_GPU, sum->held)));
        doc_add(arena, &all_lost, resource, doc_of_real(measure_hours(MEASURE_GPU, sum->lost)));
    }
    doc_add(arena, row, "resource_hours", all_held);
    doc_add(arena, row, "lost_resource_hours", all_lost);
}
