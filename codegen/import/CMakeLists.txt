add_subdirectory(onnx)

npu_library(npu_import
  SOURCES
    draft.cc
    flow.cc
    import.cc
    precision.cc
    refusal.cc
    tflite/importer.cc
    tflite/operators.cc
    tflite/tensors.cc
    unsupported.cc
  USES npu_lower npu_onnx npu_passes npu_text npu_tflite)
