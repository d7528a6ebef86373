#include "watchers/http/proxy.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <strings.h>

#include "core/base/text.h"

#define ADDRESS_BITS 128
#define IPV4_BITS 32

static const char *url_part(struct arena *arena, CURLU *url, CURLUPart part, unsigned flags)
{
    char *text = NULL;

    curl_url_get(url, part, &text, flags);

    const char *copy = arena_copy_text(arena, text ? text : "");

    curl_free(text);
    return copy;
}

struct url_parts url_split(struct arena *arena, const char *url)
{
    struct url_parts parts = {"", "", "", ""};
    CURLU *parsed = curl_url();

    if (curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK)
        parts = (struct url_parts){
            url_part(arena, parsed, CURLUPART_SCHEME, 0),
            url_part(arena, parsed, CURLUPART_HOST, 0),
            url_part(arena, parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT),
            url_part(arena, parsed, CURLUPART_PATH, 0),
        };
    curl_url_cleanup(parsed);
    return parts;
}

/* NO_PROXY. */

static const char *without_brackets(struct arena *arena, const char *host)
{
    return *host == '[' ? arena_copy_span(arena, host + 1, strcspn(host + 1, "]")) : host;
}

/* An IPv4 address becomes the IPv6 one that stands for it. */
static bool read_address(struct arena *arena, const char *text, struct in6_addr *address)
{
    return inet_pton(AF_INET6, strchr(text, ':') ? text : arena_printf(arena, "::ffff:%s", text),
                     address) == 1;
}

static bool is_in_network(struct arena *arena, const char *host, const char *first, int64_t bits)
{
    struct in6_addr address;
    struct in6_addr network;

    if (!read_address(arena, host, &address) || !read_address(arena, first, &network) ||
        IN6_IS_ADDR_V4MAPPED(&address) != IN6_IS_ADDR_V4MAPPED(&network))
        return false;
    for (int64_t bit = 0; bit < bits; bit++)
        if ((address.s6_addr[bit / 8] ^ network.s6_addr[bit / 8]) & (0x80 >> bit % 8))
            return false;
    return true;
}

static bool matches_cidr(struct arena *arena, const char *host, const char *cidr)
{
    size_t length = strcspn(cidr, "/");
    int64_t width = strchr(cidr, ':') ? ADDRESS_BITS : IPV4_BITS;
    int64_t bits;

    return text_to_integer(cidr + length + 1, &bits) && bits >= 0 && bits <= width &&
           is_in_network(arena, host, arena_copy_span(arena, cidr, length),
                         ADDRESS_BITS - width + bits);
}

/* example.com names itself and its subdomains; .example.com and *.example.com only those. */
static bool matches_domain(const char *host, const char *domain)
{
    domain += text_starts_with(domain, "*.");
    if (!*domain || strlen(host) < strlen(domain))
        return false;

    const char *tail = host + strlen(host) - strlen(domain);
    return !strcasecmp(tail, domain) && (tail == host || *domain == '.' || tail[-1] == '.');
}

static bool matches_entry(struct arena *arena, const char *host, const char *port,
                          const char *entry)
{
    const char *colon = strrchr(entry, ':');
    struct in6_addr address;

    if (text_equal(entry, "*"))
        return true;
    if (strchr(entry, '/'))
        return matches_cidr(arena, host, entry);
    if (colon && colon > entry && (colon == strchr(entry, ':') || colon[-1] == ']')) {
        if (colon[1] && !text_equal(colon + 1, port))
            return false;
        entry = without_brackets(arena, arena_copy_span(arena, entry, (size_t)(colon - entry)));
    }
    return read_address(arena, host, &address) ? is_in_network(arena, host, entry, ADDRESS_BITS)
                                               : matches_domain(host, entry);
}

static const char *variable(const char *upper, const char *lower)
{
    const char *value = getenv(upper);

    if (!value || !*value)
        value = getenv(lower);
    return value ? value : "";
}

static bool goes_direct(struct arena *arena, const struct url_parts *url)
{
    const char *host = without_brackets(arena, url->host);
    struct text_list entries = text_split(arena, variable("NO_PROXY", "no_proxy"), ',');

    ARRAY_EACH (entry, &entries)
        if (matches_entry(arena, host, url->port, *entry))
            return true;
    return text_equal(host, "localhost") || matches_cidr(arena, host, "127.0.0.0/8") ||
           matches_cidr(arena, host, "::1/128");
}

/* The proxy. */

static const char *as_libcurl_takes_it(struct arena *arena, const char *proxy)
{
    static const char socks[] = "socks5:";

    /* Go leaves names to a SOCKS proxy, and takes an HTTP one to be on port 80, not 1080. */
    if (text_starts_with(proxy, socks))
        return arena_printf(arena, "socks5h:%s", proxy + strlen(socks));
    if (!strstr(proxy, "://"))
        proxy = arena_printf(arena, "http://%s", proxy);

    CURLU *parsed = curl_url();
    if (curl_url_set(parsed, CURLUPART_URL, proxy, 0) == CURLUE_OK)
        proxy = url_part(arena, parsed, CURLUPART_URL, CURLU_DEFAULT_PORT);
    curl_url_cleanup(parsed);
    return proxy;
}

const char *proxy_for(struct arena *arena, const char *url, const char *chosen)
{
    if (*chosen)
        return as_libcurl_takes_it(arena, chosen);

    struct url_parts parts = url_split(arena, url);
    const char *proxy = text_equal(parts.scheme, "https") ? variable("HTTPS_PROXY", "https_proxy")
                                                          : variable("HTTP_PROXY", "http_proxy");
    return !*proxy || goes_direct(arena, &parts) ? "" : as_libcurl_takes_it(arena, proxy);
}
