#include "llvm-pass/transforms/runs/Patterns.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/ir/Weights.h"
#include "llvm-pass/transforms/Remarks.h"
#include "llvm-pass/transforms/paths/Correlation.h"
#include "llvm-pass/transforms/runs/CountedRuns.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace cobra {

using Run = CountedRuns::Run;

constexpr size_t LongestPeriod = 16;

namespace {

struct Pattern {
    std::vector<Way> Steps;                       // of one round, from the header back to it
    std::vector<llvm::SmallVector<double>> Taken; // by step: how often its block goes each way
    size_t Period;
    double Rounds, Share; // in training; and their share of the loop's iterations
};

} // namespace

// Follows the likeliest next path from `Seen`, until that leads round in a circle.
static Run findCircle(const CountedRuns &Runs, Run Seen) {
    size_t Memory = Seen.size() - 1;
    std::map<Run, size_t> FirstSeenAt;
    while (FirstSeenAt.size() <= 2 * LongestPeriod) {
        Run Before(Seen.end() - ptrdiff_t(Memory), Seen.end());
        if (auto [Known, IsNew] = FirstSeenAt.emplace(Before, Seen.size()); !IsNew)
            return ArrayRef(Seen).drop_front(Known->second);
        auto Next = Runs.after(Before);
        if (Next.empty())
            break;
        Seen.push_back(max_element(Next, less_second())->first);
    }
    return {};
}

// A loop that is out of step tries again after each iteration that strays. Only from the least
// rotation is that sure never to skip the start of a round.
static Run leastRotation(Run Circle) {
    Run Least = Circle;
    for (size_t Turn = 1; Turn < Circle.size(); Turn++) {
        std::rotate(Circle.begin(), Circle.begin() + 1, Circle.end());
        Least = std::min(Least, Circle);
    }
    return Least;
}

// The `Memory` paths that come before `Place` when the circle goes round.
static Run before(const Run &Circle, size_t Place, size_t Memory) {
    Run Found;
    for (size_t Age = Memory; Age; Age--)
        Found.push_back(Circle[(Place + Memory * Circle.size() - Age) % Circle.size()]);
    return Found;
}

// Adds one iteration. Of the paths that may come there, each counts at a branch until it has
// strayed.
static void addTrip(Pattern &Found, const CountedRuns &Runs, uint32_t Id, const Run &Before) {
    ArrayRef<Way> Own = Runs.stepsOf(Id);
    size_t First = Found.Steps.size();
    append_range(Found.Steps, Own);
    for (Way Step : Own)
        Found.Taken.emplace_back(succ_size(Step.first));
    double All = 0, Kept = 0;
    for (auto [Other, Count] : Runs.after(Before)) {
        All += Count;
        Kept += Other == Id ? Count : 0;
        for (auto [Expected, Step, Taken] :
             zip(Own, Runs.stepsOf(Other), drop_begin(Found.Taken, First))) {
            if (Step.first == Expected.first)
                Taken[Step.second] += Count;
            if (Step != Expected)
                break;
        }
    }
    Found.Rounds = First ? Found.Rounds * Kept / std::max(All, 1.0) : Kept;
}

static bool isTripOf(const BasicBlock *Header, ArrayRef<Way> Steps) {
    return !Steps.empty() && Steps.front().first == Header && targetOf(Steps.back()) == Header;
}

// At most one for each loop.
static std::vector<Pattern> findPatterns(const CountedRuns &Runs, const CostModel &Model) {
    struct Trips {
        double Count = 0, HottestCount = 0;
        Run Hottest;
    };
    MapVector<BasicBlock *, Trips> ByHeader;
    for (const auto &[Ids, Count] : Runs.all()) {
        ArrayRef<Way> Last = Runs.stepsOf(Ids.back());
        if (Last.empty())
            continue;
        Trips &Loop = ByHeader[Last.front().first];
        Loop.Count += Ids.size() == 2 ? Count : 0;
        if (Ids.size() == Runs.longest() && Count > Loop.HottestCount)
            std::tie(Loop.Hottest, Loop.HottestCount) = std::tie(Ids, Count);
    }
    std::vector<Pattern> Patterns;
    for (auto &[Header, Loop] : ByHeader) {
        if (Loop.Hottest.empty() || Loop.Count == 0 ||
            !Model.pays(Loop.Count * COBRA_BRANCH_CYCLES, 1))
            continue;
        Run Circle = leastRotation(findCircle(Runs, Loop.Hottest));
        if (isForcing() && Circle.size() < 2)
            Circle.assign(2, Loop.Hottest.back());
        auto IsTrip = [&, Header = Header](uint32_t Id) {
            return isTripOf(Header, Runs.stepsOf(Id));
        };
        if (Circle.size() < 2 || Circle.size() > LongestPeriod || !all_of(Circle, IsTrip))
            continue;
        Pattern Found = {{}, {}, Circle.size(), 0, 0};
        for (auto [Place, Id] : enumerate(Circle))
            addTrip(Found, Runs, Id, before(Circle, Place, Runs.longest() - 1));
        Found.Share = std::min(1.0, Found.Rounds * double(Found.Period) / Loop.Count);
        if (Found.Share >= threshold(MinPattern))
            Patterns.push_back(std::move(Found));
    }
    return Patterns;
}

// Then its iterations cannot be counted in advance, which the vectoriser needs.
static bool endsOnData(const Loop &L) {
    SetVector<const Instruction *> Inputs;
    Inputs.insert(L.getExitingBlock()->getTerminator());
    for (size_t Next = 0; Next < Inputs.size(); Next++)
        for (const Value *Operand : Inputs[Next]->operands())
            if (!L.isLoopInvariant(Operand))
                Inputs.insert(cast<Instruction>(Operand));
    return any_of(Inputs, [&](const Instruction *I) {
        return isa<LoadInst>(I) && !L.hasLoopInvariantOperands(I);
    });
}

static const char *whyNotUnroll(const Pattern &Found, ArrayRef<Way> Steps, CostModel &Model) {
    BasicBlock *Header = Found.Steps.front().first;
    DominatorTree Dominators(*Header->getParent());
    LoopInfo Loops(Dominators);
    if (!Loops.isLoopHeader(Header) || !isTripOf(Header, Steps) ||
        !all_of(zip(Steps, Found.Taken), [&](const auto &Step) {
            BasicBlock *Block = std::get<0>(Step).first;
            return canClone(Block, Loops) && succ_size(Block) == std::get<1>(Step).size();
        }))
        return "it cannot be copied";
    const Loop &L = *Loops.getLoopFor(Header);
    if (!all_of(Steps, [&](Way Step) { return Loops.getLoopFor(Step.first) == &L; }))
        return "it goes through an inner loop";
    if (hasUnrollTransformation(&L) != TM_Unspecified)
        return "the source or a flag says how to unroll it";
    unsigned Size = Model.size(to_vector(make_first_range(Steps)));
    if (Size > threshold(MaxClone))
        return "one round of the pattern is too long";
    if (Model.fears(mayVectorise(L) && !endsOnData(L)))
        return "it might be vectorised";
    return Model.buy(Found.Rounds * double(Found.Period) * COBRA_BRANCH_CYCLES, Size);
}

// The header is split after its phis. The second way out of that head keeps all of the old body
// alive as a model. A clone of the head goes on by that way, since the first leads to the first
// clone.
static void copyRound(const Pattern &Found, ArrayRef<Way> Steps) {
    BasicBlock *Head = Steps.front().first;
    BasicBlock *Body = Head->splitBasicBlock(Head->getFirstNonPHI(), Head->getName() + ".trip");
    Head->getTerminator()->eraseFromParent();
    IRBuilder<> Builder(Head);
    Builder.CreateCondBr(Builder.getTrue(), Body, Body);
    SmallVector<BasicBlock *> Heads = {Head};
    Way Last(Head, 0);
    for (auto [Step, Taken] : zip(Steps, Found.Taken)) {
        if (targetOf(Last) == Head) {
            Last.first->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
            Last = {Heads.emplace_back(copyTarget(Last)), 1};
            cast<BranchInst>(Last.first->getTerminator())->setCondition(Builder.getFalse());
        }
        Last = {copyTarget(Last), Step.second};
        if (Taken.size() > 1 && !isa<InvokeInst>(Last.first->getTerminator()))
            setShares(*Last.first->getTerminator(), Taken);
    }
    for (BasicBlock *Block : Heads)
        ConstantFoldTerminator(Block);
}

void unrollAlongPatterns(const Evidence &Given, CostModel &Model) {
    if (!hasHotPaths(Given))
        return;
    std::vector<Pattern> Patterns = findPatterns(CountedRuns(Given), Model);
    for (const Pattern &Found : Patterns) {
        std::vector<Way> Steps = retrace(Found.Steps);
        Instruction &Place = *Found.Steps.front().first->getTerminator();
        std::string What = "a loop that repeats " + std::to_string(Found.Period) + " paths in " +
                           std::to_string(int(100 * Found.Share + 0.5)) + "% of its iterations";
        if (const char *Cause = whyNotUnroll(Found, Steps, Model)) {
            reportMissed(Transform::Runs, Place, "left " + What + ": " + Cause);
            continue;
        }
        reportDone(Transform::Runs, Place, "unrolled " + What);
        copyRound(Found, Steps);
    }
    if (!Patterns.empty())
        EliminateUnreachableBlocks(Given.Form.F);
}

} // namespace cobra
