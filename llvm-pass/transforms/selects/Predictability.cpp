#include "llvm-pass/transforms/selects/Predictability.h"

#include "llvm-pass/feedback/Stalls.h"
#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/shape/Points.h"
#include "llvm-pass/transforms/selects/Hammock.h"

#include "llvm/IR/Constants.h"

extern "C" {
#include "analysis/predictability.h"
}

using namespace llvm;

namespace cobra {

// Fewer outcomes than this cannot tell a pattern from luck.
constexpr uint64_t LeastWatched = 32;
constexpr double LeastUnpredictable = 0.08, MostRegular = 0.02;

// A load that loses this long has gone to memory, where running ahead on a guess pays.
constexpr double MemoryStallNs = 10;

constexpr StringLiteral RegularKind = "cobra.regular";

template <typename Reader>
static cobra_outcomes sumOutcomes(const Evidence &Given, Reader Read, uint32_t Index) {
    cobra_outcomes Sum = {};
    for (const cobra_record *Record : Given.Exact) {
        cobra_outcomes More = Read(Record, &Given.Trained.facts(), Index);
        Sum.watched = SaturatingAdd(Sum.watched, More.watched);
        Sum.mispredicted = SaturatingAdd(Sum.mispredicted, More.mispredicted);
    }
    return Sum;
}

static void note(Instruction &Fork, cobra_outcomes Seen, double OneWay, double Runs, bool Waits) {
    if (Seen.watched < LeastWatched || Runs == 0)
        return;
    double Share = std::min(OneWay / Runs, 1.0);
    double Rate = cobra_misprediction_rate(Seen, std::min(Share, 1 - Share));
    LLVMContext &Context = Fork.getContext();
    auto *Percent = ConstantInt::get(Type::getInt32Ty(Context), uint64_t(100 * Rate));
    // LLVM's own passes would make selects of a marked branch, however slow, and whatever
    // floating-point exceptions its arms raise.
    auto *Branch = dyn_cast<BranchInst>(&Fork);
    std::optional<Hammock> Arms = Branch ? hammockAt(*Branch) : std::nullopt;
    if (Rate >= LeastUnpredictable &&
        !(Arms && (Arms->mayRaiseFpException() || selectsWouldSlowLoop(*Arms, Rate))))
        Fork.setMetadata(
            LLVMContext::MD_unpredictable,
            MDNode::get(Context, {ConstantAsMetadata::get(Percent),
                                  ConstantAsMetadata::get(ConstantInt::getBool(Context, Waits))}));
    else if (Rate <= MostRegular && isa<SelectInst>(Fork))
        Fork.setMetadata(RegularKind, MDNode::get(Context, {}));
}

void notePredictability(const Evidence &Given) {
    const Shape &Form = Given.Form;
    DenseSet<const BasicBlock *> Waiting;
    for (const StalledAccess &Next : Given.Stalled.of(Given))
        if (Next.Cost.Lost > MemoryStallNs)
            Waiting.insert(Next.Access->getParent());
    for (uint32_t Node : Form.nodes()) {
        auto *Branch = dyn_cast<BranchInst>(Form.Blocks[Node]->getTerminator());
        if (Branch && Form.edgesOf(Node).size() == 2)
            note(*Branch, sumOutcomes(Given, cobra_branch_outcomes, Node),
                 Given.Known.Edges[*Form.edgesOf(Node).begin()], Given.Known.Blocks[Node],
                 Waiting.contains(Form.Blocks[Node]));
    }
    for (auto [Index, Info, Place, Site] :
         zip(seq(Form.SiteInfo.size()), Form.SiteInfo, Form.Sites, Given.Known.Sites))
        if (Info.kind == COBRA_SITE_SELECT)
            note(*Place.At, sumOutcomes(Given, cobra_select_outcomes, Index), Site.Total,
                 Site.Executions, /*Waits=*/false);
    for (auto [Select, Leader] : Form.FollowingSelects)
        Select->copyMetadata(
            *Leader, {LLVMContext::MD_unpredictable, Form.F.getContext().getMDKindID(RegularKind)});
}

// The programmer's own mark has no operands.
static uint64_t noted(const Instruction &Fork, unsigned Index) {
    const MDNode *Note = Fork.getMetadata(LLVMContext::MD_unpredictable);
    return Note && Note->getNumOperands() == 2
               ? mdconst::extract<ConstantInt>(Note->getOperand(Index))->getZExtValue()
               : 0;
}

double mispredictionRate(const Instruction &Fork) {
    return double(noted(Fork, 0)) / 100;
}

bool waitsForMemory(const Instruction &Fork) {
    return noted(Fork, 1);
}

bool isRegular(const Instruction &Select) {
    return Select.hasMetadata(RegularKind);
}

} // namespace cobra
