#include "llvm-pass/optimise/runs/Pairs.h"

#include "llvm-pass/optimise/Hotness.h"
#include "llvm-pass/optimise/Policy.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/ProfDataUtils.h"

using namespace llvm;

namespace cobra {

constexpr unsigned LeastHandlers = 8;    // fewer may not get a table
constexpr unsigned LongestApproach = 24; // between a handler and the jump
constexpr unsigned MostPairs = 32;       // in one function
// Below this, the test that fails costs more than the one that holds saves.
constexpr double LeastPairShare = 0.75;
constexpr double LeastShareOfProgram = 0.001;

static bool isJump(const Instruction *Terminator) {
    return isa<SwitchInst, IndirectBrInst>(Terminator) &&
           Terminator->getNumSuccessors() > (isEager() ? 1 : LeastHandlers);
}

// Visits each short ending of `Steps`, which end with a jump, that starts with a way into a merge.
static void forEachApproach(ArrayRef<Way> Steps, function_ref<void(ArrayRef<Way>)> Visit) {
    unsigned Size = 0;
    for (size_t First = Steps.size() - 1; First--;) {
        BasicBlock *Merge = Steps[First + 1].first;
        Instruction *Leaving = Steps[First].first->getTerminator();
        if (isJump(Leaving) || (Size += sizeOf(*Merge)) > LongestApproach)
            return;
        if (isa<BranchInst>(Leaving) && !Merge->getUniquePredecessor())
            Visit(Steps.drop_front(First));
    }
}

// Only jumps in a run's second path count, so that each is counted once.
std::vector<HandlerPair> findPairs(const Function &F, const CountedRuns &Runs) {
    using Steps = std::vector<Way>;
    MapVector<Steps, double, std::map<Steps, unsigned>> ByRoute;
    std::map<std::pair<Way, BasicBlock *>, double> ByStart; // and by the jump's block
    DenseMap<Way, double> BySecond;
    for (const auto &[Ids, Count] : Runs.all()) {
        if (Ids.size() != 2)
            continue;
        Steps Both = Runs.stepsOf(Ids[0]);
        for (Way Step : Runs.stepsOf(Ids[1])) {
            if (!Both.empty() && targetOf(Both.back()) != Step.first)
                break; // no true profile has such a run
            Both.push_back(Step);
            if (!isJump(Step.first->getTerminator()))
                continue;
            BySecond[Step] += Count;
            forEachApproach(Both, [&, Count = Count](ArrayRef<Way> Route) {
                ByRoute[Route] += Count;
                ByStart[{Route.front(), Step.first}] += Count;
            });
        }
    }
    double LeastRuns = LeastShareOfProgram * allBranchRuns(*F.getParent());
    std::multimap<std::pair<double, size_t>, HandlerPair> Sorted;
    for (const auto &[Route, Count] : ByRoute) {
        double Share = Count / ByStart[{Route.front(), Route.back().first}];
        if (isEager() || (Share >= LeastPairShare && Count >= LeastRuns))
            Sorted.insert(
                {{-Count, Route.size()}, {Route, Count, Share, Count / BySecond[Route.back()]}});
    }
    auto InOrder = make_second_range(Sorted);
    return {InOrder.begin(), InOrder.end()};
}

namespace {
// The jump goes to a given handler if these are equal.
struct OpcodeTest {
    Value *Opcode;
    ConstantInt *Wanted;
};
} // namespace

// What `V` is when control has come through `Blocks`. Drops those that come after its definition.
static Value *valueAlong(Value *V, ArrayRef<BasicBlock *> &Blocks) {
    while (auto *Defined = dyn_cast<Instruction>(V)) {
        const auto *Place = find(Blocks, Defined->getParent());
        Blocks = Blocks.take_front(Place == Blocks.end() ? 0 : Place - Blocks.begin() + 1);
        if (Blocks.size() < 2 || !isa<PHINode>(Defined))
            break;
        Blocks = Blocks.drop_back();
        V = cast<PHINode>(Defined)->getIncomingValueForBlock(Blocks.back());
    }
    return V;
}

// Labels cannot be compared, since two may share an address. Their places in a table can.
static std::optional<OpcodeTest> testOfLabel(Value *Address, const BasicBlock *Handler,
                                             ArrayRef<BasicBlock *> Blocks) {
    auto *Load = dyn_cast<LoadInst>(valueAlong(Address, Blocks));
    auto *Slot = Load && Load->isSimple()
                     ? dyn_cast<GetElementPtrInst>(valueAlong(Load->getPointerOperand(), Blocks))
                     : nullptr;
    auto *Table = Slot ? dyn_cast<GlobalVariable>(Slot->getPointerOperand()) : nullptr;
    if (!Table || !Table->isConstant() || !Table->hasDefinitiveInitializer() ||
        !isa<ConstantArray>(Table->getInitializer()) ||
        !Slot->getResultElementType()->isPointerTy() || !Slot->hasIndices() ||
        (Slot->getNumIndices() > 1 && Slot->getSourceElementType() != Table->getValueType()) ||
        !all_of(drop_end(Slot->indices()), [](Value *Index) {
            return isa<ConstantInt>(Index) && cast<ConstantInt>(Index)->isZero();
        }))
        return std::nullopt;
    Value *Index = std::prev(Slot->idx_end())->get();
    auto *IndexType = cast<IntegerType>(Index->getType());
    for (const Use &Item : Table->getInitializer()->operands())
        if (auto *Label = dyn_cast<BlockAddress>(Item);
            Label && Label->getBasicBlock() == Handler &&
            isIntN(IndexType->getBitWidth(), Item.getOperandNo()))
            return OpcodeTest{Index, ConstantInt::get(IndexType, Item.getOperandNo())};
    return std::nullopt;
}

// `Operand` is the jump's, as the last of `Blocks` has it.
static std::optional<OpcodeTest> testOf(Instruction &Jump, unsigned Successor, Value *Operand,
                                        ArrayRef<BasicBlock *> Blocks) {
    auto *Switch = dyn_cast<SwitchInst>(&Jump);
    if (!Switch)
        return testOfLabel(Operand, Jump.getSuccessor(Successor), Blocks);
    auto Case = SwitchInst::CaseIt::fromSuccessorIndex(Switch, Successor);
    if (Case == Switch->case_default())
        return std::nullopt;
    return OpcodeTest{Operand, Case->getCaseValue()};
}

// The blocks from the first handler's last up to the jump's, which earlier pairs have split. There
// are none if the way has become that of an earlier pair.
static SmallVector<BasicBlock *> blocksOf(const HandlerPair &Pair,
                                          const SmallPtrSetImpl<BasicBlock *> &Joined) {
    SmallVector<BasicBlock *> Blocks(make_first_range(retrace(ArrayRef(Pair.Steps).drop_back())));
    if (Blocks.empty())
        return {};
    Blocks.push_back(targetOf({Blocks.back(), Pair.Steps[Blocks.size() - 1].second}));
    while (!Joined.contains(Blocks.back()) && !isJump(Blocks.back()->getTerminator()) &&
           Blocks.back()->getSingleSuccessor() && Blocks.size() < Pair.Steps.size() + MostPairs)
        Blocks.push_back(Blocks.back()->getSingleSuccessor());
    Instruction *Jump = Blocks.back()->getTerminator();
    bool IsIntact = isJump(Jump) && Pair.Steps.back().second < Jump->getNumSuccessors() &&
                    none_of(drop_begin(Blocks), [&](auto *Next) { return Joined.contains(Next); });
    return IsIntact ? Blocks : SmallVector<BasicBlock *>();
}

static const char *whyNotJoin(ArrayRef<BasicBlock *> Blocks, unsigned Successor) {
    Instruction &Jump = *Blocks.back()->getTerminator();
    if (!canCopyContents(*Blocks.back()) ||
        SmallPtrSet<BasicBlock *, 8>(Blocks.begin(), Blocks.end()).size() < Blocks.size() ||
        is_contained(drop_begin(Blocks), Jump.getSuccessor(Successor)) ||
        !all_of(Blocks.drop_front().drop_back(), [](auto *Block) { return canCopy(*Block); }))
        return "the way to the jump cannot be copied";
    if (!testOf(Jump, Successor, Jump.getOperand(0), Blocks))
        return "no one opcode selects the second";
    return nullptr;
}

static void takeFromJump(Instruction &Jump, unsigned Successor, double Share) {
    SmallVector<uint32_t> Old;
    if (!extractBranchWeights(Jump, Old) || Old.size() != Jump.getNumSuccessors())
        return;
    Old[Successor] = std::max(1.0, Old[Successor] * (1 - Share));
    Jump.setMetadata(LLVMContext::MD_prof, MDBuilder(Jump.getContext()).createBranchWeights(Old));
}

// The shortcut is first made in the shared block, so that copying it repairs all that it bypasses.
// Returns the copy, which has the test.
static BasicBlock *join(const HandlerPair &Pair, ArrayRef<BasicBlock *> Blocks) {
    unsigned Successor = Pair.Steps.back().second;
    BasicBlock *Fetch = Blocks.back();
    Instruction &Jump = *Fetch->getTerminator();
    BasicBlock *Shared = Fetch->splitBasicBlock(&Jump, "cobra.jump");
    BasicBlock *Second = Jump.getSuccessor(Successor);
    for (PHINode &Phi : Second->phis())
        Phi.addIncoming(Phi.getIncomingValueForBlock(Shared), Fetch);
    Fetch->getTerminator()->eraseFromParent();
    IRBuilder<> Builder(Fetch);
    Builder.SetCurrentDebugLocation(Jump.getDebugLoc());
    auto *Never =
        Builder.Insert(new ICmpInst(ICmpInst::ICMP_NE, Jump.getOperand(0), Jump.getOperand(0)));
    BranchInst *Model = Builder.CreateCondBr(Never, Second, Shared);

    SmallVector<BasicBlock *> Copies = {Blocks.front()};
    for (size_t Step = 0; Step + 1 < Blocks.size(); Step++)
        Copies.push_back(copyTarget(
            {Copies.back(), Step + 1 < Pair.Steps.size() ? Pair.Steps[Step].second : 0}));
    auto *Branch = cast<BranchInst>(Copies.back()->getTerminator());
    auto *Unset = cast<Instruction>(Branch->getCondition());
    std::optional<OpcodeTest> Test = testOf(Jump, Successor, Unset->getOperand(0), Copies);
    Builder.SetInsertPoint(Branch);
    Branch->setCondition(Test ? Builder.CreateICmpEQ(Test->Opcode, Test->Wanted)
                              : Builder.getFalse());
    setWeights(*Branch, {Pair.Share * Pair.Runs, (1 - Pair.Share) * Pair.Runs});
    Unset->eraseFromParent();
    Second->removePredecessor(Fetch, /*KeepOneInputPHIs=*/true);
    Builder.SetInsertPoint(Model);
    Builder.CreateBr(Shared);
    Model->eraseFromParent();
    Never->eraseFromParent();
    return Copies.back();
}

void joinPairs(ArrayRef<HandlerPair> Pairs) {
    SmallPtrSet<BasicBlock *, MostPairs> Joined;
    DenseMap<Way, double> Left; // of the jumps to a handler
    for (const HandlerPair &Pair : Pairs) {
        SmallVector<BasicBlock *> Blocks = blocksOf(Pair, Joined);
        if (Blocks.empty() || Joined.size() == MostPairs)
            continue;
        Instruction &Jump = *Blocks.back()->getTerminator(), &Place = Blocks.front()->back();
        unsigned Successor = Pair.Steps.back().second;
        std::string What = "a handler and the one that follows it in " +
                           std::to_string(int(100 * Pair.Share + 0.5)) + "% of its runs";
        if (const char *Cause = whyNotJoin(Blocks, Successor)) {
            reportMissed(Transform::Runs, Place, "did not join " + What + ": " + Cause);
            continue;
        }
        reportDone(Transform::Runs, Place, "joined " + What);
        Joined.insert(join(Pair, Blocks));
        double &Share = Left.try_emplace(Pair.Steps.back(), 1).first->second;
        takeFromJump(Jump, Successor, Share > 0 ? Pair.ShareOfSecond / Share : 1);
        Share -= Pair.ShareOfSecond;
    }
}

} // namespace cobra
