#include "llvm-pass/transforms/selects/Dependence.h"

#include "llvm-pass/ir/Instructions.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace cobra {

static bool feeds(const Instruction &Result, const Value &User, bool OnlyViaLoad) {
    constexpr size_t MostVisited = 64;
    SetVector<PointerIntPair<const Value *, 1, bool>> Sources; // and if via a load
    Sources.insert({&User, !OnlyViaLoad});
    for (size_t Next = 0; Next < Sources.size() && Next < MostVisited; Next++) {
        const auto *Source = dyn_cast<Instruction>(Sources[Next].getPointer());
        bool IsLoaded = Sources[Next].getInt();
        if (Source == &Result && IsLoaded)
            return true;
        if (Source && !isa<CallBase>(Source))
            for (const Value *Operand : Source->operand_values())
                if (isa<Instruction>(Operand))
                    Sources.insert({Operand, IsLoaded || isa<LoadInst>(Source)});
    }
    return false;
}

bool steersLoadFor(const Instruction &Result, const Value &Condition) {
    return feeds(Result, Condition, /*OnlyViaLoad=*/true);
}

unsigned carriedCycles(const PHINode &Result, const BasicBlock &Arm) {
    DenseMap<const Value *, unsigned> ReadyAt;
    for (const Instruction &I : Arm) {
        for (const Value *Operand : I.operand_values()) {
            if (!feeds(Result, *Operand, /*OnlyViaLoad=*/false))
                continue;
            unsigned Ready = std::max(ReadyAt.lookup(&I), ReadyAt.lookup(Operand) + latencyOf(I));
            ReadyAt[&I] = Ready;
        }
    }
    return ReadyAt.lookup(Result.getIncomingValueForBlock(&Arm));
}

} // namespace cobra
