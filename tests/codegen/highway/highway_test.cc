// Generated code against the reference. `--rand-seed=N` picks other cases.
#include <algorithm>
#include <cstdlib>
#include <deque>

#include <sys/mman.h>
#include <unistd.h>

#include "codegen/highway/generate.h"
#include "codegen/highway/kernels/layout.h"
#include "codegen/passes/optimize.h"
#include "runtime/host/highway/host_compiler.h"
#include "runtime/host/runner.h"
#include "tests/codegen/highway/sweeps.h"
#include "tests/harness/testing.h"

namespace npu::testing {
namespace {

uint64_t seed() { return 1 + doctest::getContextOptions()->rand_seed; }

// One graph, because most of a compile goes on reading Highway's headers.
Case every_case() {
  std::vector<Case> cases = {merge(rescale_cases(seed())), merge(tiling_cases(seed()))};
  for (const std::string& name : sweep_names()) cases.push_back(merge(sweep(name, seed())));
  return merge(cases);
}

// Memory that ends where a page that faults begins.
class Fenced {
 public:
  explicit Fenced(ByteSpan contents) : size_(round_up(std::ssize(contents), getpagesize()) + getpagesize()) {
    pages_ = static_cast<uint8_t*>(mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    uint8_t* const fence = pages_ + size_ - getpagesize();
    REQUIRE(mprotect(fence, getpagesize(), PROT_NONE) == 0);
    bytes_ = {fence - contents.size(), fence};
    std::ranges::copy(contents, bytes_.begin());
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(pages_, size_); }

  std::span<uint8_t> bytes() const { return bytes_; }

 private:
  int64_t size_;
  uint8_t* pages_;
  std::span<uint8_t> bytes_;
};

// Calls `run(inputs, outputs)` for each sample, with every buffer fenced.
template <typename Run>
Batch run_fenced(const ir::Graph& graph, const Batch& inputs, const Run& run) {
  Batch outputs = make_outputs(graph.ports(graph.outputs), inputs);
  for (int64_t sample = 0; sample < inputs.samples; ++sample) {
    std::deque<Fenced> buffers;
    const auto fence = [&](const Batch& batch) {
      std::vector<void*> pointers(batch.arrays.size());
      for (size_t port = 0; port < pointers.size(); ++port) {
        pointers[port] = buffers.emplace_back(batch.sample(port, sample)).bytes().data();
      }
      return pointers;
    };
    const std::vector<void*> output_pointers = fence(outputs);
    run(fence(inputs).data(), output_pointers.data());
    for (size_t port = 0; port < outputs.arrays.size(); ++port) {
      std::ranges::copy(buffers[port].bytes(), outputs.sample(port, sample).begin());
    }
  }
  return outputs;
}

// Returns the name of the Highway target that ran.
std::string check_exact(const Case& test) {
  const ir::Graph graph = optimize(test.graph);
  highway::Program program = highway::generate(graph);
  const runtime::SharedObject code(runtime::compile_for_host(program.source));
  program.constants.resize(round_up(std::ssize(program.constants), highway::kAlignment));
  const Fenced constants(program.constants);
  const Fenced arena(Bytes(program.arena_bytes, 0xa5));
  const Batch outputs = run_fenced(graph, test.inputs, [&](const void* const* from, void* const* to) {
    code.function<highway::RunFunction>(highway::kRunSymbol)(constants.bytes().data(), arena.bytes().data(), from, to,
                                                             nullptr, nullptr);
  });
  CHECK(difference_from_reference(test, outputs) == "");
  return code.function<highway::TargetFunction>(highway::kTargetSymbol)();
}

TEST_CASE("every case is exact on this CPU, and stays inside its buffers") { MESSAGE(check_exact(every_case())); }

#ifdef __x86_64__
// These are built with -O1 to save time. The soak builds them as users do.
std::string check_exact_with(const char* flags) {
  setenv("NPU_HIGHWAY_FLAGS", flags, 1);
  const std::string target = check_exact(every_case());
  unsetenv("NPU_HIGHWAY_FLAGS");
  return target;
}

TEST_CASE("and on 256 bits" * doctest::skip(__builtin_cpu_supports("avx2") == 0)) {
  CHECK(check_exact_with("-march=haswell -maes -O1") == "AVX2");
}

TEST_CASE("and on 128 bits" * doctest::skip(__builtin_cpu_supports("aes") == 0)) {
  CHECK(check_exact_with("-march=westmere -maes -O1") == "SSE4");
}
#endif

TEST_CASE("threads share out the samples, however many there are of each") {
  Case test = sweep("networks").front();
  for (Array& array : test.inputs.arrays) {  // Two samples become six, which all differ.
    array.type.shape[0] *= 3;
    array.data.resize(array.type.bytes());
    std::ranges::generate(array.data, [random = Random(1)]() mutable { return random.between(0, 255); });
  }
  test.inputs.samples *= 3;
  const ir::Graph graph = optimize(test.graph);
  for (const int threads : {1, 2, 9}) {
    Batch outputs = make_outputs(graph.ports(graph.outputs), test.inputs);
    runtime::make_highway_runner(graph, {.threads = threads})->run(test.inputs, outputs);
    CHECK(difference_from_reference(test, outputs) == "");
  }
}

TEST_CASE("standalone source needs nothing else, and names stay text in it") {
  const Case test = merge(sweep("hostile_names"));
  const ir::Graph graph = optimize(test.graph);
  const runtime::SharedObject code(runtime::compile_for_host(highway::generate_standalone(graph) + R"(
extern "C" [[gnu::visibility("default")]] void run(const void* const* inputs, void* const* outputs) {
  alignas(64) static char arena[npu_model_arena_bytes];
  npu_model_run(arena, inputs, outputs);
})"));
  const auto run = code.function<void(const void* const*, void* const*)>("run");
  CHECK(difference_from_reference(test, run_fenced(graph, test.inputs, run)) == "");
}

TEST_CASE("a model with one kind of layer has one expression") {
  const Case layer = tiling_cases(1).front();
  const std::string source = highway::generate(merge(std::vector{layer, layer}).graph).source;
  CHECK_CONTAINS(source, "struct Expression0");
  CHECK(source.find("struct Expression1") == std::string::npos);
}

}  // namespace
}  // namespace npu::testing
