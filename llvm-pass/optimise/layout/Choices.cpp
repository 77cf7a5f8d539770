#include "llvm-pass/optimise/layout/Choices.h"

#include "llvm-pass/transforms/Remarks.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace cobra {

static cl::list<std::string> Chosen("cobra-layout", cl::desc("A further step of layout"));

constexpr std::pair<StringLiteral, StringLiteral> Steps[] = {
    {"align", "aligning the file's hot loops and branches to 32 bytes"},
    {"blocks", "placing the file's blocks along their hot paths"},
    {"split", "splitting the file's cold blocks from their functions"},
};

void reportLayoutChoices(Module &M) {
    auto Trained = find_if(M, [](Function &F) { return !F.isDeclaration() && F.hasProfileData(); });
    if (Trained == M.end())
        return;
    const Instruction &Place = Trained->getEntryBlock().back();
    for (auto [Name, What] : Steps) {
        if (is_contained(Chosen, Name))
            reportDone(Transform::Layout, Place, What);
        else
            reportMissed(Transform::Layout, Place,
                         "not " + What + ", which seldom gains; -fcobra-layout=" + Name + " does");
    }
}

} // namespace cobra
