npu_unit_test(vector-arithmetic SOURCES arithmetic_test.cc USES npu_ir hwy::hwy)
npu_unit_test(highway SOURCES sweeps.cc highway_test.cc USES npu_runtime npu_test_cases)

# What export.test and the soak build a user's program with.
file(GENERATE OUTPUT highway-headers CONTENT "-I '${NPU_HIGHWAY_INCLUDE_DIR}'\n")
file(GENERATE OUTPUT highway-library CONTENT "'$<TARGET_FILE:hwy::hwy>' '-Wl,-rpath,$<TARGET_FILE_DIR:hwy::hwy>'\n")
