// The driver against the emulated board. Every buffer lies in one memory, with guard bytes between, and each test ends
// by checking that those and the image are as they were.
#include <algorithm>
#include <array>
#include <map>

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/CRC.h>
#include <llvm/Support/FileUtilities.h>

#include "asm/assemble/assembler.h"
#include "asm/link/linker.h"
#include "emu/emulator.h"
#include "isa/lib/configuration.h"
#include "runtime/device/npu_emulated_board.h"
#include "runtime/driver/npu_driver.h"
#include "runtime/image/image.h"
#include "support/base/file.h"
#include "tests/emu/run.h"

namespace npu::firmware {
namespace {

using Span = std::span<uint8_t>;
using Sample = std::array<int8_t, 4>;

constexpr uint32_t kTimeout = 2000;
constexpr uint8_t kGuard = 0xa5;
constexpr size_t kLine = 32;

constexpr std::string_view kDeclarations = R"(
  .input x, i8, [4], name="in", scale=0.5, zero_point=-3
  .output y, i8, [1, 4]
  .buffer a, 4
  .buffer b, 4
  .buffer spill, 40, space=global
  .data
sum: .byte 10, 20, 0, 0
  .text
)";

// Adds its input to its state, by way of the arena, and gives the sum.
constexpr std::string_view kAccumulate = R"(
  DMA_LOAD a, x, 4
  DMA_STORE spill + 36, a, 4
  DMA_LOAD b, spill + 36, 4
  DMA_LOAD a, sum, 4
  VADD a, a, b, 4
  DMA_STORE sum, a, 4
  DMA_STORE y, a, 4
)";

Executable link_program(std::string_view code, std::string_view cpu = "", std::string_view script = "") {
  Diagnostics diagnostics;
  const std::string source = format("{}{}", kDeclarations, code);
  const Bytes object =
      object::write_elf(assemble::assemble({"t.s", source}, {.cpu = isa::find_cpu(cpu)}, diagnostics).object);
  const link::Options options{
      .inputs = {{"t.o"}}, .scripts = {"t.ld"}, .memory_files = {{"t.o", object}, {"t.ld", as_bytes(script)}}};
  return parse_executable(link::link(options).output, "t.elf");
}

void seal(Span image) {
  const Span covered = image.subspan(offsetof(NpuImage, bytes));
  store(&image[offsetof(NpuImage, checksum)], llvm::crc32({covered.data(), covered.size()}));
}

class Bench {
 public:
  explicit Bench(const Executable& program) {
    const Bytes bytes = make_image(program).bytes;
    image = take(bytes.size());
    std::ranges::copy(bytes, image.begin());
    REQUIRE(npu_open(&npu, board) == kNpuSuccess);
  }
  explicit Bench(std::string_view code = kAccumulate) : Bench(link_program(code)) {}

  ~Bench() {
    npu_emulated_board_destroy(board);
    for (const Span buffer : taken_) std::ranges::fill(buffer, kGuard);
    CHECK(std::ranges::count(memory, kGuard) == std::ssize(memory));
  }

  Span take(size_t bytes) {
    const Span buffer = Span(memory).subspan(used_ + kLine, bytes);
    used_ += kLine + round_up(bytes, kLine);
    return taken_.emplace_back(buffer);
  }

  NpuResult load() { return npu_load(&model, &npu, image.data(), image.size()); }

  NpuResult bind() {
    const NpuResult result = load();
    return result != kNpuSuccess ? result
                                 : npu_bind(&instance, &model, arena.data(), arena.size(), state.data(), state.size());
  }

  NpuResult run(const Sample& sample = {}) {
    store(x.data(), sample);
    const Bytes before(image.begin(), image.end());
    const NpuResult result = npu_run(&npu, &job, kTimeout);
    CHECK(npu::load<Sample>(x.data()) == sample);
    CHECK(std::ranges::equal(image, before));
    return result;
  }

  Sample answer(const Sample& sample) {
    REQUIRE(run(sample) == kNpuSuccess);
    return npu::load<Sample>(y.data());
  }

  NpuImage& header() const { return *reinterpret_cast<NpuImage*>(image.data()); }

 private:
  std::vector<Span> taken_;
  size_t used_ = 0;

 public:
  alignas(kLine) std::array<uint8_t, 4096> memory = [] {
    std::array<uint8_t, 4096> guards{};
    guards.fill(kGuard);
    return guards;
  }();
  Span arena = take(40), state = take(4), x = take(4), y = take(4), image;

  NpuBoard* board = npu_emulated_board_create(nullptr);
  Npu npu{};
  NpuModel model{};
  NpuInstance instance{};
  NpuInput input{x.data(), x.size()};
  NpuOutput output{y.data(), y.size()};
  NpuJob job{&instance, &input, 1, &output, 1};
};

TEST_CASE("state lasts from run to run, belongs to one instance, and can be reset") {
  Bench bench;
  REQUIRE(bench.bind() == kNpuSuccess);
  NpuInstance other{};
  REQUIRE(npu_bind(&other, &bench.model, bench.arena.data(), 40, bench.take(4).data(), 4) == kNpuSuccess);

  CHECK(bench.answer({1, 2, 3, 4}) == Sample{11, 22, 3, 4});
  bench.job.instance = &other;
  CHECK(bench.answer({5, 5, 5, 5}) == Sample{15, 25, 5, 5});
  bench.job.instance = &bench.instance;
  CHECK(bench.answer({1, 2, 3, 4}) == Sample{12, 24, 6, 8});
  npu_reset_state(&bench.instance);
  CHECK(bench.answer({0, 0, 0, 0}) == Sample{10, 20, 0, 0});
}

TEST_CASE("an image runs at any aligned address, under any script") {
  for (const char* script :
       {"", "SECTIONS { .data 0x103 : { *(.data) } .text : { *(.text) } .bss : { *(.port.y) *(.bss) *(.port.x) } }"}) {
    Bench bench(link_program(kAccumulate, "", script));
    bench.arena = bench.take(bench.header().arena_bytes);
    bench.state = bench.take(bench.header().state_bytes);
    const Span moved = bench.take(bench.image.size() + kNpuAlignment).subspan(kNpuAlignment);
    std::ranges::swap_ranges(bench.image, moved);
    bench.image = moved;
    REQUIRE(bench.bind() == kNpuSuccess);
    CHECK(bench.answer({1, 2, 3, 4}) == Sample{11, 22, 3, 4});
  }
}

TEST_CASE("a loaded image describes its tensors") {
  Bench bench;
  REQUIRE(npu_load(&bench.model, &bench.npu, bench.image.data(), bench.image.size() + 100) == kNpuSuccess);
  const NpuTensor& input = *npu_input(&bench.model, 0);
  CHECK(npu_tensor_name(&bench.model, &input) == std::string("in"));
  CHECK((input.type == kNpuI8 && input.is_quantized == 1 && input.scale == 0.5F && input.zero_point == -3));
  const NpuTensor& output = *npu_output(&bench.model, 0);
  CHECK((output.is_quantized == 0 && output.rank == 2 && output.shape[1] == 4 && output.bytes == 4));
  CHECK(npu_input(&bench.model, 1) == nullptr);
  CHECK(npu_output(&bench.model, 1) == nullptr);
}

TEST_CASE("the counters are the emulator's") {
  const emu::Statistics expected = testing::run(link_program(kAccumulate)).statistics;
  Bench bench;
  REQUIRE(bench.bind() == kNpuSuccess);
  REQUIRE(bench.run() == kNpuSuccess);
  CHECK(bench.npu.report.cycles == expected.cycles);
  const std::map<std::string, NpuEngine> engines{
      {"load", kNpuLoadEngine}, {"store", kNpuStoreEngine}, {"matrix", kNpuMatrixEngine}, {"vector", kNpuVectorEngine}};
  for (const auto& [name, busy] : expected.engines) CHECK(bench.npu.report.busy_cycles[engines.at(name)] == busy);
}

TEST_CASE("a board with slow memories takes any image, and counts the emulator's cycles") {
  Executable program = link_program(kAccumulate);
  Bench bench(program);
  program.configuration.own_speeds = {{{{2, 1000}}, {{3, 10}}, {{5, 300}}, {{7, 700}}, {{11, 40}}}};
  llvm::SmallString<64> path;
  REQUIRE(!llvm::sys::fs::createTemporaryFile("board", "cfg", path));
  const llvm::FileRemover remover(path);
  std::string settings = "name=" + isa::spell_configuration(program.configuration, isa::built_in_configurations());
  std::ranges::replace(settings, ',', '\n');
  write_file(path.c_str(), settings);
  npu_emulated_board_destroy(std::exchange(bench.board, npu_emulated_board_create(path.c_str())));

  REQUIRE(npu_open(&bench.npu, bench.board) == kNpuSuccess);
  REQUIRE(bench.bind() == kNpuSuccess);
  REQUIRE(bench.run() == kNpuSuccess);
  CHECK(bench.npu.report.cycles == testing::run(program).statistics.cycles);
}

TEST_CASE("a change to any bit of an image is found") {
  Bench bench;
  for (size_t bit = 0; bit < bench.image.size() * 8; ++bit) {
    bench.image[bit / 8] ^= 1 << bit % 8;
    const bool is_longer = bench.header().bytes > bench.image.size();
    CHECK(bench.load() == (bit < 32 ? kNpuNotAnImage : is_longer ? kNpuTruncatedImage : kNpuCorruptImage));
    bench.image[bit / 8] ^= 1 << bit % 8;
  }
  CHECK(npu_bind(&bench.instance, &bench.model, bench.arena.data(), 40, bench.state.data(), 4) == kNpuNotAnImage);
  CHECK(bench.run() == kNpuNotAnImage);
}

TEST_CASE("an image that is cut short, misplaced, missing or too new is refused") {
  Bench bench;
  for (size_t bytes = 0; bytes < bench.image.size(); ++bytes) {
    CHECK(npu_load(&bench.model, &bench.npu, bench.image.data(), bytes) ==
          (bytes < 4 ? kNpuNotAnImage : kNpuTruncatedImage));
  }
  CHECK(npu_load(&bench.model, &bench.npu, bench.image.data() + 4, 200) == kNpuMisaligned);
  CHECK(npu_load(&bench.model, &bench.npu, nullptr, 200) == kNpuNotAnImage);
  ++bench.header().version;
  seal(bench.image);
  CHECK(bench.load() == kNpuNewerImage);
}

TEST_CASE("an image for another machine is refused, but one for an older revision is not") {
  CHECK(Bench(link_program(kAccumulate, "pulse-1k")).load() == kNpuWrongMachine);
  for (const auto field :
       {&NpuMachine::isa, &NpuMachine::revision, &NpuMachine::array_size, &NpuMachine::scratchpad_bytes,
        &NpuMachine::accumulator_bytes, &NpuMachine::bus_bytes, &NpuMachine::latency_cycles}) {
    for (const int change : {-1, 1}) {
      Bench bench;
      bench.header().machine.*field += change;
      seal(bench.image);
      CHECK(bench.load() == (field == &NpuMachine::revision && change < 0 ? kNpuSuccess : kNpuWrongMachine));
    }
  }
}

TEST_CASE("a senseless image with a right checksum stays inside its buffers") {
  const Executable program = link_program(kAccumulate);
  const size_t words = make_image(program).bytes.size() / 4;
  std::map<NpuResult, int> results;
  for (size_t word = offsetof(NpuImage, version) / 4; word < words; ++word) {
    for (const uint32_t change : {1U, 4U, 0x40U, 0x10000U, 0x20000U, 0x80000000U, 0xfffffffcU, 0xffffffffU}) {
      Bench bench(program);
      store(&bench.image[word * 4], load<uint32_t>(&bench.image[word * 4]) + change);
      seal(bench.image);
      const NpuResult result = bench.bind();
      if (const NpuTensor* input = npu_input(&bench.model, 0)) CHECK(input->rank <= kNpuMaxRank);
      ++results[result == kNpuSuccess ? bench.run() : result];
    }
  }
  for (const NpuResult result : {kNpuSuccess, kNpuCorruptImage, kNpuTooSmall, kNpuProgramFault})
    CHECK(results[result] > 0);
}

TEST_CASE("a misaligned, short or overlapping arena or state is refused") {
  Bench bench;
  REQUIRE(bench.load() == kNpuSuccess);
  uint8_t* arena = bench.arena.data();
  uint8_t* state = bench.state.data();
  const auto bind = [&](auto... buffers) { return npu_bind(&bench.instance, &bench.model, buffers...); };
  CHECK(bind(arena + 8, 40, state, 4) == kNpuMisaligned);
  CHECK(bind(arena, 40, state + 1, 4) == kNpuMisaligned);
  CHECK(bind(arena, 39, state, 4) == kNpuTooSmall);
  CHECK(bind(arena, 40, state, 3) == kNpuTooSmall);
  CHECK(bind(arena, 40, nullptr, 4) == kNpuTooSmall);
  CHECK(bind(arena, 40, arena + 32, 4) == kNpuOverlap);
  CHECK(bind(arena, 40, bench.image.data(), 4) == kNpuOverlap);
  CHECK(bench.run() == kNpuNotAnImage);
  CHECK(bench.state[0] == kGuard);
}

TEST_CASE("inputs and outputs that do not suit the model are refused") {
  Bench bench;
  REQUIRE(bench.bind() == kNpuSuccess);
  const auto run_with = [&](auto& field, auto value) {
    const auto before = std::exchange(field, value);
    const NpuResult result = bench.run();
    field = before;
    return result;
  };
  CHECK(run_with(bench.job.input_count, 0) == kNpuWrongTensors);
  CHECK(run_with(bench.job.output_count, 2) == kNpuWrongTensors);
  CHECK(run_with(bench.input.bytes, 5) == kNpuWrongTensors);
  CHECK(run_with(bench.input.data, nullptr) == kNpuWrongTensors);
  CHECK(run_with(bench.output.bytes, 3) == kNpuTooSmall);
  CHECK(run_with(bench.output.data, bench.x.data() + 3) == kNpuOverlap);
  CHECK(run_with(bench.output.data, bench.x.data() - 3) == kNpuOverlap);
  CHECK(run_with(bench.output.data, bench.image.data()) == kNpuOverlap);
  CHECK(run_with(bench.input.data, bench.arena.data() + 39) == kNpuOverlap);
  CHECK(npu_wait(&bench.npu, kTimeout) == kNpuNoRun);
  CHECK(run_with(bench.input.data, bench.image.data()) == kNpuSuccess);

  Bench wide(".input z, i32, [1]\nHALT");
  REQUIRE(wide.bind() == kNpuSuccess);
  const NpuInput inputs[] = {wide.input, {wide.take(8).data() + 2, 4}};
  wide.job = {&wide.instance, inputs, 2, &wide.output, 1};
  CHECK(wide.run() == kNpuMisaligned);
}

TEST_CASE("a hung program times out in its layer, and the NPU then works again") {
  for (const char* hang : {"spin: JUMP spin", "WAIT load, 3", "WAIT scalar, 3"}) {
    Bench bench(format(".sync manual\n.layer \"first\"\nNOP\n.layer \"stuck\"\n{}\n.layer \"last\"\nHALT", hang));
    REQUIRE(bench.bind() == kNpuSuccess);
    CHECK(bench.run() == kNpuTimeout);
    CHECK(bench.npu.report.layer == std::string("stuck"));
    CHECK(bench.npu.report.address == 4);

    Bench sound;
    REQUIRE(sound.bind() == kNpuSuccess);
    CHECK(npu_run(&bench.npu, &sound.job, kTimeout) == kNpuSuccess);
  }
}

TEST_CASE("a run that is abandoned writes nothing afterwards") {
  Bench bench;
  REQUIRE(bench.bind() == kNpuSuccess);
  CHECK(npu_run(&bench.npu, &bench.job, 1) == kNpuTimeout);
  const auto memory = bench.memory;
  for (int wait = 0; wait < 100; ++wait) bench.board->read_register(bench.board->context, kNpuCommandRegister);
  CHECK(bench.memory == memory);
  CHECK(bench.y[0] == kGuard);
}

TEST_CASE("a fault gives its cause and its layer") {
  struct Case {
    const char* code;
    NpuCause cause;
    const char* message;
  };
  for (const auto& [code, cause, message] : {
           Case{"NOP\n.long 0", kNpuInstructionFault, "illegal instruction"},
           Case{"LI r1, 1\nDMA_STORE y(r1), a, 4", kNpuAddressFault, "runs out of"},
           Case{"LI r1, 1\nVADD a(r1), a, a, 1, type=i16", kNpuAlignmentFault, "not a multiple of 2"},
           Case{"LI r1, x\nDMA_STORE 0(r1), a, 4", kNpuWriteFault, "read-only"},
           Case{"again: CALL again", kNpuControlFault, "nest more than"},
           Case{"DMA_LOAD a, spill, 4", kNpuEmulatorFault, "nothing has written"},
       }) {
    INFO(std::string(code));
    Bench bench(format(".sync manual\n.layer \"first\"\nNOP\n.layer \"wrong\"\n{}\n.layer \"last\"\nHALT", code));
    REQUIRE(bench.bind() == kNpuSuccess);
    CHECK(bench.run() == kNpuProgramFault);
    CHECK(bench.npu.report.cause == cause);
    CHECK(bench.npu.report.layer == std::string("wrong"));
    CHECK_CONTAINS(npu_emulated_board_message(bench.board), message);
  }
}

TEST_CASE("polling gives a run's result once") {
  Bench bench;
  REQUIRE(bench.bind() == kNpuSuccess);
  REQUIRE(npu_start(&bench.npu, &bench.job) == kNpuSuccess);
  CHECK(npu_start(&bench.npu, &bench.job) == kNpuBusy);
  NpuResult result = npu_poll(&bench.npu);
  CHECK(result == kNpuBusy);
  while (result == kNpuBusy) result = npu_poll(&bench.npu);
  CHECK(result == kNpuSuccess);
  CHECK(npu_poll(&bench.npu) == kNpuNoRun);
}

TEST_CASE("each run that ends interrupts once, and a hung one still times out") {
  struct Handler {
    const Npu* npu;
    int calls = 0;
  };
  const auto handle = [](void* argument) {
    npu_handle_interrupt(static_cast<Handler*>(argument)->npu);
    ++static_cast<Handler*>(argument)->calls;
  };
  for (const auto& [code, result] : std::map<std::string_view, NpuResult>{
           {kAccumulate, kNpuSuccess}, {".sync manual\n.long 0", kNpuProgramFault}, {"spin: JUMP spin", kNpuTimeout}}) {
    Bench bench(code);
    Handler handler{&bench.npu};
    npu_emulated_board_connect(bench.board, handle, &handler);
    REQUIRE(bench.bind() == kNpuSuccess);
    for (int runs = 1; runs <= 2; ++runs) {
      CHECK(bench.run() == result);
      CHECK(handler.calls == (result == kNpuTimeout ? 0 : runs));
    }
  }
}

TEST_CASE("a handler can take the result itself, and is not interrupted as it does") {
  Bench bench;
  const auto handle = [](void* npu) { CHECK(npu_poll(static_cast<Npu*>(npu)) == kNpuSuccess); };
  npu_emulated_board_connect(bench.board, handle, &bench.npu);
  REQUIRE(bench.bind() == kNpuSuccess);
  REQUIRE(npu_start(&bench.npu, &bench.job) == kNpuSuccess);
  bench.board->wait_for_interrupt(bench.board->context);
  CHECK(npu_poll(&bench.npu) == kNpuNoRun);
}

TEST_CASE("a board that could not be made has no device, whatever is asked of it") {
  Bench bench;
  Npu npu{};
  NpuModel model{};
  const NpuJob job{};
  npu_emulated_board_connect(nullptr, nullptr, nullptr);
  CHECK(npu_open(&npu, nullptr) == kNpuNoDevice);
  CHECK(npu_load(&model, &npu, bench.image.data(), bench.image.size()) == kNpuNoDevice);
  CHECK(npu_run(&npu, &job, 1) == kNpuNoDevice);
  CHECK(npu_wait(&npu, 1) == kNpuNoRun);
  npu_handle_interrupt(&npu);
  CHECK(npu_reset(&npu) == kNpuNoDevice);
  CHECK(std::string_view(npu_emulated_board_message(nullptr)).empty());
}

TEST_CASE("a board with no NPU, or one that never obeys, is reported") {
  NpuBoard board{.write_register = [](void*, uint32_t, uint32_t) {},
                 .microseconds = [](void* clock) { return *static_cast<uint32_t*>(clock) += 1000; }};
  uint32_t clock = UINT32_MAX - 5000;
  board.context = &clock;
  Npu npu{};
  board.read_register = [](void*, uint32_t) { return 0U; };
  CHECK(npu_open(&npu, &board) == kNpuNoDevice);
  board.read_register = [](void*, uint32_t) { return uint32_t{kNpuIdentity}; };
  CHECK(npu_open(&npu, &board) == kNpuNoDevice);
  CHECK(clock > 1'000'000);
}

// A cache that holds everything: the bench's memory is what the CPU sees, and the NPU gets a second one.
struct Cache {
  explicit Cache(Bench& cached) : bench(cached), inner(*cached.board), ram(cached.memory.size(), kGuard) {
    board = {.context = this, .cache_line_bytes = kLine};
    board.read_register = [](void* self, uint32_t at) {
      return of(self).inner.read_register(of(self).inner.context, at);
    };
    board.write_register = [](void* self, uint32_t at, uint32_t value) { of(self).write_register(at, value); };
    board.microseconds = [](void* self) { return of(self).inner.microseconds(of(self).inner.context); };
    board.clean_cache = [](void* self, const void* start, size_t bytes) {
      of(self).copy_lines(of(self).bench.memory.data(), of(self).ram.data(), start, bytes);
    };
    board.invalidate_cache = [](void* self, const void* start, size_t bytes) {
      of(self).copy_lines(of(self).ram.data(), of(self).bench.memory.data(), start, bytes);
    };
  }

  static Cache& of(void* self) { return *static_cast<Cache*>(self); }

  void copy_lines(const uint8_t* from, uint8_t* to, const void* start, size_t bytes) const {
    const int64_t offset = static_cast<const uint8_t*>(start) - bench.memory.data();
    const int64_t first = offset / kLine * kLine;
    std::copy(from + first, from + round_up(offset + bytes, kLine), to + first);
  }

  void write_register(uint32_t at, uint32_t value) {
    const uint32_t field = at >= kNpuWindowsRegister ? at % kNpuWindowStride : 0;
    if (field == kNpuWindowBase) low_half = value;
    if (field != kNpuWindowBase + 4) return inner.write_register(inner.context, at, value);
    const uint64_t offset = (uint64_t{value} << 32 | low_half) - reinterpret_cast<uintptr_t>(bench.memory.data());
    const uint64_t base = reinterpret_cast<uintptr_t>(ram.data()) + offset;
    inner.write_register(inner.context, at - 4, base);
    inner.write_register(inner.context, at, base >> 32);
  }

  Bench& bench;
  NpuBoard inner;
  NpuBoard board{};
  Bytes ram;
  uint32_t low_half = 0;
};

TEST_CASE("behind a cache, buffers must own their lines, and results are the same") {
  Bench bench;
  Cache cache(bench);
  REQUIRE(npu_open(&bench.npu, &cache.board) == kNpuSuccess);
  CHECK(bench.bind() == kNpuTooSmall);
  bench.state = bench.take(kLine);
  bench.arena = bench.take(96).subspan(16);
  CHECK(bench.bind() == kNpuMisaligned);
  bench.arena = bench.take(NPU_WHOLE_LINES(40, kLine));
  REQUIRE(bench.bind() == kNpuSuccess);
  CHECK(bench.run() == kNpuTooSmall);

  bench.y = bench.take(kLine);
  bench.output = {bench.y.data(), kLine};
  CHECK(bench.answer({1, 2, 3, 4}) == Sample{11, 22, 3, 4});
  CHECK(bench.answer({1, 1, 1, 1}) == Sample{12, 23, 4, 5});
  npu_reset_state(&bench.instance);
  CHECK(bench.answer({1, 1, 1, 1}) == Sample{11, 21, 1, 1});
}

}  // namespace
}  // namespace npu::firmware
