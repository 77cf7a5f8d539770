#include "llvm-pass/feedback/Evidence.h"

#include "llvm-pass/feedback/Scramble.h"

using namespace llvm;

namespace cobra {

std::optional<Evidence> Evidence::during(const Stretch &Other, Shape Clone) const {
    Records Found = Other.Trained.exactRecordsFor(Form, BodyHash);
    if (Found.empty() || Clone.Sites.size() != Form.Sites.size())
        return std::nullopt;
    Counts Sum = Counts::sum(Found);
    if (std::optional<Scrambler> Noise = Scrambler::of(Clone.F))
        Noise->scramble(Sum);
    return Evidence{std::move(Clone), BodyHash, Sum, Found, Other.Trained, Other.Stalled, Summary};
}

} // namespace cobra
