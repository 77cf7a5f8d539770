"""The random parts of a kernel: a C function of one hot loop, and the case that feeds it.

Generated code has no undefined behaviour: arithmetic that may overflow is unsigned. In a kernel,
`acc` is the result so far, `n` the trip count and `i` the index.
"""

import random
from dataclasses import dataclass


@dataclass(frozen=True)
class Integer:
    bits: int
    is_signed: bool

    def __str__(self) -> str:
        return f"{'' if self.is_signed else 'u'}int{self.bits}_t"


BYTE, WORD = Integer(8, False), Integer(64, False)
PRAGMAS = ["nounroll", "unroll 2", "clang loop vectorize(disable)", "clang loop unroll_count(3)"]


class Kernel(random.Random):
    """A shape adds parameters and helpers to this, and returns the function's body."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.number = seed
        self.name = f"kernel_{seed}"
        self.parameters: dict[str, str] = {}  # each name's type
        self.setup: list[str] = []  # the case's statements
        self.declarations: list[str] = []  # seen by the kernel and the case
        self.helpers: list[str] = []  # seen by the kernel
        self.interposers: list[str] = []  # preloaded, if the kernel is in a library
        self.may_be_refused = False  # then no remark is expected of it
        self.attributes = "noinline"
        self.names = 0
        self.parameter("size_t", f"trips({self.randint(100, 300)})", "n")

    def chance(self, share: float) -> bool:
        return self.random() < share

    def pick(self, *options: str) -> str:
        return self.choice(options)

    def fresh(self, stem: str) -> str:
        """Remarks are traced to a seed by the ending of a function's name."""
        self.names += 1
        return f"{stem}{self.names}_{self.number}"

    def integer(self, least_bits: int = 8) -> Integer:
        widths = [bits for bits in (8, 16, 32, 64) if bits >= least_bits]
        return Integer(self.choice(widths), self.chance(0.5))

    def parameter(self, kind: Integer | str, value: str, name: str = "") -> str:
        name = name or f"p{len(self.parameters)}"
        self.parameters[name] = str(kind)
        self.setup.append(f"{kind} {name} = {value};")
        return name

    def array(self, kind: Integer | None = None, count: str = "n", may_alias: bool = False) -> str:
        kind = kind or self.integer()
        promise = "" if may_alias else self.pick("", "restrict")
        return self.parameter(f"{kind} *{promise}", f"numbers({count}, sizeof({kind}))")

    def element(self) -> str:
        return f"{self.array()}[i]"

    def indices(self, count: str = "n") -> str:
        """An array of indices of the table."""
        kind = self.integer(32)
        return self.parameter(f"{kind} *", f"indices({count}, sizeof({kind}), TABLE_SIZE)")

    def table(self) -> str:
        return self.parameter("uint32_t *", "table")

    def selectors(self, limit: int, pattern: list[int], strays: int, count: str = "n") -> str:
        letters = "".join(chr(ord("a") + each) for each in pattern)
        return self.parameter("uint8_t *", f'selectors({count}, {limit}, "{letters}", {strays})')

    def condition(self) -> str:
        """Holds in a random share of the iterations."""
        return f"{self.selectors(2, [self.randrange(2)], self.choice([10, 40, 100]))}[i]"

    def constant(self) -> str:
        return f"{self.getrandbits(self.choice([3, 8, 31, 64])) | 1}u"

    def expression(self, *leaves: str) -> str:
        """A uint64_t that depends on every leaf."""
        if len(leaves) > 1:
            split = self.randrange(1, len(leaves))
            left, right = self.expression(*leaves[:split]), self.expression(*leaves[split:])
            return f"({left} {self.pick('+', '-', '^')} {right})"
        value = f"(uint64_t){leaves[0]}"
        return self.pick(
            value,
            f"({value} * {self.constant()})",
            f"({value} ^ {self.constant()})",
            f"(uint64_t)(({self.integer(16)}){leaves[0]} >> {self.randint(0, 5)})",
            f"__builtin_rotateleft64({value}, {self.randint(1, 63)})",
        )

    def mix(self, *leaves: str) -> str:
        """A statement that loses nothing of `acc`, and keeps its loop from being vectorised."""
        old = self.pick(f"acc * {self.randrange(3, 99, 2)}",
                        f"__builtin_rotateleft64(acc, {self.randint(1, 63)})")
        return f"acc = {old} {self.pick('+', '-', '^')} {self.expression(*leaves)};"

    def function(self, stem: str, parameters: str, body: str, prefix: str = "static") -> str:
        name = self.fresh(stem)
        self.helpers.append(f"{prefix} uint64_t {name}({parameters}) {{\n{body}\n}}")
        return name

    def callback(self, bodies: list[str], prefixes: list[str] | None = None) -> str:
        """A parameter that points to one of these functions of `x`; in training, the first."""
        targets = [self.function("callback", "uint64_t x", body, prefix)
                   for body, prefix in zip(bodies, prefixes or ["static"] * len(bodies))]
        for target, prefix in zip(targets, prefixes or []):
            if not prefix:
                self.interposers.append(f"uint64_t {target}(uint64_t x) {{ return ~x; }}")
        kind, array = self.fresh("map"), self.fresh("targets")
        self.declarations += [f"typedef uint64_t (*{kind})(uint64_t);", f"extern {kind} {array}[];"]
        self.helpers.append(f"{kind} {array}[] = {{{', '.join(targets)}}};")
        return self.parameter(kind, f"{array}[any_below(0, {len(targets)})]")

    def plain_loop(self, body: str, may_descend: bool = True) -> str:
        index = self.integer(32)
        heads = [f"{index} i = 0; i {self.pick('<', '!=')} ({index})n; i++"]
        if may_descend and self.chance(0.25):
            heads = [f"{index} i = n; i-- > 0;", "int64_t i = (int64_t)n - 1; i >= 0; i--"]
        return f"for ({self.choice(heads)}) {{\n{body}\n}}"

    def loop(self, body: str, may_descend: bool = True) -> str:
        """Runs `body` for each `i` under `n`, at times under a pragma or within another loop."""
        code = self.plain_loop(body, may_descend)
        if self.chance(0.08):
            self.may_be_refused = True
            code = f"#pragma {self.choice(PRAGMAS)}\n{code}"
        if self.chance(0.15):
            passes = self.parameter("unsigned", "any_below(2, 4)")
            code = f"for (unsigned pass = 0; pass < {passes}; pass++) {{\n{code}\n}}"
        return code

    def signature(self) -> str:
        parameters = ", ".join(f"{kind} {name}" for name, kind in self.parameters.items())
        return f"uint64_t {self.name}({parameters})"

    def source(self, body: str) -> str:
        head = f"__attribute__(({self.attributes})) {self.signature()} {{"
        start = f"uint64_t acc = {self.constant()};"
        return "\n".join([*self.declarations, *self.helpers, head, start, body, "return acc;\n}\n"])

    def case(self) -> str:
        head = f"static uint64_t case_{self.number}(void) {{"
        call = f"return {self.name}({', '.join(self.parameters)});\n}}\n"
        return "\n".join([*self.declarations, f"{self.signature()};", head, *self.setup, call])
