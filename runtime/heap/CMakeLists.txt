add_folder_library(cobra_heap .)
# It goes only into executables, and bad_alloc passes through it.
target_compile_options(cobra_heap PRIVATE -O2 -fPIE -fno-plt -fno-builtin -fexceptions -fno-lto
                       -fno-sanitize=all -falign-functions=32)
set_target_properties(cobra_heap PROPERTIES
  POSITION_INDEPENDENT_CODE OFF ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS cobra_heap DESTINATION lib)
