#include "llvm-pass/feedback/Scramble.h"

#include "llvm-pass/ir/Names.h"

#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace cobra {

static cl::opt<unsigned> Seed("cobra-scramble", cl::desc("For tests: seeds random counts"));

std::optional<Scrambler> Scrambler::of(const Function &F) {
    if (!Seed.getNumOccurrences())
        return std::nullopt;
    return Scrambler(uint64_t{Seed} << 32 | nameHash(F));
}

uint64_t Scrambler::count() {
    constexpr unsigned MostBits = 36;
    unsigned Bits = Random() % MostBits;
    return Random() & maskTrailingOnes<uint64_t>(Bits);
}

void Scrambler::scramble(Counts &Known) {
    Known.Entries = count();
    for (uint64_t &Count : concat<uint64_t>(Known.Blocks, Known.Edges))
        Count = count();
    for (SiteCounts &Site : Known.Sites) {
        Site.Executions = count();
        // Values that were never seen, among them those on which a division traps.
        for (uint64_t Value : {uint64_t{0}, ~uint64_t{0}, count()})
            Site.Weights[Value];
        Site.Total = 0;
        for (uint64_t &Weight : make_second_range(Site.Weights))
            Site.Total += Weight = count();
    }
}

} // namespace cobra
