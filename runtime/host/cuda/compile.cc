#include "runtime/host/cuda/compile.h"

#include <llvm/Support/ThreadPool.h>

#include "runtime/host/cuda/nvrtc.h"
#include "support/base/text.h"

namespace npu::runtime {
namespace {

// Each module pays for reading the templates again, but a long one leaves the other cores idle at the end.
constexpr int64_t kMostKernelsInModule = 24;

}  // namespace

GpuFacts find_usable_gpu() {
  const int nvrtc_version = nvrtc_major_version();
  GpuFacts gpu = find_gpu();
  if (gpu.architecture < cuda::kOldestArchitecture) {
    fail("{} is sm_{}, and sm_{} or later is needed", gpu.name, gpu.architecture, cuda::kOldestArchitecture);
  }
  if (!nvrtc_supports(gpu.architecture)) fail("{} is sm_{}, which needs a newer NVRTC", gpu.name, gpu.architecture);
  if (const int driver_version = gpu.driver_version / 1000; driver_version < nvrtc_version) {
    fail("the driver is for CUDA {}, and cannot run code from NVRTC {}", driver_version, nvrtc_version);
  }
  return gpu;
}

std::vector<Module> compile_kernels(std::span<const cuda::Kernel> kernels, int architecture) {
  const std::string library = cuda::kernel_library();
  llvm::DefaultThreadPool pool;
  const size_t share = std::min(ceil_div(kernels.size(), pool.getMaxConcurrency()), kMostKernelsInModule);

  std::vector<std::shared_future<Module>> pending;
  for (size_t first = 0; first < kernels.size(); first += share) {
    const auto part = kernels.subspan(first, std::min(share, kernels.size() - first));
    pending.push_back(pool.async([&library, part, architecture] {
      const std::string source = library + join(part, "", [](const cuda::Kernel& kernel) { return kernel.source; });
      return Module{part, compile_cubin(source, architecture)};
    }));
  }
  std::vector<Module> modules(pending.size());
  std::ranges::transform(pending, modules.begin(), [](const auto& each) { return each.get(); });
  return modules;
}

}  // namespace npu::runtime
