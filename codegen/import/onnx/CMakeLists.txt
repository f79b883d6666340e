set(schema ${NPU_GENERATED_DIR}/codegen/import/onnx/schema.pb)
add_custom_command(OUTPUT ${schema}.h ${schema}.cc
  COMMAND ${NPU_PROTOC} --cpp_out=${NPU_GENERATED_DIR} -I ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/schema.proto
  DEPENDS schema.proto)
add_custom_target(npu_onnx_schema DEPENDS ${schema}.h)
add_dependencies(npu_generated npu_onnx_schema)

npu_library(npu_onnx
  SOURCES
    ${schema}.cc
    coding.cc
    declarations.cc
    external_data.cc
    formulas.cc
    importer.cc
    layout.cc
    node.cc
    operators.cc
    operators/activations.cc
    operators/arithmetic.cc
    operators/logic.cc
    operators/movement.cc
    operators/normalization.cc
    operators/pooling.cc
    operators/products.cc
    operators/quantized.cc
    operators/recurrent.cc
    operators/reductions.cc
    operators/resize.cc
    operators/shapes.cc
    operators/windows.cc
    scope.cc
    tensors.cc
    wiring.cc
  USES npu_import_shared npu_lower npu_protobuf)
add_dependencies(npu_onnx npu_onnx_schema)
