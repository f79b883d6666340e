npu_unit_test(emu-semantics SOURCES convolution_test.cc semantics_test.cc USES npu_emu npu_ir)
npu_unit_test(emu SOURCES jitter_test.cc programs_test.cc sanitizer_test.cc timing_test.cc USES npu_emu npu_assemble npu_link)
