#include "llvm-pass/Names.h"

#include "llvm-pass/Compat.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cobra {

static std::string absolutePath(StringRef Folder, StringRef Name) {
    SmallString<256> Path(sys::path::is_absolute(Name) ? "" : Folder);
    sys::path::append(Path, Name);
    if (sys::fs::make_absolute(Path))
        return std::string(Name); // there is no working directory
    sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
    return std::string(Path);
}

std::string unitPath(const Module &M) {
    return absolutePath("", M.getSourceFileName());
}

std::string filePath(const DIFile &File) {
    return absolutePath(File.getDirectory(), File.getFilename());
}

StringRef linkerName(const Function &F) {
    return GlobalValue::dropLLVMManglingEscape(F.getName());
}

uint32_t nameHash(const Function &F) {
    return xxh3_64bits(linkerName(F));
}

cobra_linkage linkageOf(const Function &F) {
    if (F.hasLocalLinkage())
        return COBRA_LINKAGE_LOCAL;
    bool HasCopies =
        F.hasLinkOnceLinkage() || F.hasWeakODRLinkage() || F.hasAvailableExternallyLinkage();
    return HasCopies ? COBRA_LINKAGE_SHARED : COBRA_LINKAGE_EXTERNAL;
}

uint64_t functionId(const Function &F, StringRef UnitPath) {
    return xxh3_64bits(((F.hasLocalLinkage() ? UnitPath : "") + ";" + linkerName(F)).str());
}

std::string shortName(StringRef LinkerName) {
    std::string Name(LinkerName);
    ItaniumPartialDemangler Demangler;
    if (!LinkerName.starts_with("_Z") || Demangler.partialDemangle(Name.c_str()))
        return Name;
    Owned<void> Text(Demangler.getFunctionName(nullptr, nullptr), free);
    return Text ? static_cast<const char *>(Text.get()) : Name;
}

} // namespace cobra
