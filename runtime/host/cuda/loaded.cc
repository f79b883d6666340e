#include "runtime/host/cuda/loaded.h"

#include "runtime/host/cuda/compile.h"

namespace npu::runtime {

LoadedProgram::LoadedProgram(cuda::Program program, const GpuFacts& gpu)
    : program_(std::move(program)), gpu_(gpu), constants_(allocate_on_gpu(program_.constants.size())) {
  for (const Module& module : compile_kernels(program_.kernels, gpu.architecture)) {
    const Handle& loaded = modules_.emplace_back(load_module(module.cubin));
    for (const cuda::Kernel& kernel : module.kernels) {
      kernels_.push_back(find_kernel(loaded, kernel.name, gpu.processors.shared_bytes));
    }
  }
  Stream stream;
  stream.copy(constants_.get(), program_.constants.data(), program_.constants.size());
  stream.wait();
}

// A model with states has one sample in its workspace.
void LoadedProgram::reset(Stream& stream, const Handle& workspace) const {
  for (const auto& [buffer, initial] : program_.schedule.states) {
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
  const Recording recording(stream, [&] { stream.launch(kernel, sizes); });
  stream.replay(recording);
  stream.wait();
  return {.seconds = recording.seconds(),
          .registers = count_registers(kernel),
          .shared_bytes = sizes.shared_bytes,
          .occupancy = static_cast<double>(threads_that_fit(kernel, sizes)) / gpu_.threads_per_processor};
}

cuda::Call LoadedProgram::call(const cuda::Launch& launch, const Handle& workspace, int64_t samples) const {
  cuda::Call call(launch, samples, constants_.get(), workspace.get(), gpu_.processors);
  call.starts_early &= gpu_.driver_version >= cuda::kFirstDriverToRecordEarlyStarts;
  return call;
}

}  // namespace npu::runtime
