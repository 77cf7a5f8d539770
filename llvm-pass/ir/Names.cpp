#include "llvm-pass/ir/Names.h"

#include "llvm-pass/ir/Compat.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cobra {

static std::string joinPath(StringRef Folder, StringRef Name) {
    SmallString<256> Path(sys::path::is_absolute(Name) ? "" : Folder);
    sys::path::append(Path, Name);
    sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
    return std::string(Path);
}

std::string unmappedPath(const Module &M) {
    SmallString<256> Folder;
    return joinPath(sys::fs::current_path(Folder) ? "" : Folder.str(), M.getSourceFileName());
}

// Clang applies its prefix maps to the debug information, but not to the module's name.
static const DIFile *mainFile(const Module &M) {
    for (const DICompileUnit *Unit : M.debug_compile_units())
        if (sys::path::filename(Unit->getFilename()) == sys::path::filename(M.getSourceFileName()))
            return Unit->getFile();
    return nullptr;
}

std::string moduleName(const Module &M) {
    const DIFile *File = mainFile(M);
    bool IsMapped = File && sys::path::is_absolute(M.getSourceFileName());
    return IsMapped ? File->getFilename().str() : M.getSourceFileName();
}

std::string unitPath(const Module &M) {
    const DIFile *File = mainFile(M);
    if (!File)
        return unmappedPath(M);
    // A map can make an absolute name relative, but not to the compilation's folder.
    return joinPath(sys::path::is_absolute(M.getSourceFileName()) ? "" : File->getDirectory(),
                    File->getFilename());
}

std::string filePath(const DIFile &File) {
    return joinPath(File.getDirectory(), File.getFilename());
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
