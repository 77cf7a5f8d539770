add_compile_definitions(COBRA_VERSION="${PROJECT_VERSION}"
                        COBRA_LLVM_VERSION="${LLVM_PACKAGE_VERSION}"
                        COBRA_LLVM_MAJOR="${LLVM_VERSION_MAJOR}" COBRA_CLANG="${COBRA_CLANG}")

add_subdirectory(export)
add_subdirectory(html)
add_subdirectory(import)
add_subdirectory(wrapper)

file(GLOB command_sources CONFIGURE_DEPENDS *.c optimize/*.c report/*.c shell/*.c top/*.c trace/*.c)
file(GLOB relink_sources CONFIGURE_DEPENDS relink/*.c)
file(GLOB_RECURSE explain_sources CONFIGURE_DEPENDS explain/*.c)
add_executable(cobra-opt ${explain_sources} ${command_sources} ${relink_sources}
  ../runtime/adaptive/privacy.c ../runtime/monitor/log.c)
target_link_libraries(cobra-opt PRIVATE cobra_driver cobra_import cobra_profile cobra_paths PkgConfig::JSON_C PkgConfig::MD PkgConfig::NCURSES m)

target_link_libraries(cobra-opt PRIVATE cobra_export cobra_html)

target_link_libraries(cobra-opt PRIVATE ${ZYDIS_LIBRARY} Threads::Threads)

install(TARGETS cobra-opt DESTINATION bin)
