#include "llvm-pass/transforms/Remarks.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Names.h"
#include "profile/format/fired_transforms.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"

#include <fstream>

using namespace llvm;

namespace cobra {

#define NAME(Identifier, Name, Bit) Name,
constexpr const char *TransformNames[] = {COBRA_TRANSFORMS(NAME) "phases"};

#define COUNTER(Identifier, Name, Bit) {"cobra", Name, "Times that " Name " was applied"},
static TrackingStatistic Applied[] = {COBRA_TRANSFORMS(COUNTER) COUNTER(Phases, "phases", 0)};

static cl::list<std::string> Disabled("cobra-disable", cl::desc("A transform to leave out"));

static const char *nameOf(Transform Kind) {
    return TransformNames[static_cast<int>(Kind)];
}

bool isOn(Transform Kind) {
    return !is_contained(Disabled, nameOf(Kind));
}

// One write a remark, since other compilers append to the same file.
static void logRemark(StringRef Path, const DiagnosticInfoIROptimization &Remark) {
    std::string Line;
    if (Remark.isLocationAvailable())
        Line = Remark.getAbsolutePath() + ":" + std::to_string(Remark.getLocation().getLine()) +
               ":" + std::to_string(Remark.getLocation().getColumn()) + ": ";
    Line += "remark: " + Remark.getMsg() + (Remark.isPassed() ? " [-Rpass" : " [-Rpass-missed") +
            "=cobra]\n";
    std::error_code Failure;
    raw_fd_ostream Log(Path, Failure, sys::fs::OF_Append);
    if (Failure)
        return;
    Log.SetUnbuffered();
    Log << Line;
    Log.clear_error();
}

template <typename Remark>
static void report(Transform Kind, const Instruction &Place, const Twine &Text) {
    const Function &F = *Place.getFunction();
    auto Make = [&] {
        return Remark("cobra", nameOf(Kind), &Place)
               << (Twine(nameOf(Kind)) + ": " + shortName(F.getName()) + ": " + Text).str();
    };
    OptimizationRemarkEmitter(&F, nullptr).emit(Make);
    if (const char *Path = getenv(COBRA_REMARKS_VARIABLE))
        logRemark(Path, Make());
}

void reportDone(Transform Kind, const Instruction &Place, const Twine &What) {
    ++Applied[static_cast<int>(Kind)];
    if (const char *Stem = getenv(COBRA_FIRED_VARIABLE))
        std::ofstream(std::string(Stem) + nameOf(Kind)).close();
    report<OptimizationRemark>(Kind, Place, What);
}

void reportMissed(Transform Kind, const Instruction &Place, const Twine &WhyNot) {
    report<OptimizationRemarkMissed>(Kind, Place, WhyNot);
}

} // namespace cobra
