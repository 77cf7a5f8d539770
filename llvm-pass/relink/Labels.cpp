#include "llvm-pass/relink/Labels.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace cobra {

static bool holdsOnlyLabels(const GlobalVariable &Table, const Function &F) {
    return Table.isConstant() && Table.hasLocalLinkage() &&
           all_of(Table.getInitializer()->operand_values(), [&](const Value *Item) {
               const auto *Label = dyn_cast<BlockAddress>(Item);
               return Label ? Label->getFunction() == &F : isa<ConstantPointerNull>(Item);
           });
}

static bool passesOn(const User &Next, const Function &F) {
    if (const auto *Table = dyn_cast<GlobalVariable>(&Next))
        return holdsOnlyLabels(*Table, F);
    if (const auto *I = dyn_cast<Instruction>(&Next); I && I->getFunction() != &F)
        return false;
    return isa<ConstantArray, GEPOperator, PHINode, SelectInst, FreezeInst, IndirectBrInst>(Next) ||
           (isa<LoadInst>(Next) && Next.getType()->isPointerTy());
}

std::optional<Labels> traceLabels(Function &F) {
    Labels Found;
    for (BasicBlock &Block : F)
        if (BlockAddress *Label = BlockAddress::lookup(&Block))
            Found.Holders.insert(Label);
    for (size_t Index = 0; Index < Found.Holders.size(); Index++) {
        Value *Holder = Found.Holders[Index];
        if (auto *Fixed = dyn_cast<Constant>(Holder))
            Fixed->removeDeadConstantUsers();
        if (auto *Table = dyn_cast<GlobalVariable>(Holder))
            Found.Tables.insert(Table);
        for (User *Next : Holder->users()) {
            if (!passesOn(*Next, F))
                return std::nullopt;
            Found.Holders.insert(Next);
        }
    }
    return Found;
}

} // namespace cobra
