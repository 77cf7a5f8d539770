"""Seeded C programs whose functions are random graphs, and which print each walk through them."""

import random

PRELUDE = r"""
#include <stdio.h>
#define UNCOUNTED __attribute__((noinline, no_profile_instrument_function))
#define JUMP_IF(value, label) __asm__ goto("test %0, %0; jnz %l1" : : "r"(value) : "cc" : label)
#define VISIT(ways) visit(__LINE__, ways)
UNCOUNTED static unsigned visit(int line, unsigned ways) {
    static unsigned long state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    printf(" %d", line);
    return (state >> 33) % ways;
}"""

FUNCTIONS = 24
CALLS = 40
MOST_BLOCKS = 10  # so an acyclic function has too few paths to be cut


def jump(rng, targets, has_loops):
    """One line of C that visits a block, and leaves it for any of the targets."""
    labels = [f"b{target}" for target in targets]
    if len(labels) == 1:
        return f"VISIT(1); goto {labels[0]};"
    # A function's computed jumps share one block, which makes a loop of any two.
    kinds = ["switch"] + ["computed"] * has_loops + ["if", "asm"] * 2 * (len(labels) == 2)
    kind = rng.choice(kinds)
    if kind == "if":
        return f"if (VISIT(2)) goto {labels[0]}; else goto {labels[1]};"
    if kind == "asm":
        return f"JUMP_IF(VISIT(2), {labels[0]}); goto {labels[1]};"
    if kind == "computed":
        table = ", ".join(f"&&{label}" for label in labels)
        return f"{{ static void *const to[] = {{{table}}}; goto *to[VISIT({len(labels)})]; }}"
    labels += rng.choices(labels, k=2)
    cases = " ".join(f"case {n}: goto {label};" for n, label in enumerate(labels[1:]))
    return f"switch (VISIT({len(labels)})) {{ {cases} default: goto {labels[0]}; }}"


def function(rng, name, has_loops):
    size = rng.randint(3, MOST_BLOCKS)
    lines = [f"__attribute__((noinline)) void {name}(void) {{"]
    for block in range(size - 1):
        # One way always leads on, so that every walk ends.
        onward = rng.randrange(block + 1, min(block + 3, size))
        others = [b for b in range(0 if has_loops else block + 1, size) if b != onward]
        targets = [onward] + rng.sample(others, min(len(others), rng.choice([0, 1, 1, 1, 2])))
        rng.shuffle(targets)
        leaves = block and rng.random() < 0.1
        code = "VISIT(1); return;" if leaves else jump(rng, targets, has_loops)
        lines.append(f"b{block}: {code}")
    return lines + [f"b{size - 1}: VISIT(1);", "}"]


def program(seed):
    """It prints a line a call: the function's name, then the line of each block that it visited."""
    rng = random.Random(seed)
    names = [f"{'cyclic' if n % 3 else 'acyclic'}{n}" for n in range(FUNCTIONS)]
    lines = [PRELUDE]
    for name in names:
        lines += function(rng, name, name.startswith("cyclic"))
    lines.append(f"int main(void) {{ for (int i = 0; i < {CALLS}; i++) {{")
    lines += [f'printf("{name}"); {name}(); puts("");' for name in names]
    return "\n".join(lines + ["}}\n"])
