// The live state is a variable in a function's frame that carries its live values from one
// continuation to the next. A value has one field, whichever loop it is carried to.
#ifndef COBRA_LLVM_PASS_RELINK_LIVESTATE_H
#define COBRA_LLVM_PASS_RELINK_LIVESTATE_H

#include "llvm-pass/relink/Labels.h"
#include "llvm-pass/relink/LongLoops.h"

#include "llvm/IR/IRBuilder.h"

#include <deque>

namespace cobra {

// What it takes to go on from the header of one loop. That block holds only phis.
struct Handover {
    llvm::BasicBlock *Header;
    bool IsInnermost;
    unsigned Number; // from 1
    // All that can be reached before the header of an outer or a later long loop, and those.
    llvm::SetVector<llvm::BasicBlock *> Blocks;
    llvm::SetVector<const Handover *> Borders;
    llvm::SetVector<llvm::Value *> Carried;
    llvm::SetVector<llvm::Instruction *> Remade; // cheaper to work out again than to keep alive

    bool defines(llvm::Value *Item) const;
    bool isState(const llvm::Value *Item) const; // a phi of the header
};

// Whether a continuation does without the instruction.
bool isLeftBehind(const llvm::Instruction &I);

class LiveState {
public:
    // Splits the loops' headers. A loop is left out if a label would have to travel.
    LiveState(llvm::Function &F, llvm::ArrayRef<LongLoop> Loops);

    const std::deque<Handover> &handovers() const { return Handovers; }
    const Labels &labels() const { return Known; }

    llvm::Value *allocate(llvm::IRBuilder<> &Builder) const;
    llvm::Value *load(llvm::IRBuilder<> &Builder, llvm::Value *Start, llvm::Value *Carried) const;
    void store(llvm::IRBuilder<> &Builder, llvm::Value *Start, llvm::Value *Carried,
               llvm::Value *Now) const;

    // The first field holds the iterations not yet told, and in the end the function's result.
    static llvm::Value *loadResult(llvm::IRBuilder<> &Builder, llvm::Value *Start,
                                   llvm::Type *Result);
    static void storeResult(llvm::IRBuilder<> &Builder, llvm::Value *Start, llvm::Value *Result);
    static llvm::Value *loadIterations(llvm::IRBuilder<> &Builder, llvm::Value *Start) {
        return loadResult(Builder, Start, Builder.getInt64Ty());
    }
    static constexpr auto storeIterations = storeResult;

private:
    const Handover *find(const llvm::BasicBlock *Header) const;
    Handover plan(const LongLoop &Loop) const;

    Labels Known;
    std::deque<Handover> Handovers;
    llvm::DenseMap<const llvm::Value *, uint64_t> Offsets;
    uint64_t Size = 0;
};

} // namespace cobra

#endif
