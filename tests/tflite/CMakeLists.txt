file(ARCHIVE_EXTRACT INPUT ${CMAKE_CURRENT_SOURCE_DIR}/fixtures.tar.gz DESTINATION ${CMAKE_CURRENT_BINARY_DIR})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS fixtures.tar.gz)

npu_library(npu_tflite_mutator SOURCES mutator.cc USES npu_tflite)
# The generated code that unpacks a whole model loads longs in place, aligned or not. The importer does not use it.
set_source_files_properties(mutator.cc PROPERTIES COMPILE_OPTIONS -fno-sanitize=alignment)
npu_unit_test(tflite SOURCES import_test.cc USES npu_import npu_tflite_mutator)
target_compile_definitions(test-tflite PRIVATE NPU_FIXTURES_DIR="${CMAKE_CURRENT_BINARY_DIR}")
