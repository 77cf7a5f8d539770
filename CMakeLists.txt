cmake_minimum_required(VERSION 3.20)
if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  include(cmake/Subproject.cmake)
  return()
endif()

project(Cobra VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Path profiling and feedback optimisation for C and C++")

option(COBRA_BUILD_TESTS "Build the tests" OFF)
option(COBRA_WERROR "Treat warnings as errors" OFF)
option(COBRA_RUNTIME_ONLY "Build only the runtime's libraries, as for another processor" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# A static library need not wait for the libraries that it uses.
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

# The build tree has the shape of an installed one, so the tools find each other in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra $<$<BOOL:${COBRA_WERROR}>:-Werror> $<$<CONFIG:Release>:-O2>)
include_directories(${PROJECT_SOURCE_DIR})

# The runtime's core runs before libc is ready, and must not call a memcpy that the host has replaced.
# It can tell whether the loader has filled a slot of the GOT, but not one of the PLT.
set(core_flags -O2 -fno-plt -ffreestanding -fno-stack-protector -U_FORTIFY_SOURCE
               -fno-sanitize=all -fno-lto)

include(cmake/Library.cmake)

if(COBRA_RUNTIME_ONLY)
  add_subdirectory(path-numbering EXCLUDE_FROM_ALL)
  add_subdirectory(runtime)
  return()
endif()

include(cmake/Dependencies.cmake)

# With precompiled headers, clang builds the plugin three times as fast as g++ does.
if(NOT CMAKE_CXX_COMPILER AND "$ENV{CXX}" STREQUAL "")
  set(CMAKE_CXX_COMPILER ${COBRA_CLANGXX} CACHE FILEPATH "The C++ compiler")
endif()
enable_language(CXX)

foreach(layer support path-numbering phases profile analysis perf binary runtime monitor llvm-pass
              cobra-opt packaging)
  add_subdirectory(${layer})
endforeach()

if(COBRA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test-suite)
endif()
