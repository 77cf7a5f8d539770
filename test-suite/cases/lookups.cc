// Loops of many shapes whose loads miss. Usage: lookups SHAPE|all [SEED [LOG2_SIZE [ROUNDS]]]
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "common.h"

namespace {

enum { PICKS = 1 << 20, AHEAD = 24 };

uint64_t state, size, rounds;

template <typename T>
std::vector<T> randoms(size_t count, uint64_t range) {
    std::vector<T> values(count);
    for (T &value : values)
        value = next_random(&state) % range;
    return values;
}

[[maybe_unused]] size_t ahead(size_t i, size_t distance, size_t count) {
    return i + distance < count ? i + distance : i;
}

// A few cycles of dependent work, and a branch on what was loaded.
uint64_t digest(uint64_t sum, uint64_t value) {
    return value & 1 ? (sum ^ value) * 0x9e3779b97f4a7c15 % 1000003 : sum + value;
}

template <typename Round>
uint64_t repeat(Round round) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < rounds; i++)
        sum = round(sum);
    return sum;
}

NOINLINE uint64_t twoLevels(const uint32_t *picks, const uint32_t *ids, const uint64_t *rows,
                            size_t count, uint64_t sum) {
    for (size_t i = 0; i < count; i++) {
        HAND_PREFETCH(&ids[picks[ahead(i, 2 * AHEAD, count)]]);
        HAND_PREFETCH(&rows[ids[picks[ahead(i, AHEAD, count)]]]);
        sum = digest(sum, rows[ids[picks[i]]]);
    }
    return sum;
}

uint64_t runTwoLevels() {
    auto picks = randoms<uint32_t>(PICKS, 2 * size), ids = randoms<uint32_t>(2 * size, size);
    auto rows = randoms<uint64_t>(size, UINT64_MAX);
    return repeat([&](uint64_t sum) {
        return twoLevels(picks.data(), ids.data(), rows.data(), picks.size(), sum);
    });
}

struct Account {
    uint64_t balance, visits;
};

NOINLINE uint64_t pointers(const std::vector<Account *> &accounts, uint64_t sum) {
    for (Account *const &account : accounts) {
        HAND_PREFETCH(accounts[ahead(&account - accounts.data(), AHEAD, accounts.size())]);
        sum = digest(sum, account->balance);
        account->visits++;
    }
    return sum;
}

uint64_t runPointers() {
    std::vector<Account> all(size);
    for (Account &account : all)
        account.balance = next_random(&state);
    std::vector<Account *> chosen;
    for (uint32_t pick : randoms<uint32_t>(PICKS, size))
        chosen.push_back(&all[pick]);
    return repeat([&](uint64_t sum) { return pointers(chosen, sum); });
}

NOINLINE uint64_t untilZero(const uint32_t *pick, const uint64_t *rows, uint64_t sum) {
    for (; *pick; pick++) {
        HAND_PREFETCH(&rows[pick[AHEAD]]);
        sum = digest(sum, rows[*pick - 1]);
    }
    return sum;
}

uint64_t runUntilZero() {
    auto picks = randoms<uint32_t>(PICKS, size);
    for (uint32_t &pick : picks)
        pick++;
    picks.resize(PICKS + AHEAD + 1);
    auto rows = randoms<uint64_t>(size, UINT64_MAX);
    return repeat([&](uint64_t sum) { return untilZero(picks.data(), rows.data(), sum); });
}

struct Link {
    Link *next;
    uint64_t key;
};

struct Chains {
    std::vector<Link *> buckets;

    Link *&bucket(uint64_t key) { return buckets[key * 0x9e3779b1 % buckets.size()]; }

    bool contains(uint64_t key) {
        for (const Link *link = bucket(key); link; link = link->next)
            if (link->key == key)
                return true;
        return false;
    }
};

NOINLINE uint64_t chains(Chains &set, const std::vector<uint64_t> &keys, uint64_t sum) {
    for (size_t i = 0; i < keys.size(); i++) {
        HAND_PREFETCH(&set.bucket(keys[ahead(i, AHEAD, keys.size())]));
        HAND_PREFETCH(set.bucket(keys[ahead(i, AHEAD / 2, keys.size())]));
        sum += set.contains(keys[i]);
    }
    return sum;
}

uint64_t runChains() {
    Chains set = {std::vector<Link *>(size / 2 - 1)};
    std::vector<Link> links(size / 2);
    for (Link &link : links) {
        link.key = next_random(&state) % size;
        link.next = std::exchange(set.bucket(link.key), &link);
    }
    auto keys = randoms<uint64_t>(PICKS, size);
    return repeat([&](uint64_t sum) { return chains(set, keys, sum); });
}

// The library hides its buckets, so nothing can be done by hand.
NOINLINE uint64_t library(const std::unordered_map<uint64_t, uint64_t> &map,
                          const std::vector<uint64_t> &keys, uint64_t sum) {
    for (uint64_t key : keys)
        if (auto found = map.find(key); found != map.end())
            sum += found->second;
    return sum;
}

uint64_t runLibrary() {
    std::unordered_map<uint64_t, uint64_t> map(size / 4);
    for (uint64_t key : randoms<uint64_t>(size / 4, size / 2))
        map[key] = key;
    auto keys = randoms<uint64_t>(PICKS, size / 2);
    return repeat([&](uint64_t sum) { return library(map, keys, sum); });
}

// Its stores may change the vectors' own pointers, for all that the compiler knows.
struct Filter {
    std::vector<uint8_t> counts;
    std::vector<uint32_t> picks;

    NOINLINE uint64_t add(uint64_t sum) {
        for (size_t i = 0; i < picks.size(); i++) {
            HAND_PREFETCH(&counts[picks[ahead(i, AHEAD, picks.size())]]);
            sum = digest(sum, counts[picks[i]] += i);
        }
        return sum;
    }
};

uint64_t runMembers() {
    Filter filter = {randoms<uint8_t>(8 * size, 256), randoms<uint32_t>(PICKS, 8 * size)};
    return repeat([&](uint64_t sum) { return filter.add(sum); });
}

enum { WIDTH = 6 };

NOINLINE uint64_t shortRows(const uint32_t *picks, size_t count, const uint64_t *cells,
                            const uint8_t *widths, uint64_t sum) {
    for (size_t i = 0; i < count; i++) {
        HAND_PREFETCH(&cells[picks[ahead(i, AHEAD, count)]]);
        for (size_t cell = 0; cell < widths[i]; cell++)
            sum = sum * 31 % 1000003 + cells[picks[i] + cell];
    }
    return sum;
}

uint64_t runShortRows() {
    auto picks = randoms<uint32_t>(PICKS, size);
    auto cells = randoms<uint64_t>(size + WIDTH, UINT32_MAX);
    auto widths = randoms<uint8_t>(PICKS, WIDTH);
    return repeat([&](uint64_t sum) {
        return shortRows(picks.data(), picks.size(), cells.data(), widths.data(), sum);
    });
}

} // namespace

int main(int argc, char **argv) {
    const std::map<std::string, uint64_t (*)()> shapes = {
        {"two-levels", runTwoLevels}, {"pointers", runPointers}, {"until-zero", runUntilZero},
        {"chains", runChains},        {"library", runLibrary},   {"members", runMembers},
        {"short-rows", runShortRows}};
    state = argument(argc, argv, 2, 1) * 2654435761u + 1;
    size = uint64_t{1} << argument(argc, argv, 3, 23);
    rounds = argument(argc, argv, 4, 12);
    std::string chosen = argc > 1 ? argv[1] : "all";
    for (const auto &[name, run] : shapes)
        if (chosen == name || chosen == "all")
            printf("%s %llu\n", name.c_str(), static_cast<unsigned long long>(run()));
}
