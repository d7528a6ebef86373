#include "tools/api/trust.h"

#include <gnutls/x509.h>

#include "conf/file.h"
#include "conf/json.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "tools/api/client.h"

#define CONFIG_MAP "extension-apiserver-authentication"
#define CONFIG_MAP_TIMEOUT_MS (10 * SECOND_MS)
#define CHAIN_LIMIT 8

static bool read_pem(struct arena *arena, const char *path, const char **text, struct error *error)
{
    struct buffer contents = {0};
    const bool ok = !path || file_read(path, FILE_SMALL_LIMIT_BYTES, &contents, error);

    *text = arena_copy_text(arena, buffer_text(&contents));
    buffer_deinit(&contents);
    return ok;
}

static gnutls_datum_t datum_of(const char *text)
{
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

/* Between the writes of the two files they are no pair, and the old one must stay in use. */
static bool check_pair(const struct replica_access *files, const struct trust *trust,
                       struct error *error)
{
    const gnutls_datum_t certificate = datum_of(trust->certificate), key = datum_of(trust->key);
    gnutls_certificate_credentials_t credentials;

    ASSERT(!gnutls_certificate_allocate_credentials(&credentials));

    const int code =
        gnutls_certificate_set_x509_key_mem(credentials, &certificate, &key, GNUTLS_X509_FMT_PEM);

    gnutls_certificate_free_credentials(credentials);
    return code >= 0 ||
           error_set(error, ERROR_INPUT, "%s and %s are no certificate with its key: %s",
                     files->certificate_file, files->key_file, gnutls_strerror(code));
}

static bool read_proxy(struct trust *trust, const struct doc *data, struct error *error)
{
    const struct doc *allowed = doc_get(data, "requestheader-allowed-names");
    struct doc names = {0};

    trust->proxy_authority = doc_text(doc_get(data, "requestheader-client-ca-file"));
    if (!*trust->proxy_authority)
        return error_set(error, ERROR_REFUSED,
                         "the API server has no --requestheader-client-ca-file, so it cannot "
                         "prove who it is; enable its aggregation layer");
    if (allowed && !json_parse(&trust->arena, "requestheader-allowed-names", doc_bytes(allowed),
                               &names, error))
        return false;
    DOC_EACH_ITEM (name, &names)
        ARENA_PUSH(&trust->arena, &trust->proxy_names, doc_text(name));
    return trust->proxy_names.count ||
           !text_equal(trust->proxy_authority, doc_text(doc_get(data, "client-ca-file"))) ||
           error_set(error, ERROR_REFUSED,
                     "the API server has one authority for users and for itself, and no "
                     "--requestheader-allowed-names, so any user could pass for it");
}

bool trust_load(const struct replica_access *files, const char *kubeconfig, struct trust *trust,
                struct error *error)
{
    struct arena *arena = &trust->arena;
    struct blocking_client client;
    struct doc map;

    *trust = (struct trust){.server_name = files->server_name};
    if (!read_pem(arena, files->certificate_file, &trust->certificate, error) ||
        !read_pem(arena, files->key_file, &trust->key, error) || !check_pair(files, trust, error) ||
        !read_pem(arena, files->addresses.count ? files->authority_file : NULL,
                  &trust->replica_authority, error))
        return false;
    client_init(&client);

    const bool ok =
        client_log_in(&client, &(struct kubeconfig_request){.path = kubeconfig}, error) &&
        (client_call_api(&client, "/api/v1/namespaces/kube-system/configmaps/" CONFIG_MAP, NULL,
                         CONFIG_MAP_TIMEOUT_MS, arena, &map, error) ||
         error_wrap(error, "ConfigMap kube-system/" CONFIG_MAP));

    client_deinit(&client);
    return ok && read_proxy(trust, doc_get(&map, "data"), error);
}

bool trust_equal(const struct trust *left, const struct trust *right)
{
    bool equal = left->proxy_names.count == right->proxy_names.count;

    ARRAY_EACH (name, &left->proxy_names)
        equal &= text_list_has(&right->proxy_names, *name);
    return equal && text_equal(left->certificate, right->certificate) &&
           text_equal(left->key, right->key) &&
           text_equal(left->replica_authority, right->replica_authority) &&
           text_equal(left->proxy_authority, right->proxy_authority);
}

/* The client's certificates, its own first. */
struct client_chain {
    gnutls_x509_crt_t certificates[CHAIN_LIMIT];
    unsigned count;
};

static void chain_deinit(struct client_chain *chain)
{
    while (chain->count)
        gnutls_x509_crt_deinit(chain->certificates[--chain->count]);
}

/* It is empty if the client showed none, or one that cannot be read. */
static struct client_chain chain_of(const struct web_request *request)
{
    gnutls_session_t session =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)
            ->tls_session;
    struct client_chain chain = {0};
    unsigned count = 0;
    const gnutls_datum_t *shown = gnutls_certificate_get_peers(session, &count);

    for (unsigned i = 0; shown && i < MINIMUM(count, CHAIN_LIMIT); i++) {
        ASSERT(!gnutls_x509_crt_init(&chain.certificates[chain.count++]));
        if (gnutls_x509_crt_import(chain.certificates[i], &shown[i], GNUTLS_X509_FMT_DER)) {
            chain_deinit(&chain);
            break;
        }
    }
    return chain;
}

static bool is_issued_by(struct client_chain *chain, const char *authority,
                         gnutls_vdata_types_t type, const char *wanted)
{
    const gnutls_datum_t pem = datum_of(authority);
    gnutls_typed_vdata_st condition = {type, (unsigned char *)wanted, 0};
    gnutls_x509_trust_list_t roots;
    unsigned faults = 1;

    ASSERT(!gnutls_x509_trust_list_init(&roots, 0));

    const bool valid =
        chain->count && pem.size &&
        gnutls_x509_trust_list_add_trust_mem(roots, &pem, NULL, GNUTLS_X509_FMT_PEM, 0, 0) > 0 &&
        !gnutls_x509_trust_list_verify_crt2(roots, chain->certificates, chain->count, &condition, 1,
                                            0, &faults, NULL) &&
        !faults;

    gnutls_x509_trust_list_deinit(roots, 1);
    return valid;
}

static bool has_common_name(const struct client_chain *chain, const struct text_list *names)
{
    char name[256];
    size_t size = sizeof(name);

    return !gnutls_x509_crt_get_dn_by_oid(chain->certificates[0], GNUTLS_OID_X520_COMMON_NAME, 0, 0,
                                          name, &size) &&
           size == strlen(name) && text_list_has(names, name);
}

bool trust_is_api_server(const struct trust *trust, const struct web_request *request)
{
    struct client_chain chain = chain_of(request);
    const bool trusted =
        is_issued_by(&chain, trust->proxy_authority, GNUTLS_DT_KEY_PURPOSE_OID,
                     GNUTLS_KP_TLS_WWW_CLIENT) &&
        (!trust->proxy_names.count || has_common_name(&chain, &trust->proxy_names));

    chain_deinit(&chain);
    return trusted;
}

bool trust_is_replica(const struct trust *trust, const struct web_request *request)
{
    struct client_chain chain = chain_of(request);
    const bool trusted =
        is_issued_by(&chain, trust->replica_authority, GNUTLS_DT_DNS_HOSTNAME, trust->server_name);

    chain_deinit(&chain);
    return trusted;
}
