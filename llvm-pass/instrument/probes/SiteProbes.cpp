#include "llvm-pass/instrument/probes/SiteProbes.h"

#include "llvm-pass/ir/Placeholders.h"
#include "runtime/core/small_values.h"

using namespace llvm;

namespace cobra {

static void probeSite(uint32_t Kind, const Site &Place, uint64_t Slot, bool AllValues) {
    IRBuilder<> Builder(Place.At);
    Value *Index = Builder.getInt64(Slot);
    if (Kind == COBRA_SITE_CALL_TARGET) {
        emitProbe(Builder, ProbeKind::SampleTarget, Index, Place.Observed);
        return;
    }
    // An unused select may have a poison condition, which must not reach a counter.
    Value *Observed = Builder.CreateFreeze(Place.Observed);
    bool IsSigned =
        Kind == COBRA_SITE_STRIDE ||
        is_contained<unsigned>({Instruction::SDiv, Instruction::SRem}, Place.At->getOpcode());
    if (Kind != COBRA_SITE_SELECT && !AllValues)
        Index = Builder.getInt64(Slot |
                                 (IsSigned ? COBRA_ONLY_SMALL_SIGNED : COBRA_ONLY_SMALL_UNSIGNED));
    // A select adds its condition. Choosing a counter by it instead makes the store's address wait
    // for data, and costs several percent.
    emitProbe(Builder, Kind == COBRA_SITE_SELECT ? ProbeKind::Count : ProbeKind::SampleValue, Index,
              Builder.CreateIntCast(Observed, Builder.getInt64Ty(), IsSigned));
}

void insertSiteProbes(const Shape &Form, NextSlots &Next, const Options &Given) {
    for (auto [Info, Place] : zip(Form.SiteInfo, Form.Sites)) {
        uint64_t Slot = cobra_site_has_table(Info.kind) ? Next.Table++ : Next.Counter++;
        if (Given.RecordsValues || Info.kind == COBRA_SITE_SELECT ||
            Info.kind == COBRA_SITE_CALL_TARGET)
            probeSite(Info.kind, Place, Slot, Given.RecordsAllValues);
    }
}

} // namespace cobra
