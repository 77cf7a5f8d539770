// Stops a compiler that the plugin was not built for, before any of the plugin's code can crash it.
// The build makes all references to LLVM weak, so that every host gets this far.
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Signals.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include <dlfcn.h>

namespace {

// Zero before LLVM 16, and in a host that is not LLVM's.
unsigned hostVersion() {
    using Query = void(unsigned *Major, unsigned *Minor, unsigned *Patch);
    unsigned Major = 0;
    if (auto *Ask = reinterpret_cast<Query *>(dlsym(RTLD_DEFAULT, "LLVMGetVersion")))
        Ask(&Major, nullptr, nullptr);
    return Major;
}

// A clang that does not use the shared library may have left the C interface out.
#ifdef LLVM_BUILD_LLVM_DYLIB
constexpr bool HostTellsVersion = true;
#else
constexpr bool HostTellsVersion = false;
#endif

// The first priority that is free, so before the options register themselves.
__attribute__((constructor(101))) void checkHost() {
    unsigned Host = hostVersion();
    if (Host == LLVM_VERSION_MAJOR || (!Host && !HostTellsVersion))
        return;
    fprintf(stderr, "cobra: error: CobraPass.so was built for LLVM %d, but %s ", LLVM_VERSION_MAJOR,
            program_invocation_short_name);
    if (Host)
        fprintf(stderr, "is of LLVM %u", Host);
    else
        fputs("is older, or is not LLVM's", stderr);
    fprintf(stderr, "; compile with cobra-cc or clang-%d\n", LLVM_VERSION_MAJOR);
    // Deletes the unfinished object file.
    if (dlsym(RTLD_DEFAULT, "_ZN4llvm3sys20RunInterruptHandlersEv"))
        llvm::sys::RunInterruptHandlers();
    _Exit(EXIT_FAILURE);
}

} // namespace
