add_compile_definitions(COBRA_VERSION="${PROJECT_VERSION}"
                        COBRA_LLVM_VERSION="${LLVM_PACKAGE_VERSION}")

add_subdirectory(wrapper)

file(GLOB command_sources CONFIGURE_DEPENDS *.c)
add_executable(cobra-opt ${command_sources})
target_link_libraries(cobra-opt PRIVATE cobra_driver cobra_profile cobra_paths PkgConfig::JSON_C m)

install(TARGETS cobra-opt DESTINATION bin)
