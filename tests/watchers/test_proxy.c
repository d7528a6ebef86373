#include <stdbool.h>
#include <stdlib.h>

#include "tests/support/suite.h"
#include "watchers/http/proxy.h"

#define PROXY "http://proxy.test:3128/"

static struct arena arena;

static void given_only(const char *name, const char *value)
{
    clearenv();
    setenv(name, value, 1);
}

static const struct {
    const char *no_proxy;
    const char *url;
    bool direct;
} RULES[] = {
    {"", "https://api.test", false},
    {"", "https://localhost:6443", true},
    {"", "https://127.8.0.1", true},
    {"", "https://[::1]:6443", true},
    {"", "https://127.example.test", false},
    {"*", "https://api.test", true},
    {"other.test, *", "https://10.0.0.1", true},
    {"api.test:6443", "https://api.test:6443", true},
    {"api.test:6443", "https://api.test", false},
    {"api.test:443", "https://api.test/prefix", true},
    {"API.test", "https://eu.api.TEST", true},
    {"api.test", "https://myapi.test", false},
    {".api.test", "https://api.test", false},
    {".api.test", "https://eu.api.test", true},
    {"*.api.test", "https://eu.api.test", true},
    {"*.api.test", "https://api.test", false},
    {"10.0.0.1:6443", "https://10.0.0.1:6443", true},
    {"10.0.0.1:6443", "https://10.0.0.1:443", false},
    {"0.0.1", "https://10.0.0.1", false},
    {"10.96.0.0/12", "https://10.111.0.1", true},
    {"10.96.0.0/12", "https://10.112.0.1", false},
    {"10.96.0.0/33", "https://10.96.0.0", false},
    {"::/0", "https://10.0.0.1", false},
    {"fd00::/8", "https://[fd12::1]:6443", true},
    {"fd00:0::1", "https://[fd00::1]", true},
    {"[fd00::1]:6443", "https://[fd00::1]:6443", true},
    {"[fd00::1]:6443", "https://[fd00::1]", false},
    {",:,:443,[,/", "https://api.test", false},
};

TEST_EACH(no_proxy_is_read_as_kubectl_reads_it, COUNT_OF(RULES))
{
    given_only("HTTPS_PROXY", PROXY);
    setenv("no_proxy", RULES[_i].no_proxy, 1);
    ck_assert_str_eq(proxy_for(&arena, RULES[_i].url, ""), RULES[_i].direct ? "" : PROXY);
}

TEST(only_the_variable_of_the_scheme_counts_and_upper_case_wins)
{
    given_only("ALL_PROXY", PROXY);
    ck_assert_str_eq(proxy_for(&arena, "https://api.test", ""), "");
    given_only("HTTP_PROXY", PROXY);
    ck_assert_str_eq(proxy_for(&arena, "https://api.test", ""), "");
    setenv("http_proxy", "other.test", 1);
    ck_assert_str_eq(proxy_for(&arena, "http://api.test", ""), PROXY);
    unsetenv("HTTP_PROXY");
    ck_assert_str_eq(proxy_for(&arena, "http://api.test", ""), "http://other.test:80/");
}

TEST(a_proxy_that_is_asked_for_is_always_taken)
{
    given_only("NO_PROXY", "*");
    ck_assert_str_eq(proxy_for(&arena, "https://127.0.0.1", PROXY), PROXY);
    ck_assert_str_eq(proxy_for(&arena, "https://api.test", "socks5://a:1"), "socks5h://a:1");
}
