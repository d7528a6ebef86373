/* binpack.c - prefers the fullest node, which leaves others whole for large pods. */
#include "core/plugins/nodes/packing.h"
#include "core/plugins/nodes/weights.h"

struct binpack {
    double scale;
    struct weights weights;
};

static void *binpack_configure(struct instance *self)
{
    struct binpack *binpack = ARENA_NEW(&self->arena, struct binpack);

    binpack->scale = (double)(100 * argument_integer(self->arguments, "binpack.weight", 1));
    binpack->weights = weights_read(&self->arena, self->arguments, "binpack.");
    return binpack;
}

static bool binpack_rules(const void *weights, const char *resource, struct packing_rule *rule)
{
    const struct weight *weight = weights_find(weights, resource);

    rule->weight = weight ? weight->value : 0;
    return weight;
}

static void binpack_score(struct instance *self, const struct shape *shape, struct span span,
                          struct scores scores)
{
    const struct binpack *binpack = self->settings;

    if (binpack->scale != 0)
        packing_score(self->cycle, shape, binpack_rules, &binpack->weights, binpack->scale, span,
                      scores.node);
}

static const struct argument ARGUMENTS[] = {
    {"binpack.weight", ARGUMENT_INTEGER},     {"binpack.cpu", ARGUMENT_INTEGER},
    {"binpack.memory", ARGUMENT_INTEGER},     {"binpack.resources", ARGUMENT_TEXT},
    {"binpack.resources.", ARGUMENT_INTEGER}, {0},
};

const struct plugin binpack_plugin = {
    .name = "binpack",
    .arguments = ARGUMENTS,
    .configure = binpack_configure,
    .local_score = binpack_score,
};
