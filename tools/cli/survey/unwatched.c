#include "tools/cli/survey/unwatched.h"

#include "core/base/timestamp.h"
#include "core/plugins/dra/support.h"
#include "core/record/kept.h"
#include "core/record/pack.h"
#include "tools/api/client.h"

#define PAGE_TIMEOUT_MS (20 * SECOND_MS)
#define NOT_SERVED 404
#define FORBIDDEN 403

struct unwatched_kind {
    const char *name;
    const char *plural;
    const char *versions[4]; /* Of resource.k8s.io. The first that the server has is read. */
    const char *(*concern)(struct arena *arena, const struct doc *object); /* NULL if none. */
};

/* What would be said of the claims that are made from it. */
static const char *template_concern(struct arena *arena, const struct doc *template)
{
    struct buffer kept = {0};

    if (!doc_is(doc_get(template, "spec"), DOC_MAP))
        return NULL;
    kept_pack(&kept, KIND_RESOURCE_CLAIM, doc_get(template, "spec"));

    const struct doc claim = unpack_trusted(arena, buffer_bytes(&kept));
    const char *concern = dra_concern(arena, KIND_RESOURCE_CLAIM, &claim);

    buffer_deinit(&kept);
    return concern;
}

static const char *taint_rule_concern(struct arena *arena, const struct doc *rule)
{
    (void)arena;
    return device_taint_repels(doc_path(rule, "spec.taint"))
               ? "would not be read, so the devices that it taints would still be given"
               : NULL;
}

static const struct unwatched_kind UNWATCHED_KINDS[] = {
    {"ResourceClaimTemplate", "resourceclaimtemplates", {"v1"}, template_concern},
    {"DeviceTaintRule", "devicetaintrules", {"v1", "v1beta2", "v1alpha3"}, taint_rule_concern},
};

static void judge_page(struct arena *arena, struct arena *scratch,
                       const struct unwatched_kind *kind, const struct doc *page,
                       struct survey *survey)
{
    DOC_EACH_ITEM (object, doc_get(page, "items")) {
        const char *message = kind->concern(scratch, object);

        survey->objects++;
        if (message)
            ARENA_PUSH(arena, &survey->concerns,
                       {kind->name,
                        arena_copy_text(arena, doc_text(doc_path(object, "metadata.namespace"))),
                        arena_copy_text(arena, doc_text(doc_path(object, "metadata.name"))),
                        "unsupported", arena_copy_text(arena, message)});
    }
}

static bool judge_version(struct arena *arena, struct blocking_client *client,
                          const struct unwatched_kind *kind, const char *version,
                          struct survey *survey, struct error *error)
{
    struct arena scratch = {0};
    struct buffer path = {0};
    struct doc page = {0};
    bool ok;

    do {
        buffer_clear(&path);
        buffer_printf(&path, "/apis/resource.k8s.io/%s/%s?limit=500&continue=", version,
                      kind->plural);
        http_escape(&path, doc_text(doc_path(&page, "metadata.continue")));
        arena_reset(&scratch);
        ok = client_call_api(client, buffer_text(&path), NULL, PAGE_TIMEOUT_MS, &scratch, &page,
                             error);
        if (ok)
            judge_page(arena, &scratch, kind, &page, survey);
    } while (ok && *doc_text(doc_path(&page, "metadata.continue")));
    buffer_deinit(&path);
    arena_deinit(&scratch);
    return ok;
}

static bool judge_unwatched(struct arena *arena, struct blocking_client *client,
                            const struct unwatched_kind *kind, struct survey *survey,
                            struct error *error)
{
    for (const char *const *version = kind->versions; *version; version++) {
        if (judge_version(arena, client, kind, *version, survey, error))
            return true;
        if (client->status == FORBIDDEN) {
            ARENA_PUSH(arena, &survey->unchecked, kind->name);
            return true;
        }
        if (client->status != NOT_SERVED)
            return error_wrap(error, "cannot list %s", kind->plural);
    }
    return true;
}

bool survey_unwatched(struct arena *arena, const struct kubeconfig_request *connection,
                      struct survey *survey, struct error *error)
{
    struct blocking_client client;

    client_init(&client);

    bool ok = client_log_in(&client, connection, error);

    for (size_t i = 0; ok && i < COUNT_OF(UNWATCHED_KINDS); i++)
        ok = judge_unwatched(arena, &client, &UNWATCHED_KINDS[i], survey, error);
    client_deinit(&client);
    return ok;
}
