# libFuzzer harnesses, which tests/soak/fuzz.sh builds and runs. Any other build only compiles them, so that they are
# linted and cannot rot.

# npu_fuzzer(NAME library...): NAME.cc becomes the program fuzz-NAME.
function(npu_fuzzer name)
  if(NPU_SANITIZE MATCHES "fuzzer-no-link")
    add_executable(fuzz-${name} ${name}.cc)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz-${name} OBJECT ${name}.cc)
  endif()
  target_link_libraries(fuzz-${name} PRIVATE npu_options ${ARGN})
endfunction()

npu_fuzzer(ethos-u npu_ethos_u)
npu_fuzzer(nir npu_passes npu_text)
npu_fuzzer(npy npu_support)
npu_fuzzer(object npu_disassemble npu_link)
npu_fuzzer(onnx npu_import)
npu_fuzzer(script npu_assemble npu_link)
npu_fuzzer(source npu_assemble npu_disassemble)
npu_fuzzer(tflite npu_tflite_mutator npu_import)
