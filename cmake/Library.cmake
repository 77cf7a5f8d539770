# add_folder_library(NAME FOLDER [EXCEPT FILE...] [USES LIBRARY...])
#
# Adds a static library of the C files in a folder and its subfolders.
function(add_folder_library name folder)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "EXCEPT;USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
       ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.c)
  list(REMOVE_ITEM sources ${given_EXCEPT} "")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${given_USES})
endfunction()
