#include "runtime/host/cuda/loaded.h"

#include "runtime/host/cuda/compile.h"
#include "runtime/host/cuda/transfer.h"

namespace npu::runtime {

LoadedProgram::LoadedProgram(const cuda::Program& program, const GpuFacts& gpu)
    : gpu_(gpu), constants_(allocate_on_gpu(program.constants.size())) {
  for (const Module& module : compile_kernels(program.kernels, gpu.architecture)) {
    const Handle& loaded = modules_.emplace_back(load_module(module.cubin));
    for (const cuda::Kernel& kernel : module.kernels) {
      kernels_.push_back(find_kernel(loaded, kernel.name, gpu.processors.shared_bytes));
    }
  }
  Transfer().upload(address(constants_), program.constants);
}

// A model with states has one sample in its workspace.
void LoadedProgram::reset(Stream& stream, const cuda::Schedule& schedule, const Handle& workspace) const {
  for (const auto& [buffer, initial] : schedule.states) {
    stream.copy(address(workspace, buffer.offset), address(constants_, initial), buffer.bytes);
  }
}

void LoadedProgram::start(Stream& stream, const cuda::Launch& launch, const Handle& workspace, int64_t samples) const {
  stream.launch(kernels_[launch.kernel], call(launch, workspace, samples));
}

KernelProfile LoadedProgram::profile(Stream& stream, const cuda::Launch& launch, const Handle& workspace,
                                     int64_t samples) const {
  void* kernel = kernels_[launch.kernel];
  const cuda::Call sizes = call(launch, workspace, samples);
  return {.seconds = stream.replay(stream.record([&] { stream.launch(kernel, sizes); })),
          .registers = count_registers(kernel),
          .shared_bytes = sizes.shared_bytes,
          .occupancy = static_cast<double>(threads_that_fit(kernel, sizes)) / gpu_.threads_per_processor};
}

cuda::Call LoadedProgram::call(const cuda::Launch& launch, const Handle& workspace, int64_t samples) const {
  return {launch, static_cast<uint32_t>(samples), constants_.get(), workspace.get(), gpu_.processors};
}

}  // namespace npu::runtime
