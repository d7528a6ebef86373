/* parser.c - tokens to a tree, by recursive descent over CEL's grammar.
 *
 * Names are resolved on the way: a variable to its slot, a function to its overloads, a macro to a
 * kind of node. So whatever lies outside the supported part is found before any evaluation. After
 * the first error every token reads as the end, and the descent unwinds without further tests. */
#include "core/base/text.h"
#include "core/cel/lexer.h"
#include "core/cel/tree.h"

enum {
    /* Patterns are compiled once and kept, and one can take much memory. */
    PATTERN_LIMIT = 32
};

struct cel_parser {
    struct cel_program *program;
    struct arena *arena;
    const struct cel_token *next;
    const struct cel_token *end;
    struct text_list variables; /* Those in scope, by slot. */
    uint32_t depth;
    struct error *error;
    bool failed;
};

static const struct cel_macro {
    const char *name;
    enum cel_node_kind kind;
    uint32_t fewest_variables;
    uint32_t most_variables;
    bool may_have_test; /* Before the result. */
} MACROS[] = {
    {"all", CEL_NODE_ALL, 1, 2, false},
    {"exists", CEL_NODE_EXISTS, 1, 2, false},
    {"exists_one", CEL_NODE_EXISTS_ONE, 1, 2, false},
    {"existsOne", CEL_NODE_EXISTS_ONE, 1, 2, false},
    {"filter", CEL_NODE_FILTER, 1, 1, false},
    {"map", CEL_NODE_TO_LIST, 1, 1, true},
    {"transformList", CEL_NODE_TO_LIST, 2, 2, true},
    {"transformMap", CEL_NODE_TO_MAP, 2, 2, true},
    {"optMap", CEL_NODE_OPTIONAL_MAP, 1, 1, false},
    {"optFlatMap", CEL_NODE_OPTIONAL_FLAT_MAP, 1, 1, false},
};

/* By rising precedence. */
static const char *const BINARY_OPERATORS[][8] = {
    {"||"}, {"&&"}, {"==", "!=", "<", "<=", ">", ">=", "in"}, {"+", "-"}, {"*", "/", "%"},
};

static struct cel_node *parse_expression(struct cel_parser *parser);

static void fail(struct cel_parser *parser, const char *problem)
{
    if (!parser->failed)
        error_format(parser->error, ERROR_INPUT, "%s at byte %zu", problem, parser->next->offset);
    parser->failed = true;
    parser->next = parser->end;
}

static void refuse(struct cel_parser *parser, const char *name, const char *suffix)
{
    if (!parser->failed)
        error_format(parser->error, ERROR_INPUT, "%.60s%s is not supported", name, suffix);
    parser->failed = true;
    parser->next = parser->end;
}

static bool is_symbol(const struct cel_token *token, const char *symbol)
{
    return token->kind == CEL_TOKEN_SYMBOL && text_equal(token->text, symbol);
}

static bool take(struct cel_parser *parser, const char *symbol)
{
    bool found = is_symbol(parser->next, symbol);

    parser->next += found;
    return found;
}

static void expect(struct cel_parser *parser, const char *symbol)
{
    if (!take(parser, symbol))
        fail(parser, arena_printf(parser->arena, "expected %s", symbol));
}

static const char *expect_name(struct cel_parser *parser)
{
    if (parser->next->kind == CEL_TOKEN_NAME)
        return parser->next++->text;
    fail(parser, "expected a name");
    return "";
}

static struct cel_node *node_create(struct cel_parser *parser, enum cel_node_kind kind)
{
    struct cel_node *node = ARENA_NEW(parser->arena, struct cel_node);

    node->kind = kind;
    return node;
}

static struct cel_node *constant(struct cel_parser *parser, struct cel_value value)
{
    struct cel_node *node = node_create(parser, CEL_NODE_CONSTANT);

    node->value = value;
    return node;
}

/* Adds an operand, and returns the node. */
static struct cel_node *with(struct cel_parser *parser, struct cel_node *node,
                             struct cel_node *operand)
{
    ARENA_PUSH(parser->arena, &node->operands, operand);
    node->height = MAXIMUM(node->height, operand->height + 1);
    if (node->height > CEL_DEPTH_LIMIT)
        fail(parser, "the expression is nested too deeply");
    return node;
}

static struct cel_node *above(struct cel_parser *parser, enum cel_node_kind kind,
                              struct cel_node *operand)
{
    return with(parser, node_create(parser, kind), operand);
}

static void compile_pattern(struct cel_parser *parser, struct cel_node *call)
{
    const struct cel_node *source = call->operands.items[1];
    struct cel_program *program = parser->program;

    if (source->kind != CEL_NODE_CONSTANT || source->value.type != CEL_STRING ||
        program->patterns.count == PATTERN_LIMIT)
        return;

    struct pattern *pattern = cel_pattern_create(parser->arena, source->value);
    if (!pattern) {
        refuse(parser, "the pattern of matches", "()");
        return;
    }
    ARENA_PUSH(parser->arena, &program->patterns, pattern);
    call->pattern = pattern;
}

static struct cel_node *resolve(struct cel_parser *parser, struct cel_node *call, const char *name,
                                enum cel_style style)
{
    call->overloads = cel_overloads_find(parser->arena, name, style, call->operands.count);
    if (!call->overloads.count)
        refuse(parser, name, "()");
    else if (!parser->failed && text_equal(name, "matches"))
        compile_pattern(parser, call);
    return call;
}

/* Reads up to and including the closing parenthesis. */
static struct cel_node *parse_arguments(struct cel_parser *parser, struct cel_node *call)
{
    if (take(parser, ")"))
        return call;
    do
        with(parser, call, parse_expression(parser));
    while (take(parser, ","));
    expect(parser, ")");
    return call;
}

static void declare(struct cel_parser *parser, struct cel_node *node, const char *name)
{
    if (!node->variable_count++)
        node->slot = parser->variables.count;
    ARRAY_PUSH(&parser->variables, name);
    parser->program->slot_count = MAXIMUM(parser->program->slot_count, parser->variables.count);
}

static struct cel_node *end_scope(struct cel_parser *parser, struct cel_node *node)
{
    parser->variables.count -= node->variable_count;
    expect(parser, ")");
    return node;
}

static struct cel_node *parse_macro(struct cel_parser *parser, const struct cel_macro *macro,
                                    struct cel_node *receiver)
{
    struct cel_node *node = above(parser, macro->kind, receiver);

    while (node->variable_count < macro->fewest_variables ||
           (node->variable_count < macro->most_variables && parser->next->kind == CEL_TOKEN_NAME &&
            is_symbol(parser->next + 1, ","))) {
        declare(parser, node, expect_name(parser));
        expect(parser, ",");
    }
    with(parser, node, parse_expression(parser));
    if (macro->may_have_test && take(parser, ","))
        with(parser, node, parse_expression(parser));
    return end_scope(parser, node);
}

static struct cel_node *parse_bind(struct cel_parser *parser)
{
    const char *name = expect_name(parser);

    expect(parser, ",");

    struct cel_node *node = above(parser, CEL_NODE_BIND, parse_expression(parser));
    expect(parser, ",");
    declare(parser, node, name);
    return end_scope(parser, with(parser, node, parse_expression(parser)));
}

static struct cel_node *parse_function(struct cel_parser *parser, const char *name)
{
    if (text_equal(name, "cel.bind"))
        return parse_bind(parser);

    struct cel_node *call = parse_arguments(parser, node_create(parser, CEL_NODE_CALL));
    if (!text_equal(name, "has") || call->operands.count != 1)
        return resolve(parser, call, name, CEL_FUNCTION);

    struct cel_node *field = call->operands.items[0];
    if (field->kind == CEL_NODE_INDEX && field->is_field)
        field->kind = CEL_NODE_HAS;
    else
        fail(parser, "has() needs a field");
    return field;
}

static struct cel_node *parse_method(struct cel_parser *parser, struct cel_node *receiver,
                                     const char *name)
{
    for (size_t i = 0; i < COUNT_OF(MACROS); i++)
        if (text_equal(name, MACROS[i].name))
            return parse_macro(parser, &MACROS[i], receiver);

    struct cel_node *call = parse_arguments(parser, above(parser, CEL_NODE_CALL, receiver));
    if (call->operands.count == 2 && text_equal(name, "or"))
        call->kind = CEL_NODE_OR_OPTIONAL;
    else if (call->operands.count == 2 && text_equal(name, "orValue"))
        call->kind = CEL_NODE_OR_VALUE;
    else
        resolve(parser, call, name, CEL_METHOD);
    return call;
}

/* A variable, a type, or a call of a function, whose name may have a namespace. */
static struct cel_node *parse_name(struct cel_parser *parser)
{
    const char *name = expect_name(parser);

    if (take(parser, "("))
        return parse_function(parser, name);
    for (uint32_t slot = parser->variables.count; slot--;) {
        if (text_equal(name, parser->variables.items[slot])) {
            struct cel_node *node = node_create(parser, CEL_NODE_VARIABLE);

            node->slot = slot;
            return node;
        }
    }
    for (enum cel_type type = CEL_NULL; type < CEL_ERROR; type++)
        if (text_equal(name, cel_type_name(type)))
            return constant(parser, CEL_VALUE(CEL_TYPE, .integer = type));
    if (take(parser, ".")) {
        name = arena_printf(parser->arena, "%s.%s", name, expect_name(parser));
        if (take(parser, "("))
            return parse_function(parser, name);
    }
    refuse(parser, name, "");
    return node_create(parser, CEL_NODE_CONSTANT);
}

static struct cel_node *parse_collection(struct cel_parser *parser, enum cel_node_kind kind,
                                         const char *closer)
{
    struct cel_node *node = node_create(parser, kind);

    while (!is_symbol(parser->next, closer)) {
        bool if_present = take(parser, "?");
        struct cel_node *item = parse_expression(parser);

        item->if_present = if_present;
        with(parser, node, item);
        if (kind == CEL_NODE_MAP) {
            expect(parser, ":");
            with(parser, node, parse_expression(parser));
        }
        if (!take(parser, ","))
            break;
    }
    expect(parser, closer);
    return node;
}

/* The sign belongs to the literal, since the lowest int has no positive counterpart. */
static bool is_negative_literal(const struct cel_token *token)
{
    return is_symbol(token, "-") && token[1].kind == CEL_TOKEN_LITERAL &&
           (token[1].value.type == CEL_INT || token[1].value.type == CEL_DOUBLE);
}

static struct cel_node *parse_literal(struct cel_parser *parser)
{
    bool negative = take(parser, "-");
    struct cel_value value = parser->next++->value;

    if (value.type == CEL_INT && value.natural > (uint64_t)INT64_MAX + negative)
        fail(parser, "the number is too large");
    if (negative && value.type == CEL_INT)
        value.natural = 0 - value.natural;
    else if (negative)
        value.real = -value.real;
    return constant(parser, value);
}

static struct cel_node *parse_primary(struct cel_parser *parser)
{
    if (parser->next->kind == CEL_TOKEN_LITERAL || is_negative_literal(parser->next))
        return parse_literal(parser);
    if (parser->next->kind == CEL_TOKEN_NAME)
        return parse_name(parser);
    if (take(parser, "["))
        return parse_collection(parser, CEL_NODE_LIST, "]");
    if (take(parser, "{"))
        return parse_collection(parser, CEL_NODE_MAP, "}");
    if (!take(parser, "(")) {
        fail(parser, "expected a value");
        return node_create(parser, CEL_NODE_CONSTANT);
    }

    struct cel_node *node = parse_expression(parser);
    expect(parser, ")");
    return node;
}

static struct cel_node *parse_member(struct cel_parser *parser)
{
    struct cel_node *node = parse_primary(parser);

    for (bool is_field; (is_field = take(parser, ".")) || take(parser, "[");) {
        enum cel_node_kind kind = take(parser, "?") ? CEL_NODE_OPTIONAL_INDEX : CEL_NODE_INDEX;
        const char *name = is_field ? expect_name(parser) : NULL;

        if (name && kind == CEL_NODE_INDEX && take(parser, "(")) {
            node = parse_method(parser, node, name);
            continue;
        }
        node = above(parser, kind, node);
        node->is_field = is_field;
        with(parser, node, name ? constant(parser, cel_of_text(name)) : parse_expression(parser));
        if (!is_field)
            expect(parser, "]");
    }
    return node;
}

static struct cel_node *parse_unary(struct cel_parser *parser)
{
    const char *symbol = is_symbol(parser->next, "!") ? "!" : "-";
    uint32_t count = 0;

    while (!is_negative_literal(parser->next) && take(parser, symbol))
        count++;

    struct cel_node *node = parse_member(parser);
    return count % 2 ? resolve(parser, above(parser, CEL_NODE_CALL, node), symbol, CEL_FUNCTION)
                     : node;
}

static const char *take_operator(struct cel_parser *parser, size_t level)
{
    for (const char *const *symbol = BINARY_OPERATORS[level]; *symbol; symbol++)
        if (take(parser, *symbol))
            return *symbol;
    return NULL;
}

static struct cel_node *parse_binary(struct cel_parser *parser, size_t level)
{
    if (level == COUNT_OF(BINARY_OPERATORS))
        return parse_unary(parser);

    struct cel_node *node = parse_binary(parser, level + 1);
    for (const char *symbol; (symbol = take_operator(parser, level));) {
        enum cel_node_kind kind = text_equal(symbol, "||")   ? CEL_NODE_OR
                                  : text_equal(symbol, "&&") ? CEL_NODE_AND
                                                             : CEL_NODE_CALL;

        if (kind == CEL_NODE_CALL || node->kind != kind)
            node = above(parser, kind, node);
        with(parser, node, parse_binary(parser, level + 1));
        if (kind == CEL_NODE_CALL)
            resolve(parser, node, symbol, CEL_FUNCTION);
    }
    return node;
}

static struct cel_node *parse_expression(struct cel_parser *parser)
{
    if (++parser->depth > CEL_DEPTH_LIMIT)
        fail(parser, "the expression is nested too deeply");

    struct cel_node *node = parse_binary(parser, 0);
    if (take(parser, "?")) {
        node = with(parser, above(parser, CEL_NODE_CONDITIONAL, node), parse_binary(parser, 0));
        expect(parser, ":");
        with(parser, node, parse_expression(parser));
    }
    parser->depth--;
    return node;
}

static bool parse(struct cel_program *program, const struct cel_token_list *tokens,
                  const char *variable, struct error *error)
{
    struct cel_parser parser = {.program = program,
                                .arena = &program->arena,
                                .next = tokens->items,
                                .end = &tokens->items[tokens->count - 1],
                                .error = error};

    ARRAY_PUSH(&parser.variables, variable);
    program->slot_count = 1;
    program->root = parse_expression(&parser);
    if (parser.next != parser.end)
        fail(&parser, "expected an operator");
    ARRAY_DEINIT(&parser.variables);
    return !parser.failed;
}

struct cel_program *cel_compile(const char *text, const char *variable, struct error *error)
{
    if (strlen(text) > CEL_LENGTH_LIMIT) {
        error_format(error, ERROR_INPUT, "the expression is over %d bytes long", CEL_LENGTH_LIMIT);
        return NULL;
    }

    struct cel_program *program = NEW(struct cel_program);
    struct cel_token_list tokens = {0};
    if (!cel_tokenize(&program->arena, text, &tokens, error) ||
        !parse(program, &tokens, variable, error)) {
        cel_program_destroy(program);
        program = NULL;
    }
    ARRAY_DEINIT(&tokens);
    return program;
}

void cel_program_destroy(struct cel_program *program)
{
    if (!program)
        return;
    ARRAY_EACH (pattern, &program->patterns)
        pattern_destroy(*pattern);
    arena_deinit(&program->arena);
    free(program);
}
