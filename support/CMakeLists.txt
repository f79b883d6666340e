npu_library(npu_support
  SOURCES
    base/beside.cc
    base/depfile.cc
    base/diagnostic.cc
    base/file.cc
    base/file_pool.cc
    base/format.cc
    base/number.cc
    base/output_file.cc
    base/progress.cc
    base/saved_text.cc
    base/text.cc
    base/tool.cc
    data/batch.cc
    data/batch_files.cc
    data/npy.cc
    data/readmemh.cc
    data/tensor_type.cc
    executable/byte_reader.cc
    executable/elf_file.cc
    executable/executable.cc
    executable/line_table.cc
    executable/records.cc
  USES npu_llvm_support)
target_include_directories(npu_support SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
set_property(SOURCE base/tool.cc PROPERTY COMPILE_DEFINITIONS NPU_VERSION="${PROJECT_VERSION}")

set(schema ${CMAKE_CURRENT_SOURCE_DIR}/tflite/schema.fbs)
set(folder ${NPU_GENERATED_DIR}/support/tflite)
add_custom_command(OUTPUT ${folder}/schema_generated.h
  COMMAND ${NPU_FLATC} --cpp --scoped-enums --gen-object-api -o ${folder} ${schema}
  DEPENDS ${schema})
add_custom_target(npu_tflite_schema DEPENDS ${folder}/schema_generated.h)
add_dependencies(npu_generated npu_tflite_schema)

npu_library(npu_tflite SOURCES tflite/container.cc USES npu_support)
target_include_directories(npu_tflite SYSTEM PUBLIC ${NPU_FLATBUFFERS_INCLUDE_DIR})
add_dependencies(npu_tflite npu_tflite_schema)
