#include "core/cel/lexer.h"

#include "core/base/text.h"

#define DIGITS "0123456789"
#define NAME_CHARACTERS DIGITS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

struct cel_lexer {
    struct arena *arena;
    const char *at;
    char *strings; /* Room for every string literal: none is longer than its source. */
};

static unsigned digit_value(char character)
{
    char lower = (char)(character | 0x20);

    if (text_is_digit(character))
        return (unsigned)(character - '0');
    return lower >= 'a' && lower <= 'f' ? (unsigned)(lower - 'a' + 10) : 16;
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f");
        if (!text_starts_with(at, "//"))
            return at;
        at += strcspn(at, "\n");
    }
}

/* Where a double that begins here ends; NULL if the number is whole. */
static const char *end_of_double(const char *at)
{
    const char *whole_end = at + strspn(at, DIGITS);

    at = whole_end;
    if (at[0] == '.' && text_is_digit(at[1]))
        at += 1 + strspn(at + 1, DIGITS);
    if (*at == 'e' || *at == 'E') {
        const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');

        if (text_is_digit(*exponent))
            at = exponent + strspn(exponent, DIGITS);
    }
    return at == whole_end ? NULL : at;
}

/* Each reader returns NULL, or what is wrong. */
static const char *read_number(struct cel_lexer *lexer, struct cel_value *value)
{
    const char *at = lexer->at;
    const char *end = end_of_double(at);
    unsigned base = 10;

    if (end) {
        *value = CEL_OF_DOUBLE(strtod(at, NULL));
        lexer->at = end;
        return __builtin_isinf(value->real) ? "the number is too large" : NULL;
    }
    if (text_starts_with(at, "0x") && digit_value(at[2]) < 16) {
        base = 16;
        at += 2;
    }
    *value = CEL_OF_INT(0);
    for (; digit_value(*at) < base; at++)
        if (__builtin_mul_overflow(value->natural, base, &value->natural) ||
            __builtin_add_overflow(value->natural, digit_value(*at), &value->natural))
            return "the number is too large";
    if (*at == 'u' || *at == 'U') {
        value->type = CEL_UINT;
        at++;
    }
    lexer->at = at;
    return NULL;
}

static void write_code_point(struct cel_lexer *lexer, uint32_t code)
{
    static const uint8_t LEADS[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

    *lexer->strings++ = (char)(LEADS[more] | code >> 6 * more);
    while (more--)
        *lexer->strings++ = (char)(0x80 | (code >> 6 * more & 0x3f));
}

/* Reads what follows a backslash. */
static bool read_escape(struct cel_lexer *lexer)
{
    static const char LETTERS[] = "abfnrtv\\'\"`?";
    static const char MEANINGS[] = "\a\b\f\n\r\t\v\\'\"`?";
    char first = *lexer->at;
    const char *letter = first ? strchr(LETTERS, first) : NULL;
    bool is_octal = first >= '0' && first <= '3';
    uint32_t code = 0;

    if (letter) {
        *lexer->strings++ = MEANINGS[letter - LETTERS];
        lexer->at++;
        return true;
    }
    if (!is_octal && first != 'x' && first != 'X' && first != 'u' && first != 'U')
        return false;

    unsigned base = is_octal ? 8 : 16;
    lexer->at += !is_octal;
    for (int left = is_octal ? 3 : first == 'u' ? 4 : first == 'U' ? 8 : 2; left; left--) {
        if (digit_value(*lexer->at) >= base)
            return false;
        code = code * base + digit_value(*lexer->at++);
    }
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return false;
    write_code_point(lexer, code);
    return true;
}

static const char *read_string(struct cel_lexer *lexer, bool raw, struct cel_value *value)
{
    const char *quote = lexer->at += raw;
    size_t quote_size = quote[1] == quote[0] && quote[2] == quote[0] ? 3 : 1;
    const char *start = lexer->strings;

    for (lexer->at += quote_size; strncmp(lexer->at, quote, quote_size) != 0;) {
        char next = *lexer->at++;

        if (!next || (quote_size == 1 && (next == '\n' || next == '\r')))
            return "the string does not end";
        if (next == '\r') {
            lexer->at += *lexer->at == '\n';
            next = '\n';
        }
        if (next != '\\' || raw)
            *lexer->strings++ = next;
        else if (!read_escape(lexer))
            return "the string has an invalid escape";
    }
    lexer->at += quote_size;
    *value = cel_of_span(start, (size_t)(lexer->strings - start));
    return NULL;
}

static const char *read_word(struct cel_lexer *lexer, struct cel_token *token)
{
    size_t size = strspn(lexer->at, NAME_CHARACTERS);
    const char *word = arena_copy_span(lexer->arena, lexer->at, size);

    lexer->at += size;
    if (*lexer->at == '"' || *lexer->at == '\'') {
        if (strspn(word, "bBrR") == size)
            return "bytes are not supported";
    }
    if (text_equal(word, "true") || text_equal(word, "false")) {
        token->value = CEL_OF_BOOL(*word == 't');
    } else if (!text_equal(word, "null")) {
        token->kind = text_equal(word, "in") ? CEL_TOKEN_SYMBOL : CEL_TOKEN_NAME;
        token->text = word;
    }
    return NULL;
}

static const char *read_token(struct cel_lexer *lexer, struct cel_token *token)
{
    static const char *const SYMBOLS[] = {"||", "&&", "==", "!=", "<=", ">=", "<", ">",
                                          "+",  "-",  "*",  "/",  "%",  "!",  "?", ":",
                                          ".",  ",",  "(",  ")",  "[",  "]",  "{", "}"};
    const char *at = lexer->at;
    bool raw = *at == 'r' || *at == 'R';

    token->kind = CEL_TOKEN_LITERAL;
    if (text_is_digit(at[*at == '.']))
        return read_number(lexer, &token->value);
    if (at[raw] == '"' || at[raw] == '\'')
        return read_string(lexer, raw, &token->value);
    if (strchr(NAME_CHARACTERS, *at))
        return read_word(lexer, token);
    for (size_t i = 0; i < COUNT_OF(SYMBOLS); i++) {
        if (text_starts_with(at, SYMBOLS[i])) {
            token->kind = CEL_TOKEN_SYMBOL;
            token->text = SYMBOLS[i];
            lexer->at += strlen(SYMBOLS[i]);
            return NULL;
        }
    }
    return "unexpected character";
}

bool cel_tokenize(struct arena *arena, const char *text, struct cel_token_list *tokens,
                  struct error *error)
{
    struct cel_lexer lexer = {arena, text, ARENA_ARRAY(arena, char, strlen(text) + 1)};

    for (;;) {
        lexer.at = skip_blanks(lexer.at);

        struct cel_token token = {.offset = (size_t)(lexer.at - text)};
        const char *problem = *lexer.at ? read_token(&lexer, &token) : NULL;
        if (problem)
            return error_set(error, ERROR_INPUT, "%s at byte %zu", problem, token.offset);
        ARRAY_PUSH(tokens, token);
        if (token.kind == CEL_TOKEN_END)
            return true;
    }
}
