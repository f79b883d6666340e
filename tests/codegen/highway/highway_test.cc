// Generated code against the reference. `--rand-seed=N` picks other cases.
#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <limits>
#include <map>
#include <optional>

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Program.h>
#include <sys/mman.h>
#include <unistd.h>

#include "codegen/highway/line_fit.h"
#include "codegen/highway/source.h"
#include "codegen/passes/optimize.h"
#include "runtime/host/highway/host_compiler.h"
#include "runtime/host/highway/shared_object.h"
#include "runtime/host/runner.h"
#include "support/arithmetic/scalar.h"
#include "support/base/file.h"
#include "support/base/text.h"
#include "tests/codegen/highway/sweeps.h"
#include "tests/harness/testing.h"

namespace npu::testing {
namespace {

uint64_t seed() { return 1 + doctest::getContextOptions()->rand_seed; }

// One graph, because most of a compile goes on reading Highway's headers.
Case every_case() {
  std::vector<Case> cases = {merge(rescale_cases(seed())),
                             merge(tiling_cases(seed())),
                             merge(table_cases(seed())),
                             merge(addition_cases(seed())),
                             merge(winograd_cases(seed())),
                             merge(winograd_limit_cases()),
                             merge(pooling_cases(seed())),
                             merge(broadcast_cases(seed())),
                             merge(run_cases(seed())),
                             merge(port_cases(seed())),
                             merge(extreme_cases(seed())),
                             merge(ordered_sum_cases(seed())),
                             longest_sum_case()};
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

// Calls `run(inputs, outputs)` for each sample, with every buffer fenced. Before its fence, each input and each output
// has that much slack.
template <typename Run>
Batch run_fenced(const ir::Graph& graph, const Batch& inputs, int64_t input_slack, int64_t output_slack,
                 const Run& run) {
  Batch outputs = make_outputs(graph.ports(graph.outputs), inputs);
  for (int64_t sample = 0; sample < inputs.samples; ++sample) {
    std::deque<Fenced> buffers;
    const auto fence = [&](const Batch& batch, int64_t more_bytes) {
      std::vector<void*> pointers(batch.arrays.size());
      for (size_t port = 0; port < pointers.size(); ++port) {
        Bytes contents(batch.sample(port, sample).size() + more_bytes, 0xa5);
        std::ranges::copy(batch.sample(port, sample), contents.begin());
        pointers[port] = buffers.emplace_back(contents).bytes().data();
      }
      return pointers;
    };
    const std::vector<void*> output_pointers = fence(outputs, output_slack);
    run(fence(inputs, input_slack).data(), output_pointers.data());
    for (size_t port = 0; port < outputs.arrays.size(); ++port) {
      const std::span<uint8_t> output = outputs.sample(port, sample);
      std::ranges::copy(buffers[port].bytes().first(output.size()), output.begin());
    }
  }
  return outputs;
}

void run_backwards(void* /*pool*/, highway::Work* work, void* context, int parts) {
  for (int part = parts - 1; part >= 0; --part) work(context, part);
}

// A part that stored outside its share would spoil one that came before it.
std::string difference_in_parts(const Case& test, const ir::Graph& graph, const highway::Options& options) {
  const highway::Program program = highway::generate(graph, options);
  const runtime::SharedObject code(runtime::compile_for_host(highway::loadable_source(program)));
  MESSAGE(std::string(code.function<highway::TargetFunction>(highway::kTargetSymbol)()));
  const Fenced constants(program.constants);
  const Fenced arena(Bytes(program.arena_bytes, 0xa5));
  const Fenced state(program.initial_state);
  const int64_t slack_bytes = options.inputs_have_slack ? highway::kSlackBytes : 0;
  const Batch outputs = run_fenced(graph, test.inputs, slack_bytes, 0, [&](const void* const* from, void* const* to) {
    const highway::Job job = {
        {constants.bytes().data(), arena.bytes().data(), state.bytes().data()}, from, to, run_backwards};
    code.function<highway::RunFunction>(highway::kRunSymbol)(job, {0, program.steps});
  });
  return difference_from_reference(test, outputs);
}

bool uses(const Case& test, std::string_view code, int threads = 1) {
  return highway::generate(test.graph, {.threads = threads}).model.find(code) != std::string::npos;
}

TEST_CASE("every case is exact, and stays inside its buffers, whole and in parts") {
  const Case test = every_case();
  const ir::Graph graph = optimize(test.graph);
  CHECK(difference_in_parts(test, graph, {}) == "");
  CHECK(difference_in_parts(test, graph, {.threads = 3, .inputs_have_slack = true}) == "");
}

TEST_CASE("every chain is exact in stripes") {
  const std::vector<Case> chains = chain_cases(seed());
  for (const Case& chain : chains) CHECK(uses(chain, "take_turns", 3));
  const Case test = merge(chains);
  CHECK(difference_in_parts(test, test.graph, {.threads = 3}) == "");
}

TEST_CASE("every case of picked rows is exact without its gather, unless that is another of the model's operators") {
  for (Case test : picked_row_cases(seed())) {
    CHECK_MESSAGE(!uses(test, "gather<"), test.name);
    for (ir::Operator& op : test.graph.operators) op.sources = {test.graph[op.output].name};
    CHECK_MESSAGE(uses(test, "gather<"), test.name);
  }
  const Case test = merge(picked_row_cases(seed()));
  CHECK(difference_in_parts(test, test.graph, {.threads = 3}) == "");
}

std::map<std::pair<ir::TensorId, int64_t>, Bytes> list_sightings(runtime::Runner& runner, const Case& test) {
  std::map<std::pair<ir::TensorId, int64_t>, Bytes> sightings;
  Batch outputs = make_outputs(test.graph.ports(test.graph.outputs), test.inputs);
  runner.watch(test.inputs, outputs, [&](const runtime::Sighting& seen) {
    if (std::ranges::count(test.graph.inputs, seen.tensor) > 0) return;
    sightings[{seen.tensor, seen.sample}].assign(seen.bytes.begin(), seen.bytes.end());
  });
  return sightings;
}

TEST_CASE("a large tensor takes little memory, and can be watched all the same") {
  const Case test = chain_cases(1).front();
  CHECK(highway::generate(test.graph).arena_bytes < test.graph[test.graph.operators[0].output].type.bytes());
  const auto expected = list_sightings(*runtime::make_reference_runner(test.graph, {}), test);
  for (const int threads : {1, 2}) {
    CHECK((list_sightings(*runtime::make_highway_runner(test.graph, {.threads = threads}), test) == expected));
  }
}

TEST_CASE("a map of floats copies neither its ports nor a side that is broadcast around its axes") {
  const std::vector<Case> cases = broadcast_cases(1);
  for (const auto& [index, test] : llvm::enumerate(cases)) {
    const bool has_gap = index == 0b0101;  // Its side has the first and the third axis alone.
    const int64_t steps = highway::generate(test.graph, {.inputs_have_slack = true}).steps;
    CHECK_MESSAGE(steps == (has_gap ? 2 : 1), test.name);
  }
}

TEST_CASE("a large input of i8 is copied only for a contraction") {
  const std::vector<Case> cases = port_cases(1);
  for (const Case& test : cases) {
    const highway::Program program = highway::generate(test.graph, {.inputs_have_slack = true});
    const bool starts_with_copy = program.milestones.front().steps.begin > 0;
    CHECK_MESSAGE(starts_with_copy == (&test == &cases.back()), test.name);
  }
}

TEST_CASE("Winograd's transform is used up to its limits, and no further") {
  for (const Case& test : winograd_cases(1)) CHECK_MESSAGE(uses(test, "winograd<"), test.name);
  const std::vector<Case> limits = winograd_limit_cases();
  for (size_t i = 0; i < limits.size(); ++i) CHECK(uses(limits[i], "winograd<") == (i < 2));
}

// Two samples become five, which all differ.
Case with_more_samples(Case test) {
  test.inputs.samples = 5;
  for (Array& array : test.inputs.arrays) {
    array.type.shape[0] = test.inputs.samples;
    array.data.resize(array.type.bytes());
    std::ranges::generate(array.data, [random = Random(1)]() mutable { return random.between(0, 255); });
  }
  return test;
}

TEST_CASE("threads share samples and steps, but a stateful model's samples stay in order") {
  const Case large = tiling_cases(1)[2];
  for (const Case& two_samples : {large, merge(std::vector{large, sweep("states").front()})}) {
    const Case test = with_more_samples(two_samples);
    const ir::Graph graph = optimize(test.graph);
    for (const int threads : {1, 2, 9}) {
      const auto runner = runtime::make_highway_runner(graph, {.threads = threads});
      for (int repeat = 0; repeat < 2; ++repeat) {
        Batch outputs = make_outputs(graph.ports(graph.outputs), test.inputs);
        runner->run(test.inputs, outputs);
        CHECK(difference_from_reference(test, outputs) == "");
      }
    }
  }
}

// Adds to the flags that pick the CPU, for as long as it lives.
class ScopedFlags {
 public:
  explicit ScopedFlags(std::string_view more) {
    if (const char* flags = std::getenv(kVariable)) saved_ = flags;
    setenv(kVariable, format("{} {}", saved_, more).c_str(), 1);
  }
  ScopedFlags(const ScopedFlags&) = delete;
  ScopedFlags& operator=(const ScopedFlags&) = delete;
  ~ScopedFlags() { setenv(kVariable, saved_.c_str(), 1); }

 private:
  static constexpr const char* kVariable = "NPU_HIGHWAY_FLAGS";
  std::string saved_ = "-march=native";
};

bool compiles_with_clang() {
  const runtime::SharedObject code(runtime::compile_for_host(R"(
extern "C" [[gnu::visibility("default")]] bool is_clang() { return __builtin_strstr(__VERSION__, "Clang"); }
)"));
  return code.function<bool()>("is_clang")();
}

bool keeps_denormals() {
  const volatile float least = std::numeric_limits<float>::denorm_min();
  return scalar::f32::to_bits(least + least) != 0;
}

// Ways in which a caller may have set up its floats.
const std::vector<void (*)()> kFloatSettings = {
    [] { std::fesetround(FE_UPWARD); }, [] { feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW); },
#ifdef __x86_64__
    [] { __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040); },  // Flushes denormals, as -ffast-math does.
    [] { __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x6000); },  // Only vectors round towards zero.
#endif
};

TEST_CASE("exported source needs nothing else, keeps names as text, and is exact under -ffast-math or refuses") {
  const Case test = merge(std::vector{merge(sweep("hostile_names")), merge(sweep("states")), merge(sweep("floats")),
                                      merge(sweep("f32_opcodes")), merge(sweep("conversions"))});
  const ir::Graph graph = optimize(test.graph);
  const highway::Exported exported = highway::export_model(graph, "my model");
  const ScopedFlags flags("-ffast-math -ffp-contract=fast -DHWY_COMPILE_ONLY_STATIC");
  std::optional<ScopedFlags> cure;
  if (compiles_with_clang()) {
    CHECK_CONTAINS(testing::error_of([&] { runtime::compile_for_host(exported.source); }), "add -fno-finite-math-only");
    cure.emplace("-fno-finite-math-only");
  }
  const runtime::SharedObject code(runtime::compile_for_host(exported.source + R"(
alignas(MY_MODEL_ALIGNMENT) static char arena[MY_MODEL_ARENA_BYTES], state[MY_MODEL_STATE_BYTES];
#pragma GCC visibility push(default)
extern "C" void reset() { my_model_reset(state); }
extern "C" void run(const void* const* inputs, void* const* outputs) { my_model_run(arena, state, inputs, outputs); }
)"));
  CHECK(keeps_denormals());
  for (const auto& [stream, set_up_floats] : llvm::enumerate(kFloatSettings)) {
    code.function<void()>("reset")();
    set_up_floats();
    const std::pair setting = {std::fegetround(), fegetexcept()};
    const int64_t slack_bytes = stream % 2;  // One byte leaves no buffer aligned.
    const Batch outputs = run_fenced(graph, test.inputs, slack_bytes, slack_bytes,
                                     code.function<void(const void* const*, void* const*)>("run"));
    const bool is_restored = setting == std::pair(std::fegetround(), fegetexcept());
    std::fesetenv(FE_DFL_ENV);
    CHECK(is_restored);
    CHECK(difference_from_reference(test, outputs) == "");
  }
}

// A program that takes each sample's inputs from its standard input, and writes its outputs.
std::string filter_source(const ir::Graph& graph) {
  const auto sizes = [&](const std::vector<ir::TensorId>& ids) {
    return join(ids, ", ", [&](ir::TensorId id) { return std::to_string(graph[id].type.bytes()); });
  };
  return highway::export_model(graph, "model", /*threads=*/3).source + format(R"(
#include <cstdio>
#include <vector>
alignas(MODEL_ALIGNMENT) static char arena[MODEL_ARENA_BYTES], state[MODEL_STATE_BYTES];
int main() {{
  const std::vector<size_t> input_sizes = {{{}}}, output_sizes = {{{}}};
  std::vector<void*> inputs, outputs;
  for (const size_t size : input_sizes) inputs.push_back(new char[size]);
  for (const size_t size : output_sizes) outputs.push_back(new char[size]);
  for (model_reset(state);;) {{
    for (size_t i = 0; i < inputs.size(); ++i) if (std::fread(inputs[i], input_sizes[i], 1, stdin) != 1) return 0;
    model_run(arena, state, inputs.data(), outputs.data());
    for (size_t i = 0; i < outputs.size(); ++i) std::fwrite(outputs[i], output_sizes[i], 1, stdout);
  }}
}})",
                                                                              sizes(graph.inputs),
                                                                              sizes(graph.outputs));
}

// The soak names a script that builds the source it is given for another CPU, and runs it in an emulator. It may do so
// several times, on several lengths of vector.
TEST_CASE("another CPU is exact too" * doctest::skip(std::getenv("NPU_CROSS_RUNNER") == nullptr)) {
  const Case test = merge(std::vector{every_case(), merge(chain_cases(seed()))});
  const ir::Graph graph = optimize(test.graph);
  Bytes stream;
  for (int64_t sample = 0; sample < test.inputs.samples; ++sample) {
    for (size_t port = 0; port < graph.inputs.size(); ++port) {
      std::ranges::copy(test.inputs.sample(port, sample), std::back_inserter(stream));
    }
  }
  write_file("cross.cc", filter_source(graph));
  write_file("cross.in", stream);
  write_file("cross.out", "");
  const llvm::StringRef runner = std::getenv("NPU_CROSS_RUNNER");
  REQUIRE(llvm::sys::ExecuteAndWait(runner, {runner, "cross.cc", "cross.in"}, std::nullopt,
                                    {"", "cross.out", std::nullopt}) == 0);

  const FileContents written = read_file("cross.out");
  ByteSpan rest = written.bytes();
  for (int run = 0; run == 0 || !rest.empty(); ++run) {
    Batch outputs = make_outputs(graph.ports(graph.outputs), test.inputs);
    for (int64_t sample = 0; sample < test.inputs.samples; ++sample) {
      for (size_t port = 0; port < graph.outputs.size(); ++port) {
        const std::span<uint8_t> output = outputs.sample(port, sample);
        REQUIRE(rest.size() >= output.size());
        std::ranges::copy(rest.first(output.size()), output.begin());
        rest = rest.subspan(output.size());
      }
    }
    CHECK_MESSAGE(difference_from_reference(test, outputs) == "", "run ", run);
  }
}

// How many of the staircase's inputs the line gets wrong.
int count_misses(const highway::Staircase& stairs, highway::Line line) {
  const auto rescale = stairs.rounds_twice ? scalar::rescale : scalar::rescale_once;
  const auto clamp = [&](int64_t x) { return std::clamp(x, stairs.outputs.min, stairs.outputs.max); };
  int misses = 0;
  for (int64_t x = stairs.inputs.min; x <= stairs.inputs.max; ++x) {
    const auto input = static_cast<float>(x);
    const float height =
        std::fma(input, line.slope, stairs.outputs.min < 0 ? std::copysign(line.intercept, input) : line.intercept);
    if (clamp(static_cast<int64_t>(height)) != clamp(rescale(x, stairs.multiplier, stairs.shift))) ++misses;
  }
  return misses;
}

TEST_CASE("most rescales to a byte have a line, and a line is right for every input") {
  constexpr int kTries = 200;
  Random random(seed());
  int lines = 0;
  for (int i = 0; i < kTries; ++i) {
    const int64_t least = random.pick({0, -128, -255, -3});
    const highway::Staircase stairs = {static_cast<int32_t>(random.between(1 << 30, INT32_MAX)),
                                       static_cast<int32_t>(random.between(-9, 1)),
                                       i % 4 != 0,
                                       {-random.between(0, 99'999), random.between(0, 199'999)},
                                       {least, least + 255}};
    const std::optional<highway::Line> line = highway::fit_line(stairs);
    if (!line) continue;
    ++lines;
    CHECK(count_misses(stairs, *line) == 0);
  }
  CHECK(lines > kTries * 3 / 4);
}

TEST_CASE("most additions of bytes have a plane") {
  const std::vector<Case> cases = addition_cases(1);
  const auto has_plane = [](const Case& test) { return uses(test, "plane("); };
  CHECK(std::ranges::count_if(cases, has_plane) > std::ssize(cases) / 2);
}

TEST_CASE("more operators of the same kinds need no more source") {
  const Case layer = tiling_cases(1).front();
  const highway::Program once = highway::generate(layer.graph);
  const highway::Program often = highway::generate(merge(std::vector(100, layer)).graph);
  CHECK(often.steps == 100 * once.steps);
  CHECK(often.model == once.model);
}

}  // namespace
}  // namespace npu::testing
