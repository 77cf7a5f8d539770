// Usage: re2 FILE. Three phases: search, capture, compile. Prints counts.
#include <string>
#include <vector>

#include "common.h"
#include "re2/re2.h"

using Lines = std::vector<re2::StringPiece>;

// Yes/no matching: mostly the DFA.
static void search(const Lines &lines) {
    for (const char *pattern :
         {R"((?i)select\s.*\bfrom\b)", R"([a-z]+://[^\s"<>]+)", R"(\d+\.\d+(\.\d+)?)",
          R"(^\s*(if|for|while|return)\b)", R"([A-Z][a-z]+\s+[A-Z][a-z]+)", R"([a-q][^u-z]{9}x)"}) {
        RE2 re(pattern);
        size_t hits = 0;
        for (const auto &line : lines)
            hits += RE2::PartialMatch(line, re);
        printf("search %zu\n", hits);
    }
}

// Submatches: the one-pass, bit-state and NFA engines.
static void capture(const Lines &lines) {
    for (const char *pattern : {R"((\w+)\s*=\s*("[^"]*"|\w+))", R"((\w+)\(([^()]*)\))",
                                R"(^\s*(\S+)\s+(.*?)\s*$)", R"(([a-z]+)_([a-z]+))"}) {
        RE2 re(pattern);
        std::string first, second;
        size_t total = 0;
        for (auto rest : lines)
            while (RE2::FindAndConsume(&rest, re, &first, &second))
                total += first.size() * 3 + second.size();
        printf("capture %zu\n", total);
    }
}

// Short-lived patterns made from the input: the parser and the compiler.
static void compile(const Lines &lines) {
    size_t total = 0;
    for (size_t i = 0; i + 1 < lines.size(); i += 12) {
        RE2 re("(?i)(" + RE2::QuoteMeta(lines[i].substr(0, 24)) + R"(|[a-f]{2,4}\d)+\s?)",
               RE2::Latin1);
        total += re.ProgramSize() + RE2::PartialMatch(lines[i + 1], re);
    }
    printf("compile %zu\n", total);
}

int main(int argc, char **argv) {
    require(argc == 2, "usage: FILE");
    size_t size;
    const char *next = read_file(argv[1], &size), *end = next + size;
    Lines lines;
    while (auto *stop = static_cast<const char *>(memchr(next, '\n', end - next))) {
        lines.emplace_back(next, stop - next);
        next = stop + 1;
    }
    search(lines);
    capture(lines);
    compile(lines);
}
