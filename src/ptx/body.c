/* The statements of a function: scopes, declarations, labels and source positions. */
#include "base/conventions.h"
#include "ptx/constant.h"
#include "ptx/scope.h"

static void bind_variable(struct parser *parser, const struct entity *variable)
{
    scope_bind(parser, variable->place, false, (struct binding){.variable = variable});
}

static void bind_parameter(struct parser *parser, const struct ptx_symbol *symbol)
{
    const struct entity *entity = (const struct entity *)symbol;
    APPEND(parser->arena, parser->body->variables, symbol);
    if (symbol->space != PTX_SPACE_REGISTER) {
        if (!token_is(entity->place, "_"))
            bind_variable(parser, entity);
        return;
    }
    uint32_t number, vector = symbol->size / ptx_size_of(symbol->type);
    scope_bind(parser, entity->place, false, (struct binding){.type = symbol->type, .vector = vector, .count = 1});
    scope_register(parser, scope_find(parser, entity->place, &number), 0);
}

static void parse_variables(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    struct token place = lexer->token;
    struct declaration declaration = ptx_parse_declaration(lexer);
    if (ptx_belongs_to_module(declaration.space))
        lexer_fail(lexer, place, "this declaration must begin a line or follow a ';'");
    do {
        struct declarator declarator = ptx_parse_declarator(lexer, &declaration);
        if (declaration.space == PTX_SPACE_REGISTER) {
            scope_bind(
                parser, declarator.name, declarator.is_range,
                (struct binding){.type = declaration.type, .vector = declaration.vector, .count = declarator.range});
            continue;
        }
        for (uint32_t number = 0; number < declarator.range; number++) {
            struct entity *variable = ptx_new_variable(lexer, &declaration, &declarator, number);
            variable->symbol.index = parser->body->variables.count;
            APPEND(parser->arena, parser->body->variables, &variable->symbol);
            bind_variable(parser, variable);
        }
    } while (lexer_accept(lexer, ","));
    lexer_expect(lexer, ";");
}

struct position {
    uint32_t file, line, column;
};

static struct position parse_position(struct lexer *lexer)
{
    struct position position;
    position.file = constant_parse_literal(lexer, UINT32_MAX);
    position.line = constant_parse_literal(lexer, UINT32_MAX);
    position.column = constant_parse_literal(lexer, UINT32_MAX);
    return position;
}

/* NULL if no .file has that number. */
static const struct ptx_location *new_location(struct parser *parser, struct position position,
                                               const struct ptx_location *inlined_at)
{
    const char *file = map_find(&parser->unit->files, &position.file, sizeof position.file);
    struct ptx_location location = {file, position.line, position.column, inlined_at};
    return file ? arena_copy(parser->arena, &location, sizeof location) : NULL;
}

static void parse_location(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    struct position position = parse_position(lexer);
    const struct ptx_location *inlined_at = NULL;
    while (lexer_accept(lexer, ",")) {
        if (lexer_accept(lexer, "function_name")) {
            lexer_expect_kind(lexer, lexer->token.kind == TOKEN_DOTTED ? TOKEN_DOTTED : TOKEN_NAME, "a label");
            constant_parse_offset(lexer);
            continue;
        }
        /* The call's own .loc came earlier, and says where that was inlined in turn. */
        lexer_expect(lexer, "inlined_at");
        struct position call = parse_position(lexer);
        if (!(inlined_at = map_find(&parser->locations, &call, sizeof call)))
            inlined_at = new_location(parser, call, NULL);
    }
    parser->location = new_location(parser, position, inlined_at);
    *map_place(parser->arena, &parser->locations, &position, sizeof position) = (void *)parser->location;
}

static const struct ptx_operand *parse_branch_targets(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    LIST(struct token) names = {0};
    do {
        struct declarator names_here = ptx_parse_declarator(lexer, &(struct declaration){0});
        for (uint32_t number = 0; number < names_here.range; number++)
            APPEND(parser->arena, names,
                   names_here.is_range ? ptx_numbered_name(parser->arena, names_here.name, number) : names_here.name);
    } while (lexer_accept(lexer, ","));
    struct ptx_operand *labels = NEW_ARRAY(parser->arena, struct ptx_operand, names.count);
    for (uint32_t index = 0; index < names.count; index++)
        ptx_use_label(parser, names.items[index], &labels[index]);
    struct ptx_operand list = {.kind = PTX_OPERAND_LIST, .element_count = names.count, .elements = labels};
    return arena_copy(parser->arena, &list, sizeof list);
}

/* Gives one of the functions, which all have the same signature. */
static const struct ptx_function *parse_call_targets(struct parser *parser)
{
    const struct entity *target;
    do {
        struct token name = lexer_expect_kind(&parser->lexer, TOKEN_NAME, "the name of a function");
        target = ptx_find_entity(parser, name);
        if (!target || !target->symbol.function)
            lexer_fail(&parser->lexer, name, "'%.*s' is not a declared function", TOKEN_TEXT(name));
    } while (lexer_accept(&parser->lexer, ","));
    return target->symbol.function;
}

static const struct ptx_function *parse_prototype(struct parser *parser)
{
    struct ptx_function *prototype = NEW(parser->arena, struct ptx_function);
    ptx_parse_signature(&parser->lexer, prototype);
    ptx_parse_tuning(&parser->lexer, parser->unit, prototype);
    return prototype;
}

static void parse_label(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    struct label *label = scope_define_label(parser, lexer_take(lexer));
    lexer_expect(lexer, ":");
    label->instruction = parser->body->instructions.count;
    if (lexer_accept(lexer, ".branchtargets"))
        label->targets = parse_branch_targets(parser);
    else if (lexer_accept(lexer, ".calltargets"))
        label->signature = parse_call_targets(parser);
    else if (lexer_accept(lexer, ".callprototype"))
        label->signature = parse_prototype(parser);
    else
        return;
    lexer_expect(lexer, ";");
}

static void parse_statement(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    if (lexer->token.kind == TOKEN_NAME && lexer_peek(lexer) == ':')
        parse_label(parser);
    else if (lexer_accept(lexer, ".loc"))
        parse_location(parser);
    else if (lexer_accept(lexer, ".pragma"))
        ptx_parse_pragma(lexer);
    else if (lexer->token.kind == TOKEN_DOTTED)
        parse_variables(parser);
    else if (lexer_accept(lexer, "{"))
        scope_open(parser);
    else if (lexer_accept(lexer, "}"))
        scope_close(parser);
    else
        ptx_parse_instruction(parser);
}

static void resolve_labels(struct parser *parser)
{
    FOR_EACH (use, parser->label_uses) {
        const struct label *label = scope_find_label(use.scope, use.name);
        if (!label || label->targets || label->signature)
            lexer_fail(&parser->lexer, use.name, "the label '%.*s' is not defined", TOKEN_TEXT(use.name));
        use.operand->index = label->instruction;
    }
}

static void parse_body(void *data)
{
    struct parser *parser = data;
    const struct ptx_function *function = parser->function;
    const struct ptx_deferred *deferred = function->deferred;
    lexer_seek(&parser->lexer, deferred->opening);
    scope_open(parser);
    FOR_EACH (result, function->results)
        bind_parameter(parser, result);
    FOR_EACH (parameter, function->parameters)
        bind_parameter(parser, parameter);
    if (deferred->unknown)
        APPEND(parser->arena, parser->body->instructions,
               (struct ptx_instruction){
                   .spelling = "", .unknown = deferred->unknown, .line = deferred->opening.line, .function = function});
    uint32_t next_hoisted = 0;
    do {
        const struct hoisted *hoisted =
            next_hoisted < deferred->hoisted.count ? &deferred->hoisted.items[next_hoisted] : NULL;
        if (!hoisted || hoisted->start != parser->lexer.token.start) {
            parse_statement(parser);
            continue;
        }
        FOR_EACH (variable, hoisted->entities)
            bind_variable(parser, variable);
        lexer_seek(&parser->lexer, hoisted->next);
        next_hoisted++;
    } while (parser->scope->outer);
    resolve_labels(parser);
}

enum ptx_status ptx_parse_body(struct ptx_storage *storage, const struct ptx_function *function,
                               struct parsed_body *parsed, struct text *log)
{
    USE_PLAIN_CONVENTIONS;
    const struct unit *unit = function->deferred->unit;
    enum ptx_status status = PTX_INVALID;
    struct parser parser = {
        .lexer = {.arena = &parsed->arena, .log = log, .status = &status, .name = unit->name},
        .arena = &parsed->arena,
        .storage = storage,
        .unit = unit,
        .function = function,
        .body = &parsed->body,
    };
    enum arena_outcome outcome = arena_try(&parsed->arena, parse_body, &parser);
    return outcome == ARENA_DONE ? PTX_OK : outcome == ARENA_ABANDONED ? status : PTX_OUT_OF_MEMORY;
}
