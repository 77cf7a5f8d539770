/* Builds the syntax tree. A variable lives from its first assignment to the end of its function.
 *
 *   function   = "fn" NAME "(" NAME, ... ")" block
 *   block      = "{" statement... "}"
 *   statement  = "if" expression block ["else" block] | "while" expression block
 *              | "for" NAME "=" expression "to" expression block | "return" expression ";"
 *              | [NAME "=" | item "="] expression ";"
 */
#include "lexer.h"

enum { MAX_NESTING = 200 };

typedef struct {
    program *out;
    token next;
    int line; /* of the last token taken */
    int nesting;
    token function_names[MAX_FUNCTIONS], variables[MAX_VARIABLES];
    int variable_count;
} parser;

static node *expression(parser *p, int least_precedence);
static node *block(parser *p);

static token take(parser *p) {
    token taken = p->next;
    p->line = taken.line;
    p->next = token_after(taken);
    return taken;
}

static bool accept(parser *p, const char *text) {
    bool found = token_is(p->next, text);
    if (found)
        take(p);
    return found;
}

static void expect(parser *p, const char *text) {
    if (!accept(p, text))
        fail(p->next.line, "expected '%s'", text);
}

static token take_name(parser *p) {
    if (p->next.kind != NAME)
        fail(p->next.line, "expected a name");
    return take(p);
}

static void nest(parser *p) {
    if (++p->nesting > MAX_NESTING)
        fail(p->line, "nested over %d deep", MAX_NESTING);
}

static node *new_node(parser *p, node_kind kind, node *first) {
    if (p->out->node_count == MAX_NODES)
        fail(p->line, "the script is too long");
    node *n = &p->out->nodes[p->out->node_count++];
    *n = (node){.evaluate = evaluators[kind], .first = first, .line = p->line};
    return n;
}

static int find(const token *names, int count, token name) {
    for (int i = 0; i < count; i++)
        if (same_token(names[i], name))
            return i;
    return -1;
}

static int define_variable(parser *p, token name) {
    int index = find(p->variables, p->variable_count, name);
    if (index >= 0)
        return index;
    if (p->variable_count == MAX_VARIABLES)
        fail(name.line, "too many variables");
    p->variables[p->variable_count] = name;
    return p->variable_count++;
}

static node *call(parser *p, token name) {
    node *n = new_node(p, CALL, NULL);
    int count = 0;
    for (node **link = &n->first; !accept(p, ")"); link = &(*link)->next) {
        if (count++ > 0)
            expect(p, ",");
        *link = expression(p, 0);
    }
    int index = find(p->function_names, p->out->function_count, name);
    if (index >= 0 && p->out->functions[index].parameter_count == count) {
        n->callee = &p->out->functions[index];
        return n;
    }
    n->evaluate = evaluators[CALL_BUILTIN];
    for (; builtins[n->index].name; n->index++)
        if (token_is(name, builtins[n->index].name) && builtins[n->index].parameter_count == count)
            return n;
    fail(name.line, "no function %.*s takes %d arguments", name.length, name.text, count);
}

static node *operand(parser *p) {
    token first = take(p);
    node *n;
    if (first.kind == NUMBER) {
        n = new_node(p, CONSTANT, NULL);
        n->constant = first.number;
    } else if (token_is(first, "(")) {
        n = expression(p, 0);
        expect(p, ")");
    } else if (first.kind == NAME && accept(p, "(")) {
        n = call(p, first);
    } else {
        n = new_node(p, VARIABLE, NULL);
        n->index = find(p->variables, p->variable_count, first);
        if (n->index < 0)
            fail(first.line, "'%.*s' has no value", first.length, first.text);
    }
    while (accept(p, "[")) {
        n = new_node(p, GET_ITEM, n);
        n->second = expression(p, 0);
        expect(p, "]");
    }
    return n;
}

typedef struct {
    const char *symbol;
    operation op;
    int precedence;
} infix;

static const infix *next_infix(const parser *p) {
    static const infix infixes[] = {
        {"==", EQUAL, 1},   {"!=", UNEQUAL, 1},  {"<", LESS, 1},      {"<=", AT_MOST, 1},
        {">", GREATER, 1},  {">=", AT_LEAST, 1}, {"+", ADD, 2},       {"-", SUBTRACT, 2},
        {"*", MULTIPLY, 3}, {"/", DIVIDE, 3},    {"%", REMAINDER, 3},
    };
    for (size_t i = 0; i < sizeof infixes / sizeof *infixes; i++)
        if (token_is(p->next, infixes[i].symbol))
            return &infixes[i];
    return NULL;
}

static node *expression(parser *p, int least_precedence) {
    nest(p);
    node *n = operand(p);
    for (const infix *next; (next = next_infix(p)) && next->precedence >= least_precedence;) {
        take(p);
        n = new_node(p, next->op < LESS ? ARITHMETIC : COMPARISON, n);
        n->op = next->op;
        n->second = expression(p, next->precedence + 1);
    }
    p->nesting--;
    return n;
}

static node *assignment(parser *p, node_kind kind) {
    token name = take_name(p);
    expect(p, "=");
    node *n = new_node(p, kind, expression(p, 0));
    n->index = define_variable(p, name);
    return n;
}

static node *simple_statement(parser *p) {
    if (accept(p, "return"))
        return new_node(p, RETURN, expression(p, 0));
    if (token_is(token_after(p->next), "="))
        return assignment(p, ASSIGN);
    node *n = expression(p, 0);
    if (n->evaluate == evaluators[GET_ITEM] && accept(p, "=")) {
        n->evaluate = evaluators[SET_ITEM];
        n->third = expression(p, 0);
    }
    return n;
}

static node *statement(parser *p) {
    node *n;
    if (accept(p, "if")) {
        n = new_node(p, IF, expression(p, 0));
        n->second = block(p);
        n->third = accept(p, "else") ? block(p) : NULL;
    } else if (accept(p, "while")) {
        n = new_node(p, WHILE, expression(p, 0));
        n->second = block(p);
    } else if (accept(p, "for")) {
        n = assignment(p, FOR);
        expect(p, "to");
        n->second = expression(p, 0);
        n->third = block(p);
    } else {
        n = simple_statement(p);
        expect(p, ";");
    }
    return n;
}

static node *block(parser *p) {
    nest(p);
    expect(p, "{");
    node *first = NULL;
    for (node **link = &first; !accept(p, "}"); link = &(*link)->next)
        *link = statement(p);
    p->nesting--;
    return first;
}

static void definition(parser *p) {
    expect(p, "fn");
    if (p->out->function_count == MAX_FUNCTIONS)
        fail(p->line, "too many functions");
    p->function_names[p->out->function_count] = take_name(p);
    function *f = &p->out->functions[p->out->function_count++];
    expect(p, "(");
    for (p->variable_count = 0; !accept(p, ")"); define_variable(p, take_name(p)))
        if (p->variable_count > 0)
            expect(p, ",");
    f->parameter_count = p->variable_count;
    f->body = block(p);
    f->variable_count = p->variable_count;
}

void parse(program *result, const char *source) {
    parser p = {.out = result, .next = first_token(source)};
    while (p.next.kind != END)
        definition(&p);
    int index = find(p.function_names, result->function_count, first_token("main"));
    if (index < 0 || result->functions[index].parameter_count > 0)
        fail(p.line, "there is no main()");
    result->main = &result->functions[index];
}
