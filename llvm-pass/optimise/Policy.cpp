#include "llvm-pass/optimise/Policy.h"

#include "llvm-pass/Names.h"
#include "profile/fired_transforms.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Support/CommandLine.h"

#include <fstream>

using namespace llvm;

namespace cobra {

constexpr const char *TransformNames[] = {"paths", "selects", "trips",    "dispatch",
                                          "runs",  "values",  "prefetch", "coherence",
                                          "pages", "layout",  "phases"};

static cl::list<std::string> Disabled("cobra-disable", cl::desc("A transform to leave out"));
static cl::opt<bool> Eager("cobra-eager", cl::desc("For tests: transform wherever it is legal"));

static const char *nameOf(Transform Kind) {
    return TransformNames[static_cast<int>(Kind)];
}

bool isOn(Transform Kind) {
    return !is_contained(Disabled, nameOf(Kind));
}

bool isEager() {
    return Eager;
}

template <typename Remark>
static void report(Transform Kind, const Instruction &Place, const Twine &Text) {
    const Function &F = *Place.getFunction();
    OptimizationRemarkEmitter(&F, nullptr).emit([&] {
        return Remark("cobra", nameOf(Kind), &Place)
               << (Twine(nameOf(Kind)) + ": " + shortName(F.getName()) + ": " + Text).str();
    });
}

void reportDone(Transform Kind, const Instruction &Place, const Twine &What) {
    if (const char *Stem = getenv(COBRA_FIRED_VARIABLE))
        std::ofstream(std::string(Stem) + nameOf(Kind)).close();
    report<OptimizationRemark>(Kind, Place, What);
}

void reportMissed(Transform Kind, const Instruction &Place, const Twine &WhyNot) {
    report<OptimizationRemarkMissed>(Kind, Place, WhyNot);
}

} // namespace cobra
