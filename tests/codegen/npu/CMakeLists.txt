npu_unit_test(npu-back-end SOURCES backend_test.cc passes_test.cc USES npu_emulator_runner npu_test_cases)
npu_unit_test(npu-moves SOURCES moves_test.cc USES npu_emulator_runner npu_test_cases)
npu_unit_test(npu-planning SOURCES planning_test.cc USES npu_emulator_runner npu_test_cases)
