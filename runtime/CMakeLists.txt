npu_library(npu_cache SOURCES host/cache.cc USES npu_support)
npu_library(npu_compare SOURCES host/compare.cc USES npu_support)
npu_library(npu_highway_runner SOURCES host/highway/host_compiler.cc host/highway/runner.cc USES npu_cache npu_highway)
target_compile_definitions(npu_highway_runner PRIVATE NPU_HIGHWAY_INCLUDE_DIR="${NPU_HIGHWAY_INCLUDE_DIR}")
npu_library(npu_emulator_runner SOURCES host/npu_runner.cc USES npu_backend npu_emu)
npu_library(npu_cuda_runner
  SOURCES host/cuda/compile.cc host/cuda/gpu.cc host/cuda/nvrtc.cc host/cuda/runner.cc host/cuda/transfer.cc
  USES npu_cache npu_cuda)

npu_library(npu_runtime
  SOURCES
    host/check.cc
    host/reference_runner.cc
    host/targets.cc
    host/timing.cc
  USES npu_compare npu_cuda_runner npu_emulator_runner npu_highway_runner npu_passes npu_reference)

npu_library(npu_runtime_options SOURCES tools/options.cc USES npu_import npu_runtime)
npu_tool(npu-check SOURCES tools/npu-check.cc USES npu_runtime_options)
npu_tool(npu-run SOURCES tools/npu-run.cc USES npu_emu npu_runtime_options)

npu_library(npu_generate
  SOURCES
    generate/campaign.cc
    generate/coverage.cc
    generate/image.cc
    generate/random_instruction.cc
    generate/random_kernel.cc
    generate/random_program.cc
  USES npu_assemble npu_emu npu_link npu_object)
npu_tool(npu-gen STATIC SOURCES tools/npu-gen.cc USES npu_generate)
