"""Generates micro-benchmarks. Each is one loop, built to have one bottleneck or none, with a random
amount of harmless work beside it. Those with none include mild doses of each fault."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

KB, MB = 1 << 10, 1 << 20
SEED = 9
LARGE = [128 * MB, 128 * MB, 256 * MB]
SMALL = [4 * KB, 8 * KB, 16 * KB]
HASH = "((i + seed) * 0x9e3779b97f4a7c15 >> 24)"


@dataclass(frozen=True)
class Loop:
    """`body` may use the arrays w (words), h (halves) and d (doubles) over the same data, their
    `n` words, the index i, and the results s and f."""

    body: str
    size: int
    prepare: str = "random_bits"
    trips: str = "100000"
    rounds: int = 1
    threads: int = 1
    filler: int = 0
    helpers: str = ""


def chase(rng: random.Random) -> Loop:
    size = rng.choice([4 * MB, 16 * MB, *LARGE])
    return Loop("s = w[s & (n - 8)];", size, "random_cycle", "20000", filler=rng.randrange(12))


def gather(rng: random.Random) -> Loop:
    at = f"w[{HASH} & (n - 1)]"
    body = rng.choice([f"s += {at};", f"{at} += i;", f"{at} = i;", f"s += w[{at} & (n - 1)];"])
    return Loop(body + " s++;", rng.choice(LARGE), filler=rng.randrange(5))


def long_steps(rng: random.Random) -> Loop:
    step = rng.choice([520, 1032, 2056])
    return Loop(f"s += w[i * {step} + (seed & 511)];", 256 * MB, trips=f"n / {step} - 1")


def stream(rng: random.Random) -> Loop:
    body, trips = rng.choice([
        ("s += w[i];", "n"),
        ("s += w[i] ^ w[i + n / 2];", "n / 2"),
        ("d[i] = d[i + n / 2] * 0.5 + 1;", "n / 2"),
        ("w[i] += seed;", "n"),
        ("h[i] ^= 5;", "2 * n"),
        ("s += w[4 * i];", "n / 4"),
        ("s ^= w[8 * i] + i;", "n / 8"),
        ("w[8 * i] += i;", "n / 8"),
    ])
    return Loop(body, rng.choice(LARGE), "random_doubles", trips)


def _two_threads(rng: random.Random, words_apart: int) -> Loop:
    at = f"&w[thread * {words_apart}]"
    body = rng.choice([
        f"__atomic_fetch_add({at}, 1, __ATOMIC_RELAXED);",
        f"s += __atomic_exchange_n({at}, i, __ATOMIC_ACQ_REL);",
    ])
    return Loop(body, 4 * KB, threads=2, trips="50000", filler=rng.randrange(8))


def shared_line(rng: random.Random) -> Loop:
    return _two_threads(rng, rng.choice([0, 1, 4]))


def _choice(condition: str) -> str:
    return f'if ({condition}) {{ __asm__ volatile("# a"); s += i; }} else s ^= 3;'


def coin(rng: random.Random) -> Loop:
    bits = "((uint8_t *)w)[i]"
    cases = "".join(f'case {k}: __asm__ volatile("# {k}"); s += {k}; break; ' for k in range(7))
    body = rng.choice([
        _choice(f"{bits} < {rng.randrange(40, 128)}"),
        _choice(f"{bits} & 1") + _choice(f"{bits} & 6"),
        f"switch ({bits} & 7) {{ {cases} }}",
        f'for (int k = {bits} & 3; k >= 0; k--) {{ __asm__ volatile(""); s += k; }}',
    ])
    return Loop(body, 512 * KB, trips="8 * n", filler=rng.randrange(5))


def chain(rng: random.Random) -> Loop:
    links = ["s = s * 0x2545f4914f6cdd1d + i; s ^= s >> 29;", "f = f * 0.999 + d[i & 255];",
             "s = (s * s + 1) % 1000003;", "f = 1.5 / (f + d[i & 255]);",
             "s = (s + 0xfffffffffff) / (w[i & 255] % 7 + 2);"]
    body = rng.choice(links) * rng.randrange(1, 4)
    return Loop(body, 4 * KB, "random_doubles", filler=rng.randrange(3))


def own_atomic(rng: random.Random) -> Loop:
    return replace(_two_threads(rng, 64), filler=0)


def _much_code(rng: random.Random, statements: int) -> Loop:
    """Branches that always go one way keep a core from fetching far ahead."""
    name = f"part{rng.getrandbits(32)}_"
    parts = range(statements // 50)
    helpers = "".join(
        f"static __attribute__((noinline)) uint64_t {name}{part}(const uint64_t *w) {{\n"
        "uint64_t a = 0, b = 0;\n"
        + "".join(
            f"if (w[{rng.randrange(64)}] != {k}) {'ab'[k % 2]} += {rng.getrandbits(60)}u; "
            'else __asm__ volatile("");\n' for k in range(50))
        + "return a ^ b;\n}\n"
        for part in parts
    )
    body = "".join(f"s += {name}{part}(w);" for part in rng.sample(parts, len(parts)))
    return Loop(body, 4 * KB, trips="50", helpers=helpers)


def large_code(rng: random.Random) -> Loop:
    return _much_code(rng, 12000)


def fine(rng: random.Random) -> Loop:
    small, filler = rng.choice(SMALL), rng.randrange(1, 6)
    period = rng.choice([2, 3, 4, 8])
    return rng.choice([
        Loop("", small, filler=filler + 2),
        Loop(f"s += w[{HASH} & (n - 1)];", small, filler=filler),
        Loop(f"w[{HASH} & (n - 1)] += i;", small, filler=filler),
        Loop(rng.choice(["s += w[i];", "w[i] += seed;", "d[i] = d[i] * 0.5 + 1;"]),
             rng.choice([small, 128 * KB]), "random_doubles", "n", rounds=200),
        Loop(_choice(f"(i + seed) % {period} == 0"), small, filler=filler),
    ])


def mild(rng: random.Random) -> Loop:
    filler = rng.randrange(8, 16)
    return rng.choice([
        Loop("s += w[i];", 64 * MB, trips="n", filler=filler),
        Loop(_choice(f"((uint8_t *)w)[i] < {rng.randrange(2, 12)}"), 512 * KB, trips="8 * n",
             filler=filler),
        Loop(f"s += w[{HASH} & (n - 1)];", 256 * KB, filler=filler),
        Loop("s = s * 5 + i;", 4 * KB, filler=filler),
        Loop(f"if (i % 512 == 0) s += w[{HASH} & (n - 1)];", 64 * MB, filler=filler),
        Loop("if (i % 16 == 0) s += seed / (i | 1);", 4 * KB, filler=filler),
    ])


def small_code(rng: random.Random) -> Loop:
    return replace(_much_code(rng, rng.choice([100, 200, 400])), trips="2000")


# The class, how a loop of it is made, and how many are.
FAMILIES: list[tuple[str, Callable[[random.Random], Loop], int]] = [
    ("memory-latency", chase, 6),
    ("memory-latency", gather, 9),
    ("memory-latency", long_steps, 2),
    ("memory-bandwidth", stream, 14),
    ("sharing", shared_line, 8),
    ("branch-misprediction", coin, 14),
    ("instruction-latency", chain, 12),
    ("instruction-latency", own_atomic, 2),
    ("instruction-fetch", large_code, 1),
    ("none", fine, 18),
    ("none", mild, 14),
    ("none", small_code, 2),
]


def _with_fewer_calls(loop: Loop, part: float) -> Loop:
    """The same code, of which only a part is in use."""
    calls = loop.body.split(";")[:-1]
    return replace(loop, body=";".join(calls[:int(part * len(calls))]) + ";", helpers="")


def generate() -> list[tuple[str, Loop]]:
    rng = random.Random(SEED)
    loops = [(label, make(rng)) for label, make, count in FAMILIES for _ in range(count)]
    # Large code is slow to compile, so one piece serves several benchmarks.
    return loops + [(label, _with_fewer_calls(loop, part)) for label, loop in loops
                    if label == "instruction-fetch" for part in (0.6, 0.7, 0.8, 0.9)]


def _function(index: int, loop: Loop) -> str:
    sums = [f"a{k}" for k in range(loop.filler)]
    filler = "".join(f"{name} += (i + {k}) ^ i >> {k + 1}; " for k, name in enumerate(sums))
    return f"""{loop.helpers}
static uint64_t run{index}(void *data, uint64_t bytes, uint64_t seed, int thread) {{
    uint64_t *w = data, n = bytes / 8, s = seed{"".join(f", {name} = 0" for name in sums)};
    uint32_t *h = data;
    double *d = data, f = 1;
    for (int round = 0; round < {loop.rounds}; round++) {{
        for (uint64_t i = 0; i < {loop.trips}; i++) {{
            {loop.body}
            {filler}
        }}
        __asm__ volatile("" : : "r"(w), "r"(f){"".join(f', "g"({name})' for name in sums)}
                         : "memory");
    }}
    return s;
}}
"""


def program(loops: list[Loop]) -> str:
    rows = [f"{{{loop.prepare}, {loop.size}, {loop.threads}, run{index}}},"
            for index, loop in enumerate(loops)]
    functions = [_function(index, loop) for index, loop in enumerate(loops)]
    return "\n".join(['#include "support.h"', *functions, "const benchmark benchmarks[] = {",
                      *rows, "};\n"])
