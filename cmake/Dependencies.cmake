# Finds LLVM, its clang, and the libraries.

set(COBRA_LLVM_MAJOR 19)
find_package(LLVM CONFIG REQUIRED HINTS /usr/lib/llvm-${COBRA_LLVM_MAJOR}/lib/cmake/llvm)
if(NOT LLVM_VERSION_MAJOR EQUAL COBRA_LLVM_MAJOR)
  message(FATAL_ERROR "COBRA needs LLVM ${COBRA_LLVM_MAJOR}, but ${LLVM_DIR} holds "
                      "${LLVM_PACKAGE_VERSION}. Install it, or choose it with -DLLVM_DIR=.")
endif()
find_program(COBRA_CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_program(COBRA_CLANGXX clang++ PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(JSON_C REQUIRED IMPORTED_TARGET json-c)
pkg_check_modules(MD REQUIRED IMPORTED_TARGET libmd)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(COBRA_PROTOC_C protoc-c REQUIRED)
pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
find_package(Threads REQUIRED)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_path(UTHASH_INCLUDE_DIR uthash.h REQUIRED)
