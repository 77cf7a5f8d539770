find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(COBRA_LIT NAMES lit.py llvm-lit lit REQUIRED
             HINTS ${LLVM_TOOLS_BINARY_DIR}/../build/utils/lit ${LLVM_TOOLS_BINARY_DIR})
add_test(NAME pass COMMAND Python3::Interpreter -B ${COBRA_LIT} -sv ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(pass PROPERTIES ENVIRONMENT
  "COBRA_TEST_PREFIX=${PROJECT_BINARY_DIR};COBRA_TEST_LLVM=${LLVM_TOOLS_BINARY_DIR}")
