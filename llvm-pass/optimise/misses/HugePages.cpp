#include "llvm-pass/optimise/misses/HugePages.h"

#include "llvm-pass/optimise/Hotness.h"
#include "llvm-pass/optimise/Policy.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cobra {

constexpr StringLiteral NoteName = "cobra.waits.for.memory";

// Of the program's time. Below it, the memory that huge pages may waste buys too little.
constexpr double LeastWait = 0.03;
// A larger block may be a reservation that is touched here and there, and would then fill up.
constexpr uint64_t HugePage = 2 << 20, LargestBlock = 1 << 30;
constexpr uint64_t Page = 4096;
// glibc maps this much past a block's end. Leaving out that page would split the mapping, and
// realloc would have to copy what it can now move.
constexpr uint64_t Trailer = 8;
constexpr uint64_t MadviseCall = 28, AdviseHugePages = 14;

void noteWaitForMemory(Module &M, const Stalls &Stalled) {
    Triple Target(M.getTargetTriple());
    if (Target.isOSLinux() && Target.getArch() == Triple::x86_64 && !Target.isX32() &&
        (isEager() || Stalled.capacityShare() >= LeastWait))
        M.getOrInsertNamedMetadata(NoteName);
}

// The factors of the size; none if this is not one of the C or C++ library's allocations.
static SmallVector<Value *, 2> sizeOf(CallBase &Call, LibFunc Called) {
    switch (Called) {
    case LibFunc_malloc:
    case LibFunc_Znwm:
    case LibFunc_Znam:
    case LibFunc_ZnwmRKSt9nothrow_t:
    case LibFunc_ZnamRKSt9nothrow_t:
    case LibFunc_ZnwmSt11align_val_t:
    case LibFunc_ZnamSt11align_val_t:
        return {Call.getArgOperand(0)};
    case LibFunc_calloc:
        return {Call.getArgOperand(0), Call.getArgOperand(1)};
    case LibFunc_realloc:
    case LibFunc_aligned_alloc:
    case LibFunc_memalign:
        return {Call.getArgOperand(1)};
    case LibFunc_posix_memalign:
        return {Call.getArgOperand(2)};
    default:
        return {};
    }
}

static Value *product(IRBuilder<> &Builder, ArrayRef<Value *> Factors) {
    return Factors.size() == 1 ? Factors[0] : Builder.CreateMul(Factors[0], Factors[1]);
}

static Value *isLarge(IRBuilder<> &Builder, Value *Size) {
    return Builder.CreateICmpULE(Builder.CreateSub(Size, Builder.getInt64(HugePage)),
                                 Builder.getInt64(LargestBlock - HugePage));
}

// A raw system call keeps errno, and needs nothing from the link.
static void advise(IRBuilder<> &Builder, Value *Block, Value *Size) {
    Type *Word = Builder.getInt64Ty();
    Value *Address = Builder.CreatePtrToInt(Block, Word);
    Value *Start = Builder.CreateAnd(Address, -Page);
    Value *Length = Builder.CreateAdd(Builder.CreateAnd(Address, Page - 1),
                                      Builder.CreateAdd(Size, Builder.getInt64(Trailer)));
    auto *Syscall = InlineAsm::get(FunctionType::get(Word, {Word, Word, Word, Word}, false),
                                   "syscall", "={ax},0,{di},{si},{dx},~{rcx},~{r11},~{flags}",
                                   /*hasSideEffects=*/true);
    Builder
        .CreateCall(Syscall, {Builder.getInt64(MadviseCall), Start, Length,
                              Builder.getInt64(AdviseHugePages)})
        ->setDoesNotThrow();
}

static Instruction *placeAfter(CallBase &Call) {
    auto *Invoke = dyn_cast<InvokeInst>(&Call);
    if (!Invoke)
        return Call.getNextNode();
    BasicBlock *Next = Invoke->getNormalDest();
    if (!Next->getSinglePredecessor())
        Next = SplitEdge(Invoke->getParent(), Next);
    return &*Next->getFirstInsertionPt();
}

static void adviseAfter(CallBase &Call, ArrayRef<Value *> Factors) {
    IRBuilder<> Builder(placeAfter(Call));
    auto enter = [&](Value *Condition, MDNode *Weights) {
        Builder.SetInsertPoint(SplitBlockAndInsertIfThen(Condition, &*Builder.GetInsertPoint(),
                                                         /*Unreachable=*/false, Weights));
    };
    Value *Size = Builder.CreateFreeze(product(Builder, Factors));
    enter(isLarge(Builder, Size), MDBuilder(Call.getContext()).createBranchWeights(1, 1 << 20));
    bool ReturnsBlock = Call.getType()->isPointerTy();
    enter(ReturnsBlock ? Builder.CreateIsNotNull(&Call) : Builder.CreateIsNull(&Call), nullptr);
    Value *Block = &Call;
    if (!ReturnsBlock)
        Block = Builder.CreateLoad(Builder.getPtrTy(), Call.getArgOperand(0));
    advise(Builder, Block, Size);
}

static bool mayBeLarge(CallBase &Call, ArrayRef<Value *> Factors) {
    IRBuilder<> Folder(&Call);
    return !all_of(Factors, [](Value *Factor) { return isa<ConstantInt>(Factor); }) ||
           isLarge(Folder, product(Folder, Factors)) == Folder.getTrue();
}

static bool adviseAllocations(Function &F, FunctionAnalysisManager &Analyses) {
    const TargetLibraryInfo &Library = Analyses.getResult<TargetLibraryAnalysis>(F);
    SmallVector<std::pair<CallBase *, SmallVector<Value *, 2>>> Found;
    for (Instruction &I : instructions(F)) {
        auto *Call = dyn_cast<CallBase>(&I);
        LibFunc Called;
        if (!Call || Call->isMustTailCall() || !Library.getLibFunc(*Call, Called))
            continue;
        SmallVector<Value *, 2> Factors = sizeOf(*Call, Called);
        if (!Factors.empty() && mayBeLarge(*Call, Factors) &&
            (isEager() || runsOf(*I.getParent(), Analyses.getResult<BlockFrequencyAnalysis>(F))))
            Found.emplace_back(Call, Factors);
    }
    for (auto &[Call, Factors] : Found) {
        reportDone(Transform::Pages, *Call, "asks for huge pages if this block is 2 MB or more");
        adviseAfter(*Call, Factors);
    }
    return !Found.empty();
}

namespace {

struct HugePagesPass : PassInfoMixin<HugePagesPass> {
    static PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
        NamedMDNode *Note = M.getNamedMetadata(NoteName);
        if (!Note)
            return PreservedAnalyses::all();
        Note->eraseFromParent();
        auto &PerFunction = Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
        for (Function &F : M)
            if (isOn(Transform::Pages) && !F.isDeclaration() && F.hasProfileData() &&
                !F.hasOptSize() && !F.hasOptNone() && adviseAllocations(F, PerFunction))
                PerFunction.invalidate(F, PreservedAnalyses::none());
        return PreservedAnalyses::none();
    }
};

} // namespace

void registerHugePages(PassBuilder &Builder) {
    // Last, so that it changes no inlining, and keeps no allocation that LLVM can remove.
    Builder.registerOptimizerLastEPCallback(
        [](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
            if (Level != OptimizationLevel::O0)
                Passes.addPass(HugePagesPass());
        });
    // For tests, through opt.
    Builder.registerPipelineParsingCallback(
        [](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
            if (Name == "cobra-pages")
                Passes.addPass(HugePagesPass());
            return Name == "cobra-pages";
        });
}

} // namespace cobra
