npu_unit_test(nir SOURCES nir_test.cc USES npu_test_cases npu_text)
