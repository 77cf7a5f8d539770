// Debian strips RE2's generated Unicode tables. The workload needs ASCII only.
#include "re2/unicode_casefold.h"
#include "re2/unicode_groups.h"

namespace re2 {

static const URange16 digit[] = {{'0', '9'}};
static const URange16 space[] = {{'\t', '\n'}, {'\f', '\r'}, {' ', ' '}};
static const URange16 word[] = {{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}};

const UGroup perl_groups[] = {
    {"\\d", +1, digit, 1, nullptr, 0}, {"\\D", -1, digit, 1, nullptr, 0},
    {"\\s", +1, space, 3, nullptr, 0}, {"\\S", -1, space, 3, nullptr, 0},
    {"\\w", +1, word, 4, nullptr, 0},  {"\\W", -1, word, 4, nullptr, 0},
};
const UGroup posix_groups[1] = {}, unicode_groups[1] = {};
const int num_perl_groups = 6, num_posix_groups = 0, num_unicode_groups = 0;

const CaseFold unicode_casefold[] = {{'A', 'Z', 32}, {'a', 'z', -32}};
const CaseFold unicode_tolower[] = {{'A', 'Z', 32}};
const int num_unicode_casefold = 2, num_unicode_tolower = 1;

} // namespace re2
