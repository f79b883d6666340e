npu_library(npu_test_cases
  SOURCES cases.cc lowered_cases.cc raw_cases.cc shared_cases.cc
  USES npu_compare npu_lower npu_passes npu_random_graphs)
npu_unit_test(front-end SOURCES draft_test.cc passes_test.cc real_test.cc rewrites_test.cc verify_test.cc
  USES npu_test_cases npu_import)
target_compile_definitions(test-front-end PRIVATE NPU_DIGITS_MODEL="${PROJECT_SOURCE_DIR}/examples/digits/model.tflite")

add_subdirectory(cuda)
add_subdirectory(highway)
add_subdirectory(npu)
add_subdirectory(text)
