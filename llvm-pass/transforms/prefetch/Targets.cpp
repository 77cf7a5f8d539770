#include "llvm-pass/transforms/prefetch/Targets.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Instructions.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace cobra {

// The measured work includes the counting, and misses that the clock blamed on no load. A distance
// that is too long also costs far less than one that is too short.
constexpr double LastingPartOfWork = 1 / 3.0;

// With more, little is lost by stopping at the end of each row.
constexpr double MostTripsOfRow = 256;
// The look ahead may spend this part of a loop, or of a page, past its end.
constexpr double WastedPartOfLoop = 1 / 3.0, WastedBytesOfPage = 512;

namespace {

// Tells whether an inner loop's array goes on where its last run ended, as the rows of a sparse
// matrix do: its start rises with the outer counter, or is an index from an array that the counter
// walks.
class RowStart {
public:
    RowStart(const Loop &Row, ScalarEvolution &Evolution) : Row(Row), Evolution(Evolution) {}

    bool runsOn(Value *Address) { return rises(Address, true) && HasCounter; }

private:
    bool rises(Value *V, bool MayLoad) {
        const Loop &Outer = *Row.getParentLoop();
        auto *I = dyn_cast<Instruction>(V);
        if (!I || !Outer.contains(I) || !Seen.insert(I).second)
            return true;
        if (I->getParent() == Outer.getHeader() && isa<PHINode>(I)) {
            HasCounter = true;
            return I->getType()->isIntegerTy() ||
                   (I->getType()->isPointerTy() && isa<SCEVAddRecExpr>(Evolution.getSCEV(I)));
        }
        if (I->getParent() == Row.getHeader() && isa<PHINode>(I))
            return rises(cast<PHINode>(I)->getIncomingValueForBlock(Row.getLoopPreheader()),
                         MayLoad);
        if (auto *Load = dyn_cast<LoadInst>(I))
            return Outer.isLoopInvariant(Load->getPointerOperand()) ||
                   (MayLoad && Load->getType()->isIntegerTy() &&
                    rises(Load->getPointerOperand(), false));
        bool IsSum = is_contained<unsigned>({Instruction::Add, Instruction::Mul, Instruction::Shl},
                                            I->getOpcode());
        return (IsSum || isa<CastInst, GetElementPtrInst, PHINode>(I)) &&
               I->getType()->isIntOrPtrTy() &&
               all_of(I->operand_values(), [&](Value *Part) { return rises(Part, MayLoad); });
    }

    const Loop &Row;
    ScalarEvolution &Evolution;
    SmallPtrSet<Value *, 8> Seen;
    bool HasCounter = false;
};

} // namespace

// The value of the outer loop that is the end of this row; null if there is none.
static Value *rowEndOf(const Loop &Row, Value *Limit, const DominatorTree &Tree) {
    if (Row.isLoopInvariant(Limit))
        return Limit;
    // The row reads its end again after each store, and has read it once before it began.
    Value *Read = isa<ZExtInst, SExtInst>(Limit) ? cast<User>(Limit)->getOperand(0) : Limit;
    auto *Load = dyn_cast<LoadInst>(Read);
    if (auto *Merge = dyn_cast<PHINode>(Read))
        for (Value *Way : Merge->incoming_values())
            if (auto *Again = dyn_cast<LoadInst>(Way); Again && Row.contains(Again))
                Load = Again;
    if (!Load || !isa<Instruction>(Load->getPointerOperand()))
        return nullptr;
    for (User *Other : Load->getPointerOperand()->users())
        if (isa<LoadInst>(Other) && Other->getType() == Load->getType() &&
            Tree.dominates(cast<Instruction>(Other), Row.getLoopPreheader()->getTerminator()))
            return Other;
    return nullptr;
}

Horizon TargetFinder::horizonOf(const Loop &L, bool RunsOn) {
    Horizon End = {RunsOn ? nullptr : certainRepeats(L, Around), endTestOf(L, Around)};
    Instruction *BeforeLoop = L.getLoopPreheader()->getTerminator();
    if (End.Repeats &&
        !makeExpander(Around.Evolution, "").isSafeToExpandAt(End.Repeats, BeforeLoop))
        End.Repeats = nullptr;
    if (!RunsOn || !End.Test)
        return End;
    End.Outer = &sliceFor(*L.getParentLoop(), false);
    End.RowEnd = rowEndOf(L, End.Test->Limit, Around.Tree);
    bool IsKnown = End.RowEnd && !End.Outer->obstacleTo(End.RowEnd) &&
                   RowStart(L, Around.Evolution).runsOn(End.Test->Counter);
    return IsKnown ? End : Horizon();
}

LookAheadSlice &TargetFinder::sliceFor(const Loop &L, bool RunsOn) {
    if (auto Found = Slices.find({&L, RunsOn}); Found != Slices.end())
        return Found->second;
    return Slices.try_emplace({&L, RunsOn}, L, horizonOf(L, RunsOn), Around).first->second;
}

// The measured time leaves out whatever the access's function was inlined into.
double TargetFinder::iterationTime(const NotedStall &Stalled, const Loop &L) const {
    double Cycles = 0;
    for (const BasicBlock *Block : L.blocks())
        for (const Instruction &I : *Block)
            Cycles += Around.Model.runsPer(Block, L.getHeader()) * Around.Model.cycles(I);
    return std::max(Cycles / COBRA_GIGAHERTZ,
                    LastingPartOfWork * Stalled.Cost.Work *
                        Around.Model.runsPer(Stalled.At->getParent(), L.getHeader()));
}

// How often the foreseen execution of the access happens: that in the first iteration of inner
// loops.
static double firstRunsPer(const NotedStall &Stalled, const Loop &L, const BasicBlock *Unit,
                           const LoopAnalyses &Around) {
    const BasicBlock *Block = Stalled.At->getParent();
    double Runs = Around.Model.runsPer(Block, Unit);
    for (const Loop *Inner = Around.Loops.getLoopFor(Block); Inner != &L;
         Inner = Inner->getParentLoop())
        Runs /= std::max(1.0, Around.Model.tripCount(*Inner));
    return Runs;
}

static Target refuse(const char *WhyNot) {
    Target None;
    None.WhyNot = WhyNot;
    return None;
}

Target TargetFinder::inLoop(const NotedStall &Stalled, Loop &L, bool RunsOn) {
    LookAheadSlice &Seen = sliceFor(L, RunsOn);
    if (const char *Obstacle = Seen.obstacleTo(Stalled.Address))
        return refuse(Obstacle);
    const Forecast &Whole = Seen.of(Stalled.Address);
    if (Whole.Stride == 0)
        return refuse("its address does not follow a loop's counter");
    const BasicBlock *Place = Whole.After ? Whole.After->getParent() : L.getHeader();
    double Lost = Stalled.Cost.Lost * Around.Model.runsPer(Stalled.At->getParent(), L.getHeader());
    double Latency = std::max({COBRA_MEMORY_LATENCY_NS, Stalled.Cost.Latency, Stalled.Cost.Lost});
    Target Found = {&Stalled,
                    Stalled.Address,
                    &Seen,
                    nullptr,
                    RunsOn ? L.getParentLoop() : &L,
                    Lost,
                    Latency / iterationTime(Stalled, L)};
    Found.IsStrided = isa<SCEVAddRecExpr>(Around.Evolution.getSCEV(Stalled.Address)) &&
                      Around.Loops.getLoopFor(Stalled.At->getParent()) == &L;
    const CostModel &Model = Around.Model;
    if (Model.fears(Whole.Stride <= COBRA_STREAM_STRIDE_BYTES))
        return refuse("the hardware follows its stride");
    if (Whole.Depth > threshold(MaxLoadDepth))
        return refuse("too many loads lead to it");
    if (!RunsOn && Model.tripCount(L) < threshold(MinTripCount))
        return refuse("its loop is too short");
    if (firstRunsPer(Stalled, L, Place, Around) < threshold(MinPrefetchUse))
        return refuse("too few iterations reach it");
    if (Model.fears(!RunsOn))
        Found.Furthest = WastedPartOfLoop * Model.tripCount(L);
    double Cycles = 0;
    SmallVector<Value *> Slice = Seen.sliceOf(Stalled.Address);
    for (Value *Part : Slice) {
        const Forecast &Plan = Seen.of(Part);
        if (Plan.How != Forecast::Keep && Plan.How != Forecast::Follow)
            Cycles += 1 / COBRA_INSTRUCTIONS_PER_CYCLE;
        if (Model.fears(Plan.How == Forecast::LoadBounded))
            Found.Furthest = std::min(
                Found.Furthest, WastedBytesOfPage / std::max(1.0, Seen.of(Plan.Inputs[0]).Stride));
    }
    double Saved = Found.Gain * COBRA_GIGAHERTZ - Cycles * Model.runsPer(Place, L.getHeader());
    return Model.pays(Saved * std::max(1.0, Model.runs(*L.getHeader())), double(Slice.size()))
               ? Found
               : refuse("computing its address twice would cost more than the stall");
}

// Looks on past the end of a short loop, into the rows that the outer loop will come to.
Target TargetFinder::acrossRows(const NotedStall &Stalled, Loop &L) {
    if (!L.getParentLoop() || !L.getParentLoop()->isLoopSimplifyForm() ||
        Around.Model.tripCount(L) > MostTripsOfRow)
        return {};
    Target Found = inLoop(Stalled, L, true);
    if (!Found.Seen)
        return {};
    SmallVector<Value *> Loads = Found.Seen->sliceOf(Stalled.Address);
    erase_if(Loads, [&](Value *Part) { return Found.Seen->of(Part).How != Forecast::LoadBounded; });
    bool RunsOn = !Loads.empty() && all_of(Loads, [&](Value *Load) {
        return RowStart(L, Around.Evolution).runsOn(getLoadStorePointerOperand(Load));
    });
    return RunsOn ? Found : Target();
}

Target TargetFinder::find(const NotedStall &Stalled) {
    const char *WhyNot = nullptr;
    for (Loop *L = Around.Loops.getLoopFor(Stalled.At->getParent()); L && L->isLoopSimplifyForm();
         L = L->getParentLoop()) {
        Target Found = acrossRows(Stalled, *L);
        if (!Found.Seen)
            Found = inLoop(Stalled, *L, false);
        if (Found.Seen)
            return Found;
        bool IsShort = Around.Model.tripCount(*L) <= threshold(MaxInnerTripCount);
        if (!WhyNot || !IsShort)
            WhyNot = Found.WhyNot;
        if (!IsShort)
            break;
    }
    return refuse(WhyNot ? WhyNot : "it is in no loop of this function");
}

static bool staysInSmallTable(const Target &Aim, ScalarEvolution &Evolution) {
    Value *Address = Aim.Address;
    const auto *Table = dyn_cast<GlobalVariable>(getUnderlyingObject(Address));
    if (Table && !Table->isDeclaration())
        return Table->getParent()->getDataLayout().getTypeAllocSize(Table->getValueType()) <=
               2 * COBRA_L1_BYTES;
    const SCEV *Offset = Evolution.removePointerBase(Evolution.getSCEV(Address));
    return Aim.Seen->of(getUnderlyingObject(Address)).Stride == 0 &&
           Evolution.getUnsignedRangeMax(Offset).ule(2 * COBRA_L1_BYTES);
}

std::vector<Target> TargetFinder::stepsTo(const Target &Aim) const {
    std::vector<Target> Steps;
    for (Value *Part : Aim.Seen->sliceOf(Aim.Address)) {
        if (Aim.Seen->of(Part).How != Forecast::LoadCertain)
            continue;
        Target Step = Aim;
        Step.Address = getLoadStorePointerOperand(Part);
        Step.Gain = 0;
        if (Step.forecast().Stride > COBRA_STREAM_STRIDE_BYTES &&
            !staysInSmallTable(Step, Around.Evolution))
            Steps.push_back(Step);
    }
    return Steps;
}

} // namespace cobra
