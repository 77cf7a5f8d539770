#include "llvm-pass/relink/Plan.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace cobra {

void abandonRelink(const Twine &Why) {
    report_fatal_error("cobra: " + Why, /*gen_crash_diag=*/false);
}

static bool fromJSON(const json::Value &Text, PlannedReference &Result, json::Path Place) {
    json::ObjectMapper Keys(Text, Place);
    return Keys && Keys.map("address", Result.Address) && Keys.map("kind", Result.Kind) &&
           Keys.map("is_near", Result.IsNear);
}

static bool fromJSON(const json::Value &Text, PackagedRegion &Result, json::Path Place) {
    json::ObjectMapper Keys(Text, Place);
    return Keys && Keys.map("name", Result.Name) && Keys.map("bitcode", Result.Bitcode) &&
           Keys.map("ordinal", Result.Ordinal) && Keys.map("entry", Result.Entry) &&
           Keys.map("is_loop", Result.IsLoop) && Keys.map("counts_work", Result.CountsWork) &&
           Keys.map("references", Result.References);
}

static bool fromJSON(const json::Value &Text, Plan &Result, json::Path Place) {
    json::ObjectMapper Keys(Text, Place);
    return Keys && Keys.map("regions", Result.Regions) && Keys.map("imports", Result.Imports) &&
           Keys.map("short_loop_entries", Result.ShortLoopEntries);
}

Plan Plan::read(StringRef Path) {
    auto File = MemoryBuffer::getFile(Path);
    if (!File)
        abandonRelink(Path + ": " + File.getError().message());
    Expected<Plan> Result = json::parse<Plan>((*File)->getBuffer());
    if (!Result)
        abandonRelink(Path + ": " + toString(Result.takeError()));
    return std::move(*Result);
}

} // namespace cobra
