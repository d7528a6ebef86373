#include "conf/scheduler_conf.h"

#include "conf/yaml.h"
#include "core/metrics_source.h"
#include "tests/conf/fixture.h"

#define VALID "actions: allocate\ntiers:\n- plugins:\n  - name: gang\n"

static struct scheduler_conf conf;
static struct error error;

static const char *file_names(void)
{
    const char *names = "";

    ARRAY_EACH (file, &conf.record.files)
        names = arena_printf(&fixture_arena, "%s[%s]", names, file->name);
    return names;
}

TEST(the_built_in_conf_is_clean)
{
    scheduler_conf_built_in(&conf);
    ck_assert_str_eq(conf.record.rejection, "");
    ARRAY_EACH (finding, &conf.findings)
        ck_assert_msg(finding->severity == SEVERITY_ADVICE, "%s", finding->text);
    ck_assert_str_eq(doc_text(doc_get(&conf.record.files.items[0].document, "actions")),
                     "enqueue, allocate, backfill");
}

TEST(policies_are_the_files_beside_the_conf_when_asked_for)
{
    given_file("d/" SCHEDULER_CONF_NAME, "# Kept as written.\n" VALID);
    given_file("d/spread", VALID);
    given_file("d/pack", VALID);
    given_file("d/.swap", "[");
    given_file("d/below/other", "[");
    CHECK_OK(scheduler_conf_read(&conf, "d/" SCHEDULER_CONF_NAME, false, &error), error);
    ck_assert_str_eq(file_names(), "[]");
    ck_assert_str_eq(conf.record.files.items[0].text, "# Kept as written.\n" VALID);
    scheduler_conf_deinit(&conf);
    CHECK_OK(scheduler_conf_read(&conf, "d/" SCHEDULER_CONF_NAME, true, &error), error);
    ck_assert_str_eq(file_names(), "[][pack][spread]");
    scheduler_conf_deinit(&conf);
    CHECK_OK(scheduler_conf_read(&conf, "d", false, &error), error);
    ck_assert_str_eq(file_names(), "[][pack][spread]");
    ck_assert(scheduler_conf_accepted(&conf));
}

TEST(one_bad_policy_rejects_them_all)
{
    given_file("d/" SCHEDULER_CONF_NAME, VALID);
    given_file("d/pack", "\nactions: alocate\n");
    CHECK_OK(scheduler_conf_read(&conf, "d", false, &error), error);
    CHECK_HAS(conf.record.rejection, "d/pack:2: ");
}

TEST(an_unreadable_conf_is_a_rejection_too)
{
    given_file("d/pack", VALID);
    ck_assert(!scheduler_conf_read(&conf, "d", false, &error));
    ck_assert_str_eq(conf.record.rejection, "d/" SCHEDULER_CONF_NAME ": No such file or directory");
}

TEST(a_config_map_names_its_own_line_and_the_line_within)
{
    const char *text = "z: 'actions: allocate'\n" SCHEDULER_CONF_NAME ": |\n"
                       "  actions: allocate\n  tiers: [\n"
                       ".hidden: '['\na: 'actions: allocate'\n";
    struct doc data;

    CHECK_OK(yaml_parse(&fixture_arena, "s.yaml", bytes_of(text), &data, &error), error);
    scheduler_conf_of_data(&conf, "s.yaml", &data);
    ck_assert_str_eq(file_names(), "[][a][z]");
    CHECK_HAS(conf.record.rejection, "s.yaml:2: " SCHEDULER_CONF_NAME ":3: invalid YAML");
    scheduler_conf_deinit(&conf);
    scheduler_conf_of_data(&conf, NULL, NULL);
    ck_assert(!scheduler_conf_accepted(&conf));
}

TEST(a_second_document_is_ignored_with_a_warning)
{
    scheduler_conf_of_text(&conf, "c", "---\n---\n" VALID "---\nactions: nonsense\n");
    ck_assert(scheduler_conf_accepted(&conf));

    const struct conf_finding *last = &conf.findings.items[conf.findings.count - 1];
    ck_assert_str_eq(last->text, "c:8: only the first document is read");
    ck_assert_int_eq(last->severity, SEVERITY_IGNORED);
}

static const char *const WITH_A_SECRET[] = {
    "metrics: {elasticsearch.password: 31337}",
    "metrics: {\"elasticsearch.pass\\x77ord\": s31337}",
    "metrics: {elasticsearch.password: [s31337, {s31337: 1}]}",
    "metrics: {address: 'https://ada:s31337@es.test:9200/x'}",
    "metrics: {address: 'https://s31337@es.test'}",
    "metrics: {address: 'https://ada:a/b@s31337#@es.test'}",
    "metrics: {address: 'http://a.test/,http://ada:s31337@b.test'}",
    "  - {name: extender, arguments: {extender.urlPrefix: 'http://ada:s31337@x.test'}}",
    "# elasticsearch.password: s31337",
    "# address: https://ada:s31337@es.test",
    "metrics: {elasticsearch.password: s31337}\nmetrics: {}",
    "shared: &p s31337\nmetrics: {elasticsearch.password: *p}",
    "metrics: {elasticsearch.password: *s31337}",
    "metrics: {elasticsearch.password: s31337",
    "---\nmetrics: {elasticsearch.password: s31337}",
};

TEST_EACH(no_password_reaches_the_record_or_a_finding, COUNT_OF(WITH_A_SECRET))
{
    struct buffer packed = {0};

    scheduler_conf_of_text(&conf, "c",
                           arena_printf(&fixture_arena, VALID "%s\n", WITH_A_SECRET[_i]));
    record_pack(&packed, &(struct record){.type = RECORD_CONFIG, .config = conf.record});
    ck_assert_ptr_null(memmem(packed.data, packed.size, "31337", strlen("31337")));
    ck_assert_ptr_null(strstr(json_of(&conf.record.files.items[0].document), "31337"));
    ARRAY_EACH (finding, &conf.findings)
        ck_assert_ptr_null(strstr(finding->text, "31337"));
    buffer_deinit(&packed);
}

TEST(redaction_spares_the_rest_and_the_caller_keeps_the_passwords)
{
    struct doc again;

    scheduler_conf_of_text(&conf, "c",
                           VALID "metrics: {address: 'https://ada:pw@es.test/a', "
                                 "elasticsearch.password: pw, "
                                 "elasticsearch.index: 'http://h:80/a@b'}");

    const struct conf_file *file = &conf.record.files.items[0];
    ck_assert_str_eq(json_of(doc_get(&file->document, "metrics")),
                     "{\"address\":\"https://xxxxx@es.test/a\",\"elasticsearch.password\":"
                     "\"xxxxx\",\"elasticsearch.index\":\"http://h:80/a@b\"}");
    CHECK_OK(yaml_parse(&fixture_arena, "text", bytes_of(file->text), &again, &error), error);
    ck_assert(doc_equal(&again, &file->document));
    ck_assert_str_eq(doc_text(doc_path(&conf.unredacted.items[0], "metrics.address")),
                     "https://ada:pw@es.test/a");
}

TEST(a_conf_is_the_same_as_its_record_read_back_and_no_other)
{
    struct buffer packed = {0};
    struct record record;

    scheduler_conf_of_text(&conf, "c", VALID);
    record_pack(&packed, &(struct record){.type = RECORD_CONFIG, .config = conf.record});
    CHECK_OK(record_unpack(&fixture_arena, buffer_bytes(&packed), &record, &error), error);
    ck_assert(scheduler_conf_same(&conf, &record.config));
    ck_assert(!scheduler_conf_same(&conf, NULL));
    scheduler_conf_deinit(&conf);
    scheduler_conf_of_text(&conf, "c", VALID "  - name: drf\n");
    ck_assert(!scheduler_conf_same(&conf, &record.config));
    buffer_deinit(&packed);
}

static const char *const SCALARS[] = {"123456", "0123", "0x1F", "1_000", "1.50", "1e3", "yes"};

TEST_EACH(where_volcano_reads_text_any_scalar_is_the_text_as_written, COUNT_OF(SCALARS))
{
    const char *scalar = SCALARS[_i];

    scheduler_conf_of_text(
        &conf, "c",
        arena_printf(&fixture_arena,
                     VALID "metrics: {elasticsearch.password: &p %s, elasticsearch.username: *p,"
                           " elasticsearch.index: %s, tls.insecureSkipVerify: true}",
                     scalar, scalar));
    ck_assert_uint_eq(conf.findings.count, 0);

    struct metrics_source source = metrics_source_read(&conf.unredacted.items[0]);
    ck_assert_str_eq(source.password, scalar);
    ck_assert_str_eq(source.username, scalar);
    ck_assert_str_eq(source.index, scalar);
    ck_assert(source.insecure);
}

TEST(a_plugin_whose_name_is_a_number_is_unknown_like_any_other)
{
    scheduler_conf_of_text(&conf, "c", VALID "  - {name: 404}\n");
    ck_assert_msg(scheduler_conf_accepted(&conf), "%s", conf.record.rejection);
    ck_assert_ptr_nonnull(strstr(conf.findings.items[0].text, "\"404\""));
}
