# Two kinds of test run under CTest: doctest programs, and text files whose RUN: lines drive the tools.

find_package(doctest REQUIRED)

set(NPU_MODELS_DIR ${PROJECT_SOURCE_DIR}/../shared/models CACHE PATH "Models with known answers, if there are any")
set(NPU_TEST_ENVIRONMENT
  NPU_SOURCE_DIR=${PROJECT_SOURCE_DIR}
  NPU_BINARY_DIR=${PROJECT_BINARY_DIR}
  NPU_MODELS_DIR=${NPU_MODELS_DIR}
  NPU_LLVM_TOOLS_DIR=${NPU_LLVM_bindir}
  NPU_SANITIZE=${NPU_SANITIZE}
  NPU_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)

set(timeout_seconds 900)
if(NPU_SANITIZE)
  set(timeout_seconds 3600)
  # LLVM gives a thread a signal stack of its own, which ASan would try to free as its own.
  list(APPEND NPU_TEST_ENVIRONMENT ASAN_OPTIONS=use_sigaltstack=0)
  # npu-check forks while its pool of threads is idle. TSan cannot follow such a child, and would end it.
  list(APPEND NPU_TEST_ENVIRONMENT
    TSAN_OPTIONS=die_after_fork=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/harness/tsan-suppressions.txt)
endif()

# Tests spend their time in the libraries, so their own code is built for a quick compile.
add_library(npu_test_options INTERFACE)
target_compile_options(npu_test_options INTERFACE -O0)
target_compile_definitions(npu_test_options INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_USE_STD_HEADERS)
target_link_libraries(npu_test_options INTERFACE doctest::doctest)

npu_library(npu_test_main SOURCES harness/main.cc USES npu_support npu_test_options)

function(npu_register_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${NPU_TEST_ENVIRONMENT}" SKIP_RETURN_CODE 77
                                          TIMEOUT ${timeout_seconds})
endfunction()

# npu_unit_test(NAME SOURCES file... USES library...)
function(npu_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(test-${name} ${arg_SOURCES})
  target_link_libraries(test-${name} PRIVATE npu_options npu_test_main ${arg_USES})
  npu_register_test(${name} test-${name})
endfunction()

# Every *.test file is a test, named by its path.
file(GLOB_RECURSE text_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.test)
foreach(file ${text_tests})
  npu_register_test(${file} ${CMAKE_CURRENT_SOURCE_DIR}/harness/run-text-test ${CMAKE_CURRENT_SOURCE_DIR}/${file})
endforeach()

add_subdirectory(support)
add_subdirectory(isa)
add_subdirectory(asm)
add_subdirectory(emu)
add_subdirectory(ethos_u)
add_subdirectory(codegen)
add_subdirectory(onnx)
add_subdirectory(tflite)
add_subdirectory(runtime)
add_subdirectory(firmware)
add_subdirectory(examples)
add_subdirectory(fuzz)
add_subdirectory(bench)
