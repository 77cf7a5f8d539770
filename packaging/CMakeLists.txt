# All of this goes into the build tree as well, which can then stand for an installed one.
set(package lib/cmake/Cobra)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/${package}/CobraConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
configure_file(cmake/CobraConfig.cmake.in ${PROJECT_BINARY_DIR}/${package}/CobraConfig.cmake @ONLY)
foreach(file CobraEnable.cmake CobraProfileBuild.cmake)
  configure_file(cmake/${file} ${PROJECT_BINARY_DIR}/${package}/${file} COPYONLY)
endforeach()
configure_file(cobra.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/cobra.pc @ONLY)
foreach(file cobra.mk line-tables.cfg mark.h)
  configure_file(share/${file} ${PROJECT_BINARY_DIR}/share/cobra/${file} COPYONLY)
endforeach()
configure_file(share/scan-deps.in ${PROJECT_BINARY_DIR}/bin/cobra-clang-scan-deps @ONLY)
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/cobra-clang-scan-deps DESTINATION bin)

set(last_written ${PROJECT_BINARY_DIR}/share/bash-completion/completions/cobra-opt)
add_custom_command(OUTPUT ${last_written} VERBATIM
  COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/describe-tools.sh ${PROJECT_BINARY_DIR} ${PROJECT_VERSION}
  DEPENDS cobra-opt cobra-cc cobra-cxx cobra-monitor describe-tools.sh manual/roff.awk
          completion/options.awk completion/bash.in completion/zsh.in
  COMMENT "Writing manual pages and shell completions")
add_custom_target(cobra_manual ALL DEPENDS ${last_written})

install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/cmake ${PROJECT_BINARY_DIR}/lib/pkgconfig DESTINATION lib)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ DESTINATION share)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/cobra)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/cobra)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME cobra)
set(CPACK_PACKAGE_VENDOR "The COBRA project")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${PROJECT_DESCRIPTION})
set(CPACK_PACKAGE_DESCRIPTION "A plugin for clang ${LLVM_VERSION_MAJOR}, a runtime and a tool.")
set(CPACK_PACKAGE_FILE_NAME cobra-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${LLVM_VERSION_MAJOR}, llvm-${LLVM_VERSION_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "lld-${LLVM_VERSION_MAJOR}, clang-tools-${LLVM_VERSION_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_SOURCE_IGNORE_FILES /[.]git/ ${PROJECT_BINARY_DIR}/)
include(CPack)
