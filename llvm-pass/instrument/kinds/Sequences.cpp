// k:N and cyclic. Each keeps the ids of a call's paths in registers, as path-numbering/forest.h and
// cyclic.h say, and counts those registers in cells.
#include "llvm-pass/instrument/kinds/KindProbes.h"
#include "llvm-pass/instrument/kinds/PathKind.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

extern "C" {
#include "path-numbering/cyclic.h"
#include "path-numbering/forest.h"
}

using namespace llvm;

namespace cobra {
namespace {

// Holds the runs of four of an interpreter several times over, and stays near the second cache.
constexpr uint32_t DefaultMemory = 2 << 20;

class Sequences : public PathKind {
    uint32_t cellsWanted() const override {
        return (Memory ? Memory : DefaultMemory) / sizeof(cobra_cell);
    }
};

class Runs : public Sequences {
    void probePaths(const Subject &Given, const PathCounts &Counts) override;
};

class Cyclic : public Sequences {
    void probePaths(const Subject &Given, const PathCounts &Counts) override;
};

} // namespace

static Value *load(IRBuilder<> &Builder, AllocaInst *Variable) {
    return Builder.CreateLoad(Variable->getAllocatedType(), Variable);
}

// Each word takes the digit that falls off the one before.
static SmallVector<Value *> slide(IRBuilder<> &Builder, const cobra_window &Window,
                                  ArrayRef<AllocaInst *> Words, Value *Id) {
    SmallVector<Value *> Slid;
    Value *Digit = Builder.CreateAdd(Id, Builder.getInt64(1));
    for (auto [Index, Word] : enumerate(Words)) {
        Value *Old = load(Builder, Word);
        Slid.push_back(
            Builder.CreateAdd(Builder.CreateShl(Old, Window.digit_bits),
                              Builder.CreateShl(Digit, cobra_window_low_bit(&Window, Index))));
        if (Index + 1 < Words.size())
            Digit = Builder.CreateLShr(Old, 64 - Window.digit_bits);
    }
    return Slid;
}

void Runs::probePaths(const Subject &Given, const PathCounts &Counts) {
    if (!cobra_function_counts_sequences(&Given.Description))
        return;
    Function &F = Given.Plan.Form.F;
    IRBuilder<> Builder(F.getContext());
    cobra_window Window = cobra_window_for(Given.Description.path_count, Choice.run_length);
    Value *Root = root(F), *Empty = Builder.getInt64(0);
    CallVariables Variables(F);
    SmallVector<AllocaInst *> Words;
    while (Words.size() < Window.word_count)
        Words.push_back(Variables.add(Empty));
    for (const PathEnd &End : Counts.Ends) {
        SmallVector<Value *> Slid =
            slide(Builder, Window, Words, enterPathEnd(Builder, Given, End));
        Value *Prefix = Root;
        for (Value *Older : reverse(drop_begin(Slid)))
            Prefix = emitKindProbe(Builder, KindProbe::Link, {Root, Prefix, Older});
        emitKindProbe(Builder, KindProbe::Tally, {Root, Prefix, Slid.front()});
        for (auto [Word, New] : zip(Words, Slid))
            Builder.CreateStore(End.IsLast ? Empty : New, Word);
    }
}

// Once a breakpoint has been dropped the prefix is zero, and the call makes no more.
static void breakIfFull(IRBuilder<> &Builder, const cobra_cyclic_code &Code, Value *Root,
                        AllocaInst *Prefix, AllocaInst *Register) {
    Instruction *Next = &*Builder.GetInsertPoint();
    Value *Old = load(Builder, Register);
    Value *IsFull = Builder.CreateICmpUGT(Old, Builder.getInt64(Code.most_open));
    MDNode *Seldom = MDBuilder(Builder.getContext()).createBranchWeights(1, 8);
    IRBuilder<> Full(SplitBlockAndInsertIfThen(IsFull, Next, false, Seldom));
    Full.CreateStore(Full.getInt64(1), Register);
    Value *Before = load(Full, Prefix);
    Full.SetInsertPoint(
        SplitBlockAndInsertIfThen(Full.CreateIsNotNull(Before), &*Full.GetInsertPoint(), false));
    Full.CreateStore(emitKindProbe(Full, KindProbe::Link, {Root, Before, Old}), Prefix);
    Builder.SetInsertPoint(Next);
}

void Cyclic::probePaths(const Subject &Given, const PathCounts &Counts) {
    if (!cobra_function_counts_sequences(&Given.Description))
        return;
    Function &F = Given.Plan.Form.F;
    IRBuilder<> Builder(F.getContext());
    cobra_cyclic_code Code = cobra_cyclic_code_for(Given.Description.path_count);
    Value *Root = root(F), *Empty = Builder.getInt64(1);
    CallVariables Variables(F);
    AllocaInst *Prefix = Variables.add(Root), *Register = Variables.add(Empty);
    for (const PathEnd &End : Counts.Ends) {
        Value *Id = enterPathEnd(Builder, Given, End);
        breakIfFull(Builder, Code, Root, Prefix, Register);
        Value *New = Builder.CreateAdd(
            Builder.CreateMul(load(Builder, Register), Builder.getInt64(Code.radix)), Id);
        if (End.IsLast) {
            emitKindProbe(Builder, KindProbe::Tally,
                          {Root, load(Builder, Prefix), Builder.CreateOr(New, COBRA_CYCLIC_LAST)});
            Builder.CreateStore(Root, Prefix);
        }
        Builder.CreateStore(End.IsLast ? Empty : New, Register);
    }
}

std::unique_ptr<PathKind> makeRuns() {
    return std::make_unique<Runs>();
}

std::unique_ptr<PathKind> makeCyclic() {
    return std::make_unique<Cyclic>();
}

} // namespace cobra
