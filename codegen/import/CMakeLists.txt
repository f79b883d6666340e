npu_library(npu_import_shared SOURCES gap.cc names.cc USES npu_ir)

add_subdirectory(onnx)

npu_library(npu_import
  SOURCES
    draft.cc
    flow.cc
    import.cc
    precision.cc
    refusal.cc
    splice.cc
    tflite/binary.cc
    tflite/call.cc
    tflite/contents.cc
    tflite/images.cc
    tflite/importer.cc
    tflite/layers.cc
    tflite/logic.cc
    tflite/lstm.cc
    tflite/reductions.cc
    tflite/shapes.cc
    tflite/slices.cc
    tflite/state.cc
    tflite/svdf.cc
    tflite/tensors.cc
    tflite/unary.cc
    tflite/variables.cc
  USES npu_import_shared npu_lower npu_onnx npu_passes npu_text npu_tflite)
