/* Pebble: a small scripting language, run by walking its syntax tree. */
#ifndef PEBBLE_H
#define PEBBLE_H

#include <stddef.h>
#include <stdint.h>

typedef struct array array;

typedef struct {
    enum { INTEGER, REAL, ARRAY } type;
    union {
        int64_t integer;
        double real;
        array *array;
    };
} value;

struct array {
    array *older; /* all arrays form a list, and live until the script ends */
    int64_t length;
    value items[];
};

/* Beside each kind stand the fields that it uses. */
typedef enum {
    CONSTANT,   /* constant */
    VARIABLE,   /* index */
    GET_ITEM,   /* first[second] */
    ARITHMETIC, /* first op second */
    COMPARISON,
    CALL,         /* callee(first, ...) */
    CALL_BUILTIN, /* builtins[index](first, ...) */
    ASSIGN,       /* variable `index` = first */
    SET_ITEM,     /* first[second] = third */
    IF,           /* if first {second ...} else {third ...} */
    WHILE,        /* while first {second ...} */
    FOR,          /* for variable `index` = first to second {third ...} */
    RETURN,       /* first */
} node_kind;

typedef enum {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    LESS,
    AT_MOST,
    GREATER,
    AT_LEAST,
    EQUAL,
    UNEQUAL
} operation;

typedef struct node node;
typedef struct frame frame;
typedef value evaluator(const node *n, frame *f);

typedef struct {
    node *body;
    int parameter_count, variable_count;
} function;

struct node {
    evaluator *evaluate; /* evaluators[its kind] */
    node *first, *second, *third;
    node *next; /* statement or argument */
    const function *callee;
    value constant;
    operation op;
    int index, line;
};

extern evaluator *const evaluators[];

enum { MAX_NODES = 1 << 14, MAX_FUNCTIONS = 256, MAX_VARIABLES = 256 };

typedef struct {
    node nodes[MAX_NODES];
    function functions[MAX_FUNCTIONS];
    int node_count, function_count;
    const function *main;
} program;

typedef struct {
    const char *name;
    int parameter_count;
    value (*call)(const value *arguments, int line);
} builtin;

enum { MAX_BUILTIN_PARAMETERS = 2 };

/* Ends with a NULL name. */
extern const builtin builtins[];

/* Fills `result`, which starts zeroed. */
void parse(program *result, const char *source);

/* Calls the program's main function. */
void execute(const program *code);

void free_arrays(void);

/* Reports a fault in the script, and exits. */
_Noreturn void fail(int line, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline value integer_value(int64_t integer) {
    return (value){.type = INTEGER, .integer = integer};
}

static inline value real_value(double real) {
    return (value){.type = REAL, .real = real};
}

static inline double as_real(value number, int line) {
    if (number.type == ARRAY)
        fail(line, "expected a number, not an array");
    return number.type == REAL ? number.real : (double)number.integer;
}

#endif
