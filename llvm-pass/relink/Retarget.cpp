#include "llvm-pass/relink/Retarget.h"

#include "llvm-pass/ir/Compat.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace cobra {

constexpr StringLiteral FeaturesAttribute = "target-features";

// Which registers carry a wider vector depends on the processor.
constexpr unsigned WidestFixedVector = 128;

static bool isWide(Type *Passed) {
    return Passed->isVectorTy() ? Passed->getPrimitiveSizeInBits() > WidestFixedVector ||
                                      Passed->getScalarSizeInBits() == 1
                                : any_of(Passed->subtypes(), isWide);
}

static bool dependsOnTarget(const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call && !isa<IntrinsicInst>(I) &&
           (isWide(Call->getType()) ||
            any_of(Call->args(), [](const Use &Argument) { return isWide(Argument->getType()); }));
}

// The program rounds the product, having no instruction that does not.
static void roundProducts(Function &F) {
    for (Instruction &I : make_early_inc_range(instructions(F))) {
        auto *Call = dyn_cast<IntrinsicInst>(&I);
        if (!Call || Call->getIntrinsicID() != Intrinsic::fmuladd)
            continue;
        IRBuilder<> Builder(&I);
        I.replaceAllUsesWith(Builder.CreateFAdd(
            Builder.CreateFMul(I.getOperand(0), I.getOperand(1)), I.getOperand(2)));
        I.eraseFromParent();
    }
}

static std::string hostFeatures() {
    SmallVector<std::string> Features;
    for (const auto &Feature : hostCpuFeatures())
        Features.push_back((Feature.getValue() ? "+" : "-") + Feature.getKey().str());
    sort(Features);
    return join(Features, ",");
}

void retarget(Function &F) {
    static const std::string Host = hostFeatures();
    StringRef Own = F.getFnAttribute(FeaturesAttribute).getValueAsString();
    if (!Own.contains("+fma"))
        roundProducts(F);
    if (F.hasFnAttribute(Attribute::StrictFP) || isWide(F.getFunctionType()) ||
        any_of(instructions(F), dependsOnTarget))
        return;
    // The later word counts, so what the build turned off stays off.
    F.addFnAttr(FeaturesAttribute, Own.empty() ? Host : Host + "," + Own.str());
    F.addFnAttr("target-cpu", sys::getHostCPUName());
    F.removeFnAttr("tune-cpu");
}

} // namespace cobra
