npu_unit_test(driver SOURCES driver_test.cc USES npu_assemble npu_device npu_host_driver npu_link npu_object)
