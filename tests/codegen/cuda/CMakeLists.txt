# One program, run once for each suite, so that those which need CUDA or a GPU are reported as skipped on their own.
add_executable(test-cuda cuda_test.cc load_source.cc simulated_machine.cc simulator.cc tile_cases.cc)
target_link_libraries(test-cuda PRIVATE npu_options npu_test_main npu_runtime npu_test_cases)
target_compile_options(test-cuda PRIVATE -Wno-unknown-pragmas)  # The kernels ask for unrolling as NVRTC spells it.
target_link_options(test-cuda PRIVATE LINKER:--export-dynamic-symbol=*simulation*)  # For the kernels that it loads.
set_property(SOURCE simulator.cc PROPERTY COMPILE_DEFINITIONS
             NPU_HOST_COMPILER="${CMAKE_CXX_COMPILER}" NPU_ROOT="${PROJECT_SOURCE_DIR}")
foreach(suite host nvrtc nvcc gpu)
  npu_register_test(cuda-${suite} test-cuda --test-suite=${suite})
endforeach()
