#include "replay/usage/accounts.h"

#include "core/base/text.h"
#include "core/base/timestamp.h"

static int key_order(const struct account_key *left, const struct account_key *right)
{
    int order = COMPARE(left->day_ms, right->day_ms);

    order = order ? order : strcmp(left->namespace, right->namespace);
    order = order ? order : strcmp(left->podgroup, right->podgroup);
    return order ? order : strcmp(left->queue, right->queue);
}

static bool has_key(const void *item, const void *key)
{
    return !key_order(&((const struct usage_account *)item)->key, key);
}

struct usage_account *accounts_open(struct accounts *accounts, const struct account_key *key)
{
    const uint64_t hash = hash_text(
        key->podgroup, hash_text(key->namespace, hash_text(key->queue, (uint64_t)key->day_ms)));
    struct usage_account *account = table_find(&accounts->index, hash, has_key, key);
    struct arena *arena = &accounts->arena;

    if (account)
        return account;
    account = ARENA_NEW(arena, struct usage_account);
    account->key = (struct account_key){key->day_ms, arena_copy_text(arena, key->queue),
                                        arena_copy_text(arena, key->namespace),
                                        arena_copy_text(arena, key->podgroup)};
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

void account_charge(struct usage_account *account, const struct occupied_span *span,
                    int64_t duration_ms)
{
    int128 *sums = span->type == SPAN_LOST ? account->lost : account->held;

    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        sums[measure] += (int128)span->amounts[measure] * duration_ms;
}

void account_add(struct usage_account *account, const struct usage_account *other)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        account->held[measure] += other->held[measure];
        account->lost[measure] += other->lost[measure];
    }
}

double measure_hours(enum measure measure, int128 sum)
{
    return (double)sum / ((double)MEASURE_UNITS[measure] * (double)HOUR_MS);
}
