/* Loops whose trips follow one another in known ways. Usage: runs KERNEL SEED ROUNDS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

enum { SIZE = 3000 };
enum { PUSH, LOAD, STORE, ADD, XOR, SHIFT, MULTIPLY, LESS, SKIP, NEGATE, SWAP, STOP };

static unsigned char bytes[SIZE + 32];
static unsigned cells[256], state;

static unsigned random_below(unsigned bound) {
    state = state * 1664525 + 1013904223;
    return (state >> 12) % bound;
}

/* Records of two letters and a separator, with a stray letter now and then. */
static void make_records(unsigned stray_one_in) {
    for (int i = 0, place = 0; i < SIZE; i++) {
        place += random_below(stray_one_in) != 0;
        bytes[i] = place % 3 ? 'a' + random_below(26) : ',';
    }
}

#define SCAN                                                                                       \
    for (const unsigned char *next = bytes; *next != '\0' && sum != 1; next++) {                   \
        if (*next == ',') {                                                                        \
            cells[word & 255] += sum++;                                                            \
            word = 0;                                                                              \
        } else {                                                                                   \
            word = word * 31 + *next;                                                              \
            cells[*next]++;                                                                        \
        }                                                                                          \
    }                                                                                              \
    return sum + word

NOINLINE unsigned records(unsigned sum, unsigned word) {
    SCAN;
}

NOINLINE unsigned noise(unsigned sum, unsigned word) {
    SCAN;
}

/* Statements in random order. Within each, the opcodes are fixed. */
static void make_code(void) {
    static const char statements[][5] = {
        {4, PUSH, LOAD, ADD, STORE}, {2, SHIFT, XOR}, {2, LESS, SKIP}, {3, SWAP, MULTIPLY, NEGATE}};
    int size = 0;
    while (size < SIZE) {
        const char *statement = statements[random_below(4)];
        for (int i = 1; i <= statement[0]; i++) {
            bytes[size++] = statement[i];
            bytes[size++] = random_below(256);
        }
    }
    bytes[size] = STOP;
}

#define HANDLERS                                                                                   \
    HANDLE(PUSH, b = a, a = code[-1])                                                              \
    HANDLE(LOAD, b += cells[code[-1]])                                                             \
    HANDLE(STORE, cells[code[-1]] = a)                                                             \
    HANDLE(ADD, a += b)                                                                            \
    HANDLE(XOR, a ^= b + code[-1])                                                                 \
    HANDLE(SHIFT, b = a >> (code[-1] & 7))                                                         \
    HANDLE(MULTIPLY, a *= b | 1)                                                                   \
    HANDLE(LESS, b = a < b)                                                                        \
    HANDLE(SKIP, cells[b & 1]++)                                                                   \
    HANDLE(NEGATE, a = code[-1] - a)                                                               \
    HANDLE(SWAP, b ^= a, a ^= b)

NOINLINE unsigned switched(unsigned a, unsigned b) {
    for (const unsigned char *code = bytes;;) {
        switch ((code += 2)[-2]) {
#define HANDLE(opcode, ...)                                                                        \
    case opcode:                                                                                   \
        __VA_ARGS__;                                                                               \
        break;
            HANDLERS
#undef HANDLE
        default:
            return a + b;
        }
    }
}

NOINLINE unsigned threaded(unsigned a, unsigned b) {
#define HANDLE(opcode, ...) [opcode] = &&on_##opcode,
    static void *const labels[] = {HANDLERS[STOP] = &&stop};
#undef HANDLE
    const unsigned char *code = bytes;
    goto *labels[(code += 2)[-2]];
#define HANDLE(opcode, ...)                                                                        \
    on_##opcode : __VA_ARGS__;                                                                     \
    goto *labels[(code += 2)[-2]];
    HANDLERS
stop:
    return a + b;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        unsigned (*run)(unsigned, unsigned);
        unsigned stray_one_in;
    } kernels[] = {{"records", records, 100},
                   {"noise", noise, 2},
                   {"switched", switched, 0},
                   {"threaded", threaded, 0}};
    if (argc != 4)
        return 2;
    state = atoi(argv[2]);
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        if (strcmp(argv[1], "all") != 0 && strcmp(argv[1], kernels[i].name) != 0)
            continue;
        if (kernels[i].stray_one_in)
            make_records(kernels[i].stray_one_in);
        else
            make_code();
        unsigned result = 2;
        for (int round = atoi(argv[3]); round--;)
            result = kernels[i].run(result | 2, round);
        for (int cell = 0; cell < 256; cell++)
            result = result * 33 + cells[cell];
        printf("%s %u\n", kernels[i].name, result);
    }
}
