#include "llvm-pass/optimise/selects/Dependence.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace cobra {

bool steersLoadFor(const Instruction &Result, const Value &Condition) {
    constexpr size_t MostVisited = 64;
    SetVector<PointerIntPair<const Value *, 1, bool>> Sources; // and if via a load
    Sources.insert({&Condition, false});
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

} // namespace cobra
