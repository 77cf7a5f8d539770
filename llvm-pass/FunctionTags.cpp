#include "llvm-pass/FunctionTags.h"

#include "llvm-pass/CApi.h"

#include "llvm/IR/Constants.h"

using namespace llvm;

namespace cobra {

constexpr StringLiteral IdAttribute = "cobra-id";

void noteFunctionId(Function &F, uint64_t Id) {
    F.addFnAttr(IdAttribute, std::to_string(Id));
}

// Others who keep data before a function expect it at a fixed distance.
static bool hasRoomForTag(const Function &F) {
    return !F.hasPrefixData() && !F.hasMetadata(LLVMContext::MD_func_sanitize) &&
           !F.hasMetadata(LLVMContext::MD_kcfi_type) &&
           !F.hasFnAttribute("patchable-function-prefix");
}

void tagFunction(Function &F) {
    if (!F.hasFnAttribute(IdAttribute))
        return;
    uint64_t Id = F.getFnAttributeAsParsedInteger(IdAttribute);
    F.removeFnAttr(IdAttribute);
    if ((F.hasLocalLinkage() && !F.hasAddressTaken()) || !hasRoomForTag(F))
        return;
    // It is the prefix that gets aligned, so a whole unit of it keeps the function aligned too.
    Align Alignment = std::max(F.getAlign().valueOrOne(), Align(sizeof(cobra_function_tag)));
    std::vector<uint64_t> Words((Alignment.value() - sizeof(cobra_function_tag)) /
                                sizeof(uint64_t));
    Words.insert(Words.end(), {COBRA_TAG_MAGIC, Id});
    F.setAlignment(Alignment);
    F.setPrefixData(ConstantDataArray::get(F.getContext(), Words));
}

} // namespace cobra
