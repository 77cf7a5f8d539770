# cobra_enable(TARGET... [TRAIN COMMAND [ARGUMENT...]])
#
# Builds the targets as COBRA_MODE says, and adds the target profile-build.

cmake_policy(VERSION 3.20...3.25)

set(COBRA_MODE off CACHE STRING "What COBRA does to its targets: off, generate or use")
set_property(CACHE COBRA_MODE PROPERTY STRINGS off generate use)
set(COBRA_PROFILE "${CMAKE_BINARY_DIR}/cobra-profile" CACHE PATH "The profile to write or use")
set(COBRA_FLAGS "" CACHE STRING "Further -fcobra-* flags; each goes to the mode that it suits")

include("${CMAKE_CURRENT_LIST_DIR}/CobraProfileBuild.cmake")

# Sets `result` to the reason why this folder's compilers cannot load the plugin, or to nothing.
function(_cobra_judge_compilers result)
  get_target_property(major Cobra::opt COBRA_LLVM_MAJOR)
  get_target_property(prefix Cobra::opt COBRA_PREFIX)
  set(reason "")
  foreach(language C CXX)
    set(compiler "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
    if(CMAKE_${language}_COMPILER_LOADED AND NOT compiler MATCHES "^Clang ${major}\\.")
      string(CONCAT reason "COBRA needs clang ${major}, but the compiler is ${compiler}. "
        "Configure a new build folder with -DCMAKE_C_COMPILER=${prefix}/bin/cobra-clang "
        "-DCMAKE_CXX_COMPILER=${prefix}/bin/cobra-clang++")
    endif()
  endforeach()
  set(${result} "${reason}" PARENT_SCOPE)
endfunction()

# Sets `result` to an option that names the target, if that is another processor than this one.
function(_cobra_foreign_target result)
  set(target "${CMAKE_C_COMPILER_TARGET}" "${CMAKE_CXX_COMPILER_TARGET}" "${CMAKE_SYSTEM_PROCESSOR}")
  string(REGEX MATCH "[^;]+" target "${target}")
  string(REGEX REPLACE "-.*" "" processor "${target}")
  string(TOLOWER "${processor}" processor)
  string(REPLACE amd64 x86_64 processor "${processor}")
  set(${result} "" PARENT_SCOPE)
  if(processor AND NOT processor STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
    set(${result} "--target=${target}" PARENT_SCOPE)
  endif()
endfunction()

# Sets `result` to one option that holds what `cobra-opt flags` prints for compile or link.
# Further arguments are added to COBRA_FLAGS.
function(_cobra_ask_for_flags result step mode)
  list(APPEND COBRA_FLAGS ${ARGN})
  get_property(text GLOBAL PROPERTY "_cobra ${step} ${mode} ${COBRA_PROFILE} ${COBRA_FLAGS}")
  if(NOT text)
    get_target_property(tool Cobra::opt IMPORTED_LOCATION)
    get_filename_component(profile "${COBRA_PROFILE}" ABSOLUTE BASE_DIR "${CMAKE_BINARY_DIR}")
    string(REPLACE ";" " " flags "${COBRA_FLAGS}")
    _cobra_foreign_target(foreign)
    execute_process(
      COMMAND "${CMAKE_COMMAND}" -E env "COBRA_FLAGS=${flags}"
              "${tool}" flags --${step} ${foreign} "-fcobra-${mode}=${profile}"
      WORKING_DIRECTORY "${CMAKE_BINARY_DIR}"
      OUTPUT_VARIABLE text ERROR_VARIABLE complaint RESULT_VARIABLE failed
      OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(failed)
      message(FATAL_ERROR "Cannot build with COBRA_MODE=${mode}.\n ${complaint}")
    endif()
    string(REPLACE ">" "$<ANGLE-R>" text "${text}")
    set_property(GLOBAL PROPERTY "_cobra ${step} ${mode} ${COBRA_PROFILE} ${COBRA_FLAGS}" "${text}")
    # The flags hold a digest of these, so a change must reach them.
    get_target_property(prefix Cobra::opt COBRA_PREFIX)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${prefix}/lib/CobraPass.so")
    if(mode STREQUAL "use")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${profile}")
    endif()
  endif()
  set(${result} "SHELL:${text}" PARENT_SCOPE)
endfunction()

# Properties, since target_link_libraries() could clash with the signature that the project uses.
# An installed export must not name COBRA.
function(_cobra_link_runtime target)
  _cobra_foreign_target(foreign)
  if(foreign)
    get_target_property(headers Cobra::runtime INTERFACE_INCLUDE_DIRECTORIES)
    target_include_directories(${target} SYSTEM PRIVATE "${headers}")
    return()
  endif()
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES "$<BUILD_INTERFACE:Cobra::runtime>")
  get_target_property(type ${target} TYPE)
  if(type MATCHES "STATIC|OBJECT")
    set_property(TARGET ${target} APPEND PROPERTY
      INTERFACE_LINK_LIBRARIES "$<BUILD_INTERFACE:$<LINK_ONLY:Cobra::runtime>>")
  endif()
endfunction()

# The heap must follow every library, or it would hide a malloc or an operator new in one. CMake
# puts options first and indirect libraries last, so only a launcher can add it there.
function(_cobra_link_heap target mode without_heap)
  _cobra_ask_for_flags(with_heap "link;--executable" ${mode})
  string(REPLACE "${without_heap}" "" words "${with_heap}")
  if(NOT words)
    return()
  elseif(CMAKE_VERSION VERSION_LESS 3.21)
    if(NOT COBRA_FLAGS MATCHES "-fcobra-heap") # Only the profile asked for it.
      return()
    endif()
    message(FATAL_ERROR "-fcobra-heap needs CMake 3.21 or later; upgrade it, or drop the flag.")
  endif()
  foreach(language C CXX)
    set_property(TARGET ${target} APPEND PROPERTY ${language}_LINKER_LAUNCHER
                 sh -c "exec \"$@\" ${words}" sh)
  endforeach()
endfunction()

function(_cobra_add_flags target mode)
  _cobra_judge_compilers(reason)
  if(reason)
    message(FATAL_ERROR "${reason}")
  endif()
  _cobra_ask_for_flags(compile compile ${mode})
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${compile}>")
  get_target_property(type ${target} TYPE)
  set(step link)
  if(type STREQUAL "EXECUTABLE")
    list(APPEND step --executable)
  endif()
  _cobra_ask_for_flags(link "${step}" ${mode} -fcobra-disable=heap)
  if(type MATCHES "STATIC|OBJECT")
    target_link_options(${target} INTERFACE "$<BUILD_INTERFACE:${link}>")
  else()
    target_link_options(${target} PRIVATE "${link}")
  endif()
  if(type STREQUAL "EXECUTABLE")
    _cobra_link_heap(${target} ${mode} "${link}")
  endif()
endfunction()

function(cobra_enable)
  cmake_parse_arguments(PARSE_ARGV 0 given "" "" TRAIN)
  string(TOLOWER "${COBRA_MODE}" mode)
  if(NOT mode MATCHES "^(off|generate|use)$")
    message(FATAL_ERROR "COBRA_MODE is '${COBRA_MODE}'; it takes off, generate or use.")
  endif()
  if(NOT given_UNPARSED_ARGUMENTS OR given_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "Usage: cobra_enable(TARGET... [TRAIN COMMAND [ARGUMENT...]])")
  endif()
  foreach(target IN LISTS given_UNPARSED_ARGUMENTS)
    if(NOT TARGET ${target})
      message(FATAL_ERROR "cobra_enable: there is no target '${target}'; define it first.")
    endif()
    _cobra_link_runtime(${target})
    if(NOT mode STREQUAL "off")
      _cobra_add_flags(${target} ${mode})
    endif()
  endforeach()
  _cobra_plan_profile_build(${given_TRAIN})
endfunction()
