npu_unit_test(ethos-u SOURCES emulator_test.cc USES npu_assemble npu_ethos_u)
