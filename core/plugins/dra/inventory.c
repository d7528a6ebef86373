#include "core/plugins/dra/inventory.h"

#include "core/base/text.h"
#include "core/plugins/dra/support.h"

struct dra_device_id {
    const char *driver;
    const char *pool;
    const char *name;
};

struct dra_local_slices {
    const char *node_name;
    struct dra_slice_list slices;
};

struct dra_node_selector {
    const struct doc *doc;
    struct node_terms terms;
};

/* Building. */

static uint64_t id_hash(struct dra_device_id id)
{
    return hash_text(id.name, hash_text(id.pool, hash_text(id.driver, 0)));
}

static bool has_id(const void *item, const void *key)
{
    const struct dra_device *device = item;
    const struct dra_device_id *id = key;

    return text_equal(device->name, id->name) && text_equal(device->slice->pool, id->pool) &&
           text_equal(device->slice->driver, id->driver);
}

const struct dra_device *dra_inventory_find(const struct dra_inventory *inventory,
                                            const struct doc *result)
{
    struct dra_device_id id = {doc_text(doc_get(result, "driver")),
                               doc_text(doc_get(result, "pool")),
                               doc_text(doc_get(result, "device"))};

    return table_find(&inventory->devices, id_hash(id), has_id, &id);
}

static int pool_order(const struct dra_slice *left, const struct dra_slice *right)
{
    int order = strcmp(left->driver, right->driver);

    return order ? order : strcmp(left->pool, right->pool);
}

/* Within a pool, the last generation comes first. */
static int slice_order(const void *left, const void *right)
{
    const struct dra_slice *first = *(const struct dra_slice *const *)left;
    const struct dra_slice *second = *(const struct dra_slice *const *)right;
    int order = pool_order(first, second);

    if (!order)
        order = COMPARE(second->generation, first->generation);
    return order ? order : stored_order(&first->stored, &second->stored);
}

static struct dra_access read_access(const struct doc *doc)
{
    const struct doc *node_name = doc_get(doc, "nodeName");

    return (struct dra_access){node_name ? doc_text(node_name) : NULL, doc_get(doc, "nodeSelector"),
                               doc_boolean(doc_get(doc, "allNodes"), false)};
}

/* Returns false if the pool already has a device of one of the names. */
static bool add_devices(struct dra_inventory *inventory, struct dra_slice *slice)
{
    const struct doc *spec = doc_get(slice->stored->doc, "spec");
    const struct doc *devices = doc_get(spec, "devices");
    bool per_device = doc_boolean(doc_get(spec, "perDeviceNodeSelection"), false);
    bool distinct = true;

    slice->access = per_device ? (struct dra_access){.all_nodes = true} : read_access(spec);
    slice->devices = ARENA_ARRAY(&inventory->arena, struct dra_device, doc_count(devices));
    DOC_EACH_ITEM (doc, devices) {
        struct dra_device_id id = {slice->driver, slice->pool, doc_text(doc_get(doc, "name"))};
        struct dra_device *device = &slice->devices[slice->device_count];
        uint64_t hash = id_hash(id);

        *device = (struct dra_device){.slice = slice,
                                      .name = id.name,
                                      .doc = doc,
                                      .taints = doc_get(doc, "taints"),
                                      .access = per_device ? read_access(doc) : slice->access,
                                      .unsupported = dra_unsupported_in_device(doc),
                                      .index = inventory->device_count++,
                                      .position = slice->device_count++};
        if (table_find(&inventory->devices, hash, has_id, &id))
            distinct = false;
        else
            table_insert(&inventory->devices, hash, device);
    }
    return distinct;
}

static void file_by_node(struct dra_inventory *inventory, struct dra_slice *slice)
{
    const char *node_name = slice->access.node_name;
    struct dra_local_slices *local =
        node_name ? table_find_named(&inventory->local, node_name) : NULL;

    if (node_name && !local) {
        local = ARENA_NEW(&inventory->arena, struct dra_local_slices);
        local->node_name = node_name;
        table_insert_named(&inventory->local, local);
    }
    ARENA_PUSH(&inventory->arena, local ? &local->slices : &inventory->others, slice);
}

/* The slices are those of one pool's last generation. */
static void add_pool(struct dra_inventory *inventory, struct dra_slice *const *slices,
                     uint32_t count)
{
    bool usable =
        doc_integer(doc_path(slices[0]->stored->doc, "spec.pool.resourceSliceCount"), 0) == count;

    for (uint32_t i = 0; i < count; i++) {
        slices[i]->index = inventory->slices.count;
        slices[i]->digest = digest_of(slices[i]->stored->object.kept, "slice");
        ARENA_PUSH(&inventory->arena, &inventory->slices, slices[i]);
        usable &= add_devices(inventory, slices[i]);
        file_by_node(inventory, slices[i]);
    }
    for (uint32_t i = 0; i < count; i++)
        slices[i]->pool_is_unusable = !usable;
}

void dra_inventory_refresh(struct dra_inventory *inventory, const struct store *store)
{
    const struct shelf *shelf = &store->shelves[KIND_RESOURCE_SLICE];
    struct dra_slice_list all = {0};

    if (inventory->revision == shelf->revision)
        return;
    dra_inventory_deinit(inventory);
    inventory->revision = shelf->revision;
    TABLE_EACH (const struct stored, stored, &shelf->by_name) {
        struct dra_slice *slice = ARENA_NEW(&inventory->arena, struct dra_slice);

        slice->stored = stored;
        slice->driver = doc_text(doc_path(stored->doc, "spec.driver"));
        slice->pool = doc_text(doc_path(stored->doc, "spec.pool.name"));
        slice->generation = doc_integer(doc_path(stored->doc, "spec.pool.generation"), 0);
        if (!stored->object.fault)
            ARRAY_PUSH(&all, slice);
    }
    ARRAY_SORT(&all, slice_order);
    for (uint32_t first = 0, end = 0; first < all.count; first = end) {
        uint32_t current = 0;

        for (; end < all.count && !pool_order(all.items[first], all.items[end]); end++)
            current += all.items[end]->generation == all.items[first]->generation;
        add_pool(inventory, all.items + first, current);
    }
    ARRAY_DEINIT(&all);
}

void dra_inventory_deinit(struct dra_inventory *inventory)
{
    table_deinit(&inventory->devices);
    table_deinit(&inventory->local);
    arena_deinit(&inventory->arena);
    *inventory = (struct dra_inventory){0};
}

/* Nodes. */

static bool is_read_from(const void *item, const void *doc)
{
    return ((const struct dra_node_selector *)item)->doc == doc;
}

bool dra_selector_matches_node(const struct doc *selector, const struct node *node,
                               struct interner *interner, struct table *terms)
{
    if (!selector)
        return true;

    uint64_t hash = hash_bytes(&selector, sizeof(selector), 0);
    struct dra_node_selector *read = table_find(terms, hash, is_read_from, selector);
    if (!read) {
        read = ARENA_NEW(&interner->arena, struct dra_node_selector);
        *read = (struct dra_node_selector){selector, node_terms_read(interner, selector)};
        table_insert(terms, hash, read);
    }
    return node_terms_match(&read->terms, node->machine.labels, node->name);
}

static bool is_accessible(const struct dra_access *access, const struct node *node,
                          struct interner *interner, struct table *terms)
{
    if (access->node_name)
        return text_equal(access->node_name, node->name);
    return access->selector ? dra_selector_matches_node(access->selector, node, interner, terms)
                            : access->all_nodes;
}

struct dra_reach dra_inventory_reach(const struct dra_inventory *inventory, const struct node *node,
                                     struct interner *interner, struct table *terms)
{
    const struct dra_local_slices *found = table_find_named(&inventory->local, node->name);
    const struct dra_slice_list local = found ? found->slices : (struct dra_slice_list){0};
    const struct dra_slice_list others = inventory->others;
    struct dra_reach reach = {0};

    /* Merges the two lists, which are both in the inventory's order. */
    for (uint32_t i = 0, k = 0; i < local.count || k < others.count;) {
        bool is_local = found && i < local.count &&
                        (k == others.count || local.items[i]->index < others.items[k]->index);
        const struct dra_slice *slice = is_local ? local.items[i++] : others.items[k++];

        if (!is_local && !is_accessible(&slice->access, node, interner, terms))
            continue;
        reach.has_unusable_pool |= slice->pool_is_unusable;
        for (uint32_t at = 0; !slice->pool_is_unusable && at < slice->device_count; at++) {
            const struct dra_device *device = &slice->devices[at];

            if (is_local || is_accessible(&device->access, node, interner, terms)) {
                ARENA_PUSH(&interner->arena, &reach.devices, device);
                reach.has_shared_device |= !device->access.node_name;
            }
        }
    }
    return reach;
}

/* Attributes. A name without a domain is in the driver's. */

const struct doc *dra_device_attribute(const struct dra_device *device, const char *name)
{
    const struct doc *attributes = doc_get(device->doc, "attributes");
    const struct doc *attribute = doc_get(attributes, name);
    size_t length = strlen(device->slice->driver);

    if (attribute || strncmp(name, device->slice->driver, length) != 0 || name[length] != '/')
        return attribute;
    return doc_get(attributes, name + length + 1);
}

/* Of an attribute or a capacity. */
static struct cel_value value_of(struct arena *arena, const struct doc *typed)
{
    struct quantity quantity;
    struct semver version;
    const struct doc *found;

    if ((found = doc_get(typed, "string")))
        return cel_of_text(doc_text(found));
    if ((found = doc_get(typed, "int")))
        return CEL_OF_INT(doc_integer(found, 0));
    if ((found = doc_get(typed, "bool")))
        return CEL_OF_BOOL(doc_boolean(found, false));
    if ((found = doc_get(typed, "value")) && doc_quantity(found, &quantity))
        return cel_of_quantity(arena, quantity);
    if (semver_parse(doc_text(doc_get(typed, "version")), &version))
        return CEL_VALUE(CEL_SEMVER, .semver = arena_copy(arena, &version, sizeof(version)));
    return CEL_OF_ERROR("the device has an attribute that is invalid or of an unknown type");
}

/* The map of that domain within `domains`, which has room for it. A new one gets room for `most`
 * entries. */
static struct cel_value *open_domain(struct arena *arena, struct cel_value *domains,
                                     struct cel_value name, uint32_t most)
{
    struct cel_value *entry = (struct cel_value *)domains->items;

    for (uint32_t i = 0; i < domains->count; i++, entry += 2)
        if (entry->count == name.count && !memcmp(entry->text, name.text, name.count))
            return entry + 1;
    domains->count++;
    entry[0] = name;
    entry[1] = CEL_VALUE(CEL_MAP, .items = ARENA_ARRAY(arena, struct cel_value, 2 * most));
    return entry + 1;
}

static struct cel_value by_domain(struct arena *arena, const char *driver, const struct doc *map)
{
    uint32_t left = doc_count(map);
    struct cel_value domains = CEL_VALUE(CEL_MAP, .defaults_to_empty = true,
                                         .items = ARENA_ARRAY(arena, struct cel_value, 2 * left));

    DOC_EACH_MEMBER (member, map) {
        const char *slash = strchr(member->key, '/');
        struct cel_value name =
            slash ? cel_of_span(member->key, (size_t)(slash - member->key)) : cel_of_text(driver);
        struct cel_value *domain = open_domain(arena, &domains, name, left--);
        struct cel_value *entry = (struct cel_value *)domain->items + 2 * domain->count++;

        entry[0] = cel_of_text(slash ? slash + 1 : member->key);
        entry[1] = value_of(arena, &member->value);
        if (entry[1].type == CEL_ERROR)
            return entry[1];
    }
    return domains;
}

static struct cel_value variable_of(struct arena *arena, const struct dra_device *device)
{
    const char *driver = device->slice->driver;
    const struct cel_value fields[] = {
        cel_of_text("attributes"),
        by_domain(arena, driver, doc_get(device->doc, "attributes")),
        cel_of_text("driver"),
        cel_of_text(driver),
        cel_of_text("capacity"),
        by_domain(arena, driver, doc_get(device->doc, "capacity")),
        cel_of_text("allowMultipleAllocations"),
        CEL_OF_BOOL(doc_boolean(doc_get(device->doc, "allowMultipleAllocations"), false)),
    };

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i].type == CEL_ERROR)
            return fields[i];
    return CEL_VALUE(CEL_MAP, .count = COUNT_OF(fields) / 2,
                     .items = arena_copy(arena, fields, sizeof(fields)));
}

const struct cel_value *dra_slice_variables(struct dra_inventory *inventory,
                                            struct dra_slice *slice)
{
    if (slice->variables)
        return slice->variables;
    slice->variables = ARENA_ARRAY(&inventory->arena, struct cel_value, slice->device_count);
    for (uint32_t i = 0; i < slice->device_count; i++)
        slice->variables[i] = variable_of(&inventory->arena, &slice->devices[i]);
    return slice->variables;
}
