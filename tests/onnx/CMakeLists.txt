npu_unit_test(onnx SOURCES import_test.cc USES npu_import)
