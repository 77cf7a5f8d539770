/* Gives each kind of node its meaning. Integers wrap around; an operation on a real gives a real.
 */
#include <math.h>
#include <stdbool.h>

#include "pebble.h"

enum { MAX_CALL_DEPTH = 1000 };

struct frame {
    value *variables;
    int depth;
    bool has_returned;
    value result;
};

/* What an operation means depends on the wider type of its two operands. */
typedef struct {
    value (*arithmetic)(operation op, value a, value b, int line);
    int (*order)(value a, value b, int depth, int line); /* negative, zero or positive */
} methods;

static const methods *methods_for(value a, value b);

static value integer_arithmetic(operation op, value a, value b, int line) {
    if (op == ADD)
        return integer_value((int64_t)((uint64_t)a.integer + (uint64_t)b.integer));
    if (op == SUBTRACT)
        return integer_value((int64_t)((uint64_t)a.integer - (uint64_t)b.integer));
    if (op == MULTIPLY)
        return integer_value((int64_t)((uint64_t)a.integer * (uint64_t)b.integer));
    if (b.integer == 0 || (b.integer == -1 && a.integer == INT64_MIN))
        fail(line, "the quotient is out of range");
    return integer_value(op == DIVIDE ? a.integer / b.integer : a.integer % b.integer);
}

static value real_arithmetic(operation op, value a, value b, int line) {
    double x = as_real(a, line), y = as_real(b, line);
    if (op == ADD)
        return real_value(x + y);
    if (op == SUBTRACT)
        return real_value(x - y);
    if (op == MULTIPLY)
        return real_value(x * y);
    return real_value(op == DIVIDE ? x / y : fmod(x, y));
}

static int integer_order(value a, value b, int depth, int line) {
    (void)depth, (void)line;
    return (a.integer > b.integer) - (a.integer < b.integer);
}

static int real_order(value a, value b, int depth, int line) {
    (void)depth;
    double x = as_real(a, line), y = as_real(b, line);
    if (isunordered(x, y))
        fail(line, "cannot compare what is not a number");
    return (x > y) - (x < y);
}

/* As words are ordered in a dictionary. */
static int array_order(value a, value b, int depth, int line) {
    if (a.type != b.type)
        fail(line, "cannot compare an array with a number");
    if (depth == MAX_CALL_DEPTH)
        fail(line, "the arrays are nested too deeply to compare");
    for (int64_t i = 0; i < a.array->length && i < b.array->length; i++) {
        value x = a.array->items[i], y = b.array->items[i];
        int difference = methods_for(x, y)->order(x, y, depth + 1, line);
        if (difference != 0)
            return difference;
    }
    return (a.array->length > b.array->length) - (a.array->length < b.array->length);
}

static const methods *methods_for(value a, value b) {
    static const methods by_type[] = {
        [INTEGER] = {integer_arithmetic, integer_order},
        [REAL] = {real_arithmetic, real_order},
        [ARRAY] = {real_arithmetic, array_order}, /* The first refuses arrays. */
    };
    return &by_type[a.type > b.type ? a.type : b.type];
}

static value arithmetic(operation op, value a, value b, int line) {
    return methods_for(a, b)->arithmetic(op, a, b, line);
}

static int order(value a, value b, int line) {
    return methods_for(a, b)->order(a, b, 0, line);
}

static bool holds(operation op, int difference) {
    switch (op) {
    case LESS:
        return difference < 0;
    case AT_MOST:
        return difference <= 0;
    case GREATER:
        return difference > 0;
    case AT_LEAST:
        return difference >= 0;
    default:
        return (difference == 0) == (op == EQUAL);
    }
}

static value *item(value list, value index, int line) {
    if (list.type != ARRAY || index.type != INTEGER)
        fail(line, "an item needs an array and an integer");
    if (index.integer < 0 || index.integer >= list.array->length)
        fail(line, "index %lld is out of range", (long long)index.integer);
    return &list.array->items[index.integer];
}

static value evaluate(const node *n, frame *f) {
    return n->evaluate(n, f);
}

static bool is_true(const node *condition, frame *f) {
    value result = evaluate(condition, f);
    if (result.type != INTEGER)
        fail(condition->line, "a condition must be an integer");
    return result.integer != 0;
}

static value run_block(const node *statement, frame *f) {
    for (; statement && !f->has_returned; statement = statement->next)
        evaluate(statement, f);
    return f->result;
}

static value constant(const node *n, frame *f) {
    (void)f;
    return n->constant;
}

static value variable(const node *n, frame *f) {
    return f->variables[n->index];
}

static value get_item(const node *n, frame *f) {
    value list = evaluate(n->first, f), index = evaluate(n->second, f);
    return *item(list, index, n->line);
}

static value calculate(const node *n, frame *f) {
    value a = evaluate(n->first, f), b = evaluate(n->second, f);
    return arithmetic(n->op, a, b, n->line);
}

static value compare(const node *n, frame *f) {
    value a = evaluate(n->first, f), b = evaluate(n->second, f);
    return integer_value(holds(n->op, order(a, b, n->line)));
}

static int evaluate_arguments(const node *argument, frame *f, value *results) {
    int count = 0;
    for (; argument; argument = argument->next)
        results[count++] = evaluate(argument, f);
    return count;
}

static value call(const node *n, frame *f) {
    if (f->depth == MAX_CALL_DEPTH)
        fail(n->line, "calls are nested over %d deep", MAX_CALL_DEPTH);
    value variables[MAX_VARIABLES];
    for (int i = evaluate_arguments(n->first, f, variables); i < n->callee->variable_count; i++)
        variables[i] = integer_value(0);
    return run_block(n->callee->body, &(frame){.variables = variables, .depth = f->depth + 1});
}

static value call_builtin(const node *n, frame *f) {
    value arguments[MAX_BUILTIN_PARAMETERS];
    evaluate_arguments(n->first, f, arguments);
    return builtins[n->index].call(arguments, n->line);
}

static value assign(const node *n, frame *f) {
    return f->variables[n->index] = evaluate(n->first, f);
}

static value set_item(const node *n, frame *f) {
    value list = evaluate(n->first, f), index = evaluate(n->second, f);
    value content = evaluate(n->third, f);
    return *item(list, index, n->line) = content;
}

static value run_if(const node *n, frame *f) {
    return run_block(is_true(n->first, f) ? n->second : n->third, f);
}

static value run_while(const node *n, frame *f) {
    while (!f->has_returned && is_true(n->first, f))
        run_block(n->second, f);
    return f->result;
}

static value run_for(const node *n, frame *f) {
    value counter = evaluate(n->first, f), last = evaluate(n->second, f);
    while (!f->has_returned && order(counter, last, n->line) <= 0) {
        f->variables[n->index] = counter;
        run_block(n->third, f);
        counter = arithmetic(ADD, counter, integer_value(1), n->line);
    }
    return f->result;
}

static value run_return(const node *n, frame *f) {
    f->result = evaluate(n->first, f);
    f->has_returned = true;
    return f->result;
}

evaluator *const evaluators[] = {
    [CONSTANT] = constant,         [VARIABLE] = variable,
    [GET_ITEM] = get_item,         [ARITHMETIC] = calculate,
    [COMPARISON] = compare,        [CALL] = call,
    [CALL_BUILTIN] = call_builtin, [ASSIGN] = assign,
    [SET_ITEM] = set_item,         [IF] = run_if,
    [WHILE] = run_while,           [FOR] = run_for,
    [RETURN] = run_return,
};

void execute(const program *code) {
    call(&(node){.callee = code->main}, &(frame){0});
}
