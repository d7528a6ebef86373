/* shortlist.c - keeps the best node of each class, so that a pick need not pass over all nodes.
 *
 * A free score such as a spread adds the same to all nodes of a class (a zone, say), except to a
 * few (those that hold the pod's peers). So only those few, and the node with the best local score
 * in each class, can win.
 *
 * Each class has a tournament tree over its nodes. The trees follow the columns' log of changes as
 * a ranking does, and an exception is taken out of its tree for as long as it is one. Building them
 * costs one pass over the nodes. A pick then costs the classes and the exceptions, and a logarithm
 * for each node that has changed.
 *
 * Adding the free score rounds, and so could tie or swap two nodes whose local scores are nearly
 * equal. The trees therefore know the runner-up too, and if it is that close there is no shortlist.
 */
#include "core/search/shortlist.h"

#include <math.h>

enum {
    FOREST_COUNT = 8 /* Enough for the shapes of a few jobs that take turns. */
};

/* The result among the nodes below one place of a tree. */
struct match_result {
    double key;       /* The winner's local score; -inf if no node takes part. */
    double runner_up; /* The best key among nodes whose two sums are not both the winner's. */
    uint32_t winner;
    uint32_t entrants;
};

/* The trees for one ranking and one division into classes. A class of n nodes has 2n places: the
 * first is unused, the second is the root, and the children of place p are 2p and 2p + 1. */
struct forest {
    uint64_t ranking_serial;
    const void *owner;
    uint64_t classes_serial;
    uint64_t clock; /* Of the columns. */
    struct match_result *matches;
    uint32_t *first_match; /* By class; one more than there are classes. */
    uint32_t *leaf;        /* By node: its place in its tree. */
    uint64_t *excepted_in; /* By node: the last pick that named it; 0 once it is back. */
    struct ARRAY_OF(uint32_t) exceptions;
};

struct shortlists {
    struct forest forests[FOREST_COUNT];
    uint32_t next_replaced;
    uint64_t picks;
    uint32_t *stands_for;
};

struct pick {
    const struct columns *columns;
    const struct ranking *ranking;
    const struct node_classes *classes;
    struct forest *forest;
};

static struct match_result leaf_match(const struct pick *pick, uint32_t node)
{
    const bool plays = pick->ranking->ranks[node] == RANK_IDLE && !pick->forest->excepted_in[node];

    return (struct match_result){plays ? ranking_score(pick->ranking, node) : -INFINITY, -INFINITY,
                                 node, plays};
}

static struct match_result play(struct scores scores, const struct match_result *left,
                                const struct match_result *right)
{
    const bool left_wins =
        left->key > right->key || (left->key == right->key && left->winner < right->winner);
    const struct match_result *loser = left_wins ? right : left;
    struct match_result result = left_wins ? *left : *right;
    const bool alike = loser->key == result.key && loser->entrants &&
                       scores.node[loser->winner] == scores.node[result.winner] &&
                       scores.batch[loser->winner] == scores.batch[result.winner];
    const double contender = alike ? loser->runner_up : loser->key;

    result.runner_up = MAXIMUM(result.runner_up, contender);
    result.entrants += loser->entrants;
    return result;
}

static struct match_result *tree_of(const struct pick *pick, uint32_t number)
{
    return pick->forest->matches + pick->forest->first_match[number];
}

static void replay_node(const struct pick *pick, uint32_t node)
{
    struct match_result *tree = tree_of(pick, pick->classes->of_node[node]);
    size_t place = pick->forest->leaf[node];

    tree[place] = leaf_match(pick, node);
    for (place /= 2; place; place /= 2)
        tree[place] = play(pick->ranking->scores, &tree[2 * place], &tree[2 * place + 1]);
}

static void replay_all(const struct pick *pick)
{
    const struct forest *forest = pick->forest;

    for (uint32_t node = 0; node < pick->columns->nodes.count; node++)
        tree_of(pick, pick->classes->of_node[node])[forest->leaf[node]] = leaf_match(pick, node);
    for (uint32_t number = 0; number < pick->classes->count; number++) {
        struct match_result *tree = tree_of(pick, number);
        const size_t size = (forest->first_match[number + 1] - forest->first_match[number]) / 2;

        for (size_t place = size - 1; place; place--)
            tree[place] = play(pick->ranking->scores, &tree[2 * place], &tree[2 * place + 1]);
    }
}

/* Gives each class its tree, and each node its leaf. */
static void lay_out(const struct pick *pick)
{
    const struct node_classes *classes = pick->classes;
    const uint32_t node_count = pick->columns->nodes.count;
    struct forest *forest = pick->forest;
    uint32_t *next_leaf = NEW_ARRAY(uint32_t, classes->count);

    if (!forest->matches) {
        forest->matches = NEW_ARRAY(struct match_result, 2 * (size_t)node_count);
        forest->first_match = NEW_ARRAY(uint32_t, (size_t)node_count + 1);
        forest->leaf = NEW_ARRAY(uint32_t, node_count);
        forest->excepted_in = NEW_ARRAY(uint64_t, node_count);
    }
    for (uint32_t node = 0; node < node_count; node++)
        next_leaf[classes->of_node[node]]++;
    for (uint32_t number = 0; number < classes->count; number++) {
        ASSERT(next_leaf[number]);
        forest->first_match[number + 1] = forest->first_match[number] + 2 * next_leaf[number];
    }
    for (uint32_t node = 0; node < node_count; node++)
        forest->leaf[node] = next_leaf[classes->of_node[node]]++;
    free(next_leaf);
    forest->owner = classes->owner;
    forest->classes_serial = classes->serial;
}

static bool has_classes(const struct forest *forest, const struct node_classes *classes)
{
    return forest->owner == classes->owner && forest->classes_serial == classes->serial;
}

static void catch_up(const struct pick *pick)
{
    const struct columns *columns = pick->columns;
    const uint64_t behind = columns->clock - pick->forest->clock;

    if (behind > MINIMUM(CHANGE_LOG_LENGTH, columns->nodes.count / 4)) {
        replay_all(pick);
        return;
    }
    for (uint64_t tick = pick->forest->clock + 1; tick <= columns->clock; tick++) {
        const uint32_t node = columns->change_log[tick % CHANGE_LOG_LENGTH];

        if (columns->changed_at[node] == tick)
            replay_node(pick, node);
    }
}

/* Sets pick->forest to one that is up to date. */
static void find_forest(struct shortlists *shortlists, struct pick *pick)
{
    for (size_t i = 0; i < FOREST_COUNT && !pick->forest; i++)
        if (shortlists->forests[i].ranking_serial == pick->ranking->serial &&
            has_classes(&shortlists->forests[i], pick->classes))
            pick->forest = &shortlists->forests[i];
    if (pick->forest) {
        catch_up(pick);
    } else {
        pick->forest = &shortlists->forests[shortlists->next_replaced++ % FOREST_COUNT];
        pick->forest->ranking_serial = pick->ranking->serial;
        if (!has_classes(pick->forest, pick->classes))
            lay_out(pick);
        replay_all(pick);
    }
    pick->forest->clock = pick->columns->clock;
}

/* Takes the new exceptions out of their trees, and puts back the nodes that no longer are any. */
static void update_exceptions(const struct pick *pick, uint64_t pick_number)
{
    struct forest *forest = pick->forest;
    uint32_t kept = 0;

    ARRAY_EACH (node, &pick->classes->exceptions) {
        const bool is_new = !forest->excepted_in[*node];

        forest->excepted_in[*node] = pick_number;
        if (is_new) {
            ARRAY_PUSH(&forest->exceptions, *node);
            replay_node(pick, *node);
        }
    }
    ARRAY_EACH (node, &forest->exceptions) {
        if (forest->excepted_in[*node] == pick_number) {
            forest->exceptions.items[kept++] = *node;
        } else {
            forest->excepted_in[*node] = 0;
            replay_node(pick, *node);
        }
    }
    forest->exceptions.count = kept;
}

/* Far more than can be lost in rounding sums of up to CLASS_SCORE_LIMIT and these two. */
static bool is_close(struct scores scores, const struct match_result *final)
{
    const double size =
        CLASS_SCORE_LIMIT + fabs(scores.node[final->winner]) + fabs(scores.batch[final->winner]);

    return !(final->key - final->runner_up > 1e-14 * size);
}

static void add_node(const struct pick *pick, struct candidates *shortlist, uint32_t node,
                     uint32_t stands_for)
{
    shortlist->indexes[shortlist->nodes.count] = node;
    shortlist->stands_for[shortlist->nodes.count] = stands_for;
    shortlist->nodes.items[shortlist->nodes.count++] = pick->columns->nodes.items[node];
}

bool shortlist_make(struct cycle *cycle, const struct ranking *ranking,
                    const struct node_classes *classes, struct candidates *shortlist)
{
    struct searcher *searcher = cycle->searcher;
    struct pick pick = {cycle->columns, ranking, classes, NULL};

    ASSERT(ranking->clock == cycle->columns->clock && classes->owner);
    if (!searcher->shortlists) {
        searcher->shortlists = NEW(struct shortlists);
        searcher->shortlists->stands_for = NEW_ARRAY(uint32_t, cycle->columns->nodes.count);
    }
    find_forest(searcher->shortlists, &pick);
    update_exceptions(&pick, ++searcher->shortlists->picks);
    *shortlist = searcher->group;
    shortlist->stands_for = searcher->shortlists->stands_for;
    for (uint32_t number = 0; number < classes->count; number++) {
        const struct match_result *final = &tree_of(&pick, number)[1];

        if (final->entrants && is_close(ranking->scores, final))
            return false;
        if (final->entrants)
            add_node(&pick, shortlist, final->winner, final->entrants);
    }
    ARRAY_EACH (node, &pick.forest->exceptions)
        if (ranking->ranks[*node] == RANK_IDLE)
            add_node(&pick, shortlist, *node, 1);
    return true;
}

void shortlists_destroy(struct shortlists *shortlists)
{
    if (!shortlists)
        return;
    for (size_t i = 0; i < FOREST_COUNT; i++) {
        struct forest *forest = &shortlists->forests[i];

        free(forest->matches);
        free(forest->first_match);
        free(forest->leaf);
        free(forest->excepted_in);
        ARRAY_DEINIT(&forest->exceptions);
    }
    free(shortlists->stands_for);
    free(shortlists);
}
