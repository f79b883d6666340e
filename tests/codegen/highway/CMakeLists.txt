npu_unit_test(vector-arithmetic SOURCES arithmetic_test.cc USES npu_ir hwy::hwy)
npu_unit_test(highway SOURCES sweeps.cc highway_test.cc USES npu_highway_runner npu_test_cases)
