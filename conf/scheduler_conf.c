#include "conf/scheduler_conf.h"

#include "conf/encoding.h"
#include "conf/file.h"
#include "conf/manifests.h"
#include "conf/redact.h"
#include "conf/yaml.h"
#include "core/base/text.h"

static const char BUILT_IN_CONF[] = "actions: \"enqueue, allocate, backfill\"\n"
                                    "tiers:\n"
                                    "- plugins:\n"
                                    "  - name: priority\n"
                                    "  - name: gang\n"
                                    "  - name: conformance\n"
                                    "- plugins:\n"
                                    "  - name: overcommit\n"
                                    "  - name: drf\n"
                                    "  - name: predicates\n"
                                    "  - name: proportion\n"
                                    "  - name: nodeorder\n";

/* One file on its way into a conf. */
struct source {
    struct scheduler_conf *conf;
    struct doc document;
    struct finding_list findings;
};

static void conf_init(struct scheduler_conf *conf)
{
    *conf = (struct scheduler_conf){.record.rejection = "", .unredacted = DOC_EMPTY_LIST};
}

static void add_finding(struct scheduler_conf *conf, const char *label, struct finding finding)
{
    struct arena *arena = &conf->arena;
    uint32_t line = MAXIMUM(finding.line, 1);
    const char *text = arena_printf(arena, "%s:%u: %s", label, line, finding.message);

    ARENA_PUSH(arena, &conf->findings,
               (struct conf_finding){finding.severity, arena_copy_text(arena, label), line,
                                     finding.message, text});
    if (finding.severity == SEVERITY_ERROR && scheduler_conf_accepted(conf))
        conf->record.rejection = text;
}

static void note(struct source *source, enum severity severity, uint32_t line, const char *message)
{
    struct arena *arena = &source->conf->arena;

    ARENA_PUSH(arena, &source->findings,
               (struct finding){severity, line, arena_copy_text(arena, message)});
}

static bool take_document(void *context, struct arena *arena, struct doc *document,
                          struct error *error)
{
    struct source *source = context;

    (void)arena;
    (void)error;
    if (source->document.type == DOC_NULL)
        source->document = doc_copy(&source->conf->arena, document);
    else
        note(source, SEVERITY_IGNORED, document->line, "only the first document is read");
    return true;
}

static bool parse(struct source *source, struct bytes text, bool scalars_as_text)
{
    struct reading reading = {.name = "",
                              .scalars_as_text = scalars_as_text,
                              .on_document = take_document,
                              .context = source};
    struct error error;
    char *rest;

    if (yaml_read(&reading, text, &error))
        return true;

    /* Without a name, the message is ":LINE: problem". */
    uint32_t line = (uint32_t)strtoul(error.message + 1, &rest, 10);
    note(source, SEVERITY_ERROR, line, rest + strlen(": "));
    source->document = (struct doc){0};
    return false;
}

/* Both documents are of the same text. */
static void respell(struct doc *map, const struct doc *spelt_map, const char *key)
{
    struct doc *value = doc_edit(map, key);

    if (value && doc_is(doc_get(spelt_map, key), DOC_STRING))
        *value = *doc_get(spelt_map, key);
}

static void respell_names(struct doc *list, const struct doc *spelt_list)
{
    for (uint32_t i = 0; doc_is(list, DOC_LIST) && i < MINIMUM(list->count, doc_count(spelt_list));
         i++) {
        respell(&list->items[i], &spelt_list->items[i], "name");
        respell_names(doc_edit(&list->items[i], "plugins"),
                      doc_get(&spelt_list->items[i], "plugins"));
    }
}

/* Where Volcano reads text, any scalar is the text that was written: the password 0123 is not 83.
 * Only its spelling tells, so the file is parsed once more. */
static void respell_texts(struct source *source, struct bytes text)
{
    struct source spelt = {.conf = source->conf};
    struct doc *document = &source->document;

    if (!parse(&spelt, text, true))
        return;
    respell(document, &spelt.document, "actions");
    respell_names(doc_edit(document, "tiers"), doc_get(&spelt.document, "tiers"));
    respell_names(doc_edit(document, "configurations"), doc_get(&spelt.document, "configurations"));
    DOC_EACH_MEMBER (member, doc_get(&spelt.document, "metrics"))
        respell(doc_edit(document, "metrics"), doc_get(&spelt.document, "metrics"), member->key);
}

/* Text that may hold a password is written afresh from the document, and so loses its comments. */
static const char *text_to_record(struct arena *arena, struct bytes text,
                                  const struct doc *document, bool redacted)
{
    struct buffer scratch = {0};
    struct bytes valid = utf8_repair(&scratch, text);
    const char *kept = arena_copy_span(arena, valid.data, valid.size);

    if (redacted || redact_suspects(kept)) {
        buffer_clear(&scratch);
        if (document->type != DOC_NULL)
            yaml_write(&scratch, document);
        kept = arena_copy_text(arena, buffer_text(&scratch));
    }
    buffer_deinit(&scratch);
    return kept;
}

static int finding_order(const void *left_item, const void *right_item)
{
    const struct finding *left = left_item;
    const struct finding *right = right_item;

    return left->line != right->line ? COMPARE(left->line, right->line)
                                     : strcmp(left->message, right->message);
}

/* `name` is the policy's, or empty. */
static void add_file(struct scheduler_conf *conf, const char *name, const char *label,
                     struct bytes text)
{
    struct arena *arena = &conf->arena;
    struct source source = {.conf = conf};
    bool parsed = parse(&source, text, false);

    respell_texts(&source, text);

    struct conf_file file = {arena_copy_text(arena, name), "", doc_copy(arena, &source.document)};
    bool redacted = redact_conf(arena, &file.document);

    file.text = text_to_record(arena, text, &file.document, redacted);
    ARENA_PUSH(arena, &conf->record.files, file);
    doc_push(arena, &conf->unredacted, source.document);
    if (parsed)
        conf_check(arena, &file.document, &source.findings);
    ARRAY_SORT(&source.findings, finding_order);
    ARRAY_EACH (finding, &source.findings)
        add_finding(conf, label, *finding);
}

static bool read_file(struct scheduler_conf *conf, const char *name, const char *path,
                      struct error *error)
{
    struct buffer text = {0};
    bool read = file_read_text(path, FILE_SMALL_LIMIT_BYTES, &text, error);

    if (read)
        add_file(conf, name, file_label(path), buffer_bytes(&text));
    buffer_deinit(&text);
    return read;
}

static bool read_policies(struct scheduler_conf *conf, const char *global_path, struct error *error)
{
    const char *folder = file_folder(&conf->arena, global_path);
    const char *slash = strrchr(global_path, '/');
    struct text_list names;

    if (!file_list(&conf->arena, folder, &names, error))
        return false;
    ARRAY_EACH (name, &names)
        if (!text_equal(*name, slash ? slash + 1 : global_path) &&
            !read_file(conf, *name, file_join(&conf->arena, folder, *name), error))
            return false;
    return true;
}

struct conf_search {
    struct scheduler_conf found;
    uint32_t line; /* Of the ConfigMap; 0 until there is one. */
    uint32_t second_line;
    uint32_t objects;
};

static bool look_for_conf(void *context, const struct manifest *manifest, struct error *error)
{
    struct conf_search *search = context;
    const struct doc *data = doc_get(manifest->object, "data");

    (void)error;
    search->objects++;
    if (!text_equal(manifest->kind, "ConfigMap") || !doc_get(data, SCHEDULER_CONF_NAME))
        return true;
    if (search->line) {
        search->second_line = search->second_line ? search->second_line : manifest->line;
        return true;
    }
    scheduler_conf_of_data(&search->found, manifest->file, data);
    search->line = MAXIMUM(manifest->line, 1);
    return true;
}

/* People keep a conf in its ConfigMap, often among the other manifests of an install, so a file of
 * manifests stands for the conf within. Returns false for any other text. */
static bool take_from_manifests(struct scheduler_conf *conf, const char *file, struct bytes text)
{
    struct conf_search search = {0};
    struct error unused; /* A plain conf is no manifest, and gets its own errors. */
    const bool parsed = manifests_parse(file, text, look_for_conf, &search, &unused);

    if (!parsed || !search.objects) {
        if (search.line)
            scheduler_conf_deinit(&search.found);
        return false;
    }
    if (!search.line) {
        add_finding(
            conf, file,
            (struct finding){
                SEVERITY_ERROR, 1,
                "these are manifests, and none is a ConfigMap with the key " SCHEDULER_CONF_NAME});
        return true;
    }
    scheduler_conf_deinit(conf);
    *conf = search.found;
    if (search.second_line)
        add_finding(conf, file,
                    (struct finding){SEVERITY_ERROR, search.second_line,
                                     "a second ConfigMap has a conf; give only one"});
    return true;
}

/* A ConfigMap may also come without its kind. */
static bool unwrap_config_map(struct scheduler_conf *conf, const char *file)
{
    const struct doc *data = doc_get(&conf->unredacted.items[0], "data");
    struct scheduler_conf outer = *conf;

    if (!doc_get(data, SCHEDULER_CONF_NAME))
        return false;
    scheduler_conf_of_data(conf, file, data);
    scheduler_conf_deinit(&outer);
    return true;
}

/* Sets *whole if the policies have come with it. */
static bool read_global(struct scheduler_conf *conf, const char *path, bool *whole,
                        struct error *error)
{
    struct buffer text = {0};
    const bool read = file_read_text(path, FILE_SMALL_LIMIT_BYTES, &text, error);

    *whole = read && take_from_manifests(conf, file_label(path), buffer_bytes(&text));
    if (read && !*whole) {
        add_file(conf, "", file_label(path), buffer_bytes(&text));
        *whole = unwrap_config_map(conf, file_label(path));
    }
    buffer_deinit(&text);
    return read;
}

bool scheduler_conf_read(struct scheduler_conf *conf, const char *path, bool policies,
                         struct error *error)
{
    bool whole;

    conf_init(conf);
    if (file_is_folder(path)) {
        path = file_join(&conf->arena, path, SCHEDULER_CONF_NAME);
        policies = true;
    }
    if (read_global(conf, path, &whole, error) &&
        (whole || !policies || text_equal(path, "-") || read_policies(conf, path, error)))
        return true;
    conf->record.rejection = arena_copy_text(&conf->arena, error->message);
    return false;
}

static void add_member(struct scheduler_conf *conf, const char *file, const struct doc *data,
                       const char *key)
{
    const struct doc *value = doc_get(data, key);
    uint32_t line = value ? value->line : data ? data->line : 0;
    const char *label = file ? arena_printf(&conf->arena, "%s:%u: %s", file, line, key) : key;

    if (doc_is(value, DOC_STRING))
        add_file(conf, text_equal(key, SCHEDULER_CONF_NAME) ? "" : key, label, doc_bytes(value));
    else
        add_finding(conf, label,
                    (struct finding){SEVERITY_ERROR, 1,
                                     value ? "a ConfigMap's value must be text: put | after the key"
                                           : "the ConfigMap has no text under this key"});
}

void scheduler_conf_of_data(struct scheduler_conf *conf, const char *file, const struct doc *data)
{
    struct text_list policies = {0};

    conf_init(conf);
    add_member(conf, file, data, SCHEDULER_CONF_NAME);
    DOC_EACH_MEMBER (member, data)
        if (member->key[0] && member->key[0] != '.' &&
            !text_equal(member->key, SCHEDULER_CONF_NAME))
            ARENA_PUSH(&conf->arena, &policies, member->key);
    ARRAY_SORT(&policies, text_list_order);
    ARRAY_EACH (policy, &policies)
        add_member(conf, file, data, *policy);
}

void scheduler_conf_of_text(struct scheduler_conf *conf, const char *name, const char *text)
{
    conf_init(conf);
    add_file(conf, "", name, (struct bytes){text, strlen(text)});
}

void scheduler_conf_built_in(struct scheduler_conf *conf)
{
    scheduler_conf_of_text(conf, "the built-in conf", BUILT_IN_CONF);
}

void scheduler_conf_deinit(struct scheduler_conf *conf)
{
    arena_deinit(&conf->arena);
    conf_init(conf);
}

bool scheduler_conf_same(const struct scheduler_conf *conf, const struct config_record *record)
{
    const struct conf_file_list *files = &conf->record.files;

    if (!record || record->files.count != files->count ||
        !text_equal(record->rejection, conf->record.rejection))
        return false;
    for (uint32_t i = 0; i < files->count; i++)
        if (!text_equal(files->items[i].name, record->files.items[i].name) ||
            !text_equal(files->items[i].text, record->files.items[i].text))
            return false;
    return true;
}
