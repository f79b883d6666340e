npu_unit_test(cache SOURCES cache_test.cc USES npu_cache)
npu_unit_test(check SOURCES check_test.cc reduce_test.cc USES npu_fuzz)
