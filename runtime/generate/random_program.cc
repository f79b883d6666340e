#include "runtime/generate/random_program.h"

#include <array>
#include <vector>

#include "runtime/generate/random_instruction.h"
#include "support/base/format.h"
#include "support/base/text.h"

namespace npu::generate {
namespace {

// Every buffer has 8 KiB. Addresses start from the middle, and registers move them by less than the rest.
constexpr int64_t kMiddle = 4096;
constexpr int64_t kMaxDrift = 1500;
constexpr int kMaxDepth = 3;
constexpr int64_t kMaxRepeats = 400;

// Once this many statements may have run, no loop is begun. Many short programs find more than a few long ones.
constexpr int64_t kBudget = 600;

constexpr std::string_view kDeclarations = R"(
.input input, i8, [32768]
.output output, i8, [57344]
.buffer own, 8192
.buffer sums, 8192, space=accumulator
.section .scratchpad.shared
.balign 16
left: .space 8192
right: .space 8192
.size left, 8192
replaceable: .space 8192
.weak replaceable
.text
.global _start
_start:
DMA_LOAD own, input, 8192
DMA_LOAD left, input+8192, 8192
DMA_LOAD right, input+16384, 8192
DMA_LOAD replaceable, input+24576, 8192
DMA_LOAD sums, input+100, 8192
DMA_STORE_FILL output, 0x01020304, 57344
)";

constexpr std::string_view kResults = R"(
DMA_STORE output+16384, own, 8192
DMA_STORE output+24576, left, 8192
DMA_STORE output+32768, right, 8192
DMA_STORE output+40960, replaceable, 8192
DMA_STORE output+49152, sums, 8192
)";

struct RingRegister {
  int number = 0;
  int64_t step = 0;
  int64_t size = 0;
};

struct StrideRegister {
  int number = 0;
  int64_t drift = 0;  // The most that all its steps can add up to.
};

// Registers from r20 on are saved across calls.
constexpr int kFirstSaved = 20;
constexpr int kPointer = 9;     // Holds an address in the scratchpad.
constexpr int kLoaded = 10;     // Holds an offset read from memory.
constexpr int kDerived = 11;    // Holds an offset computed from the others.
constexpr int kCondition = 12;  // Holds a trip count or a branch's condition.
constexpr int kStep = 13;       // Always holds 32.
constexpr int kNoise = 14;      // Holds the result of any arithmetic.

constexpr SpaceId kScratchpad = 1;
constexpr SpaceId kAccumulators = 2;

// A near routine is scheduled with its callers, and may call the leaf. A far one is in another section.
enum class Scope { Main, NearRoutine, Leaf, FarRoutine };

// The ISA's instructions, by what a program uses them for.
struct Repertoire {
  using Instructions = std::vector<const isa::InstructionInfo*>;

  explicit Repertoire(const isa::Isa& isa) : work(isa.engines.size() - 1) {
    for (const isa::InstructionInfo& info : isa.instructions) {
      const bool has_result = !info.operands.empty() && info.operands[0].kind == isa::OperandKind::WrittenRegister;
      if (info.engine != isa::kScalarUnit) work[info.engine - 1].push_back(&info);
      if (info.role == isa::Role::Branch) branches.push_back(&info);
      if (info.role == isa::Role::Nop || (has_result && !touches_memory(info))) arithmetic.push_back(&info);
    }
  }

  std::vector<Instructions> work;  // For each engine.
  Instructions branches;
  Instructions arithmetic;
};

class Generator {
 public:
  Generator(const isa::Isa& isa, uint64_t seed) : isa_(isa), repertoire_(isa), random_(seed) {
    for (RingRegister& ring : rings_) {
      ring.step = random_.pick({64, 64, 128, 16});
      ring.size = ring.step * (ring.step == 16 ? random_.between(2, 12) : random_.pick({2, 2, 3, 4}));
    }
  }

  std::string program() {
    std::string text(kDeclarations);
    if (random_.one_in(2)) text += "JUMP ready\nready:\n";
    for (const RingRegister& ring : rings_) append(text, "LI r{}, 0\n", ring.number);
    for (const StrideRegister& stride : strides_) append(text, "LI r{}, 0\n", stride.number);
    append(text, "LI r{}, own+{}\nLI r{}, 0\nLI r{}, 0\nLI r{}, 32\n", kPointer, kMiddle, kLoaded, kDerived, kStep);
    text += statements(random_.one_in(20) ? 80 : random_.between(2, 10), 0, 1);
    text += kResults;
    text += random_.pick({"HALT\n", "RET\n"});
    text += routine("near", Scope::NearRoutine);
    text += routine("leaf", Scope::Leaf);
    return text + ".section .text.far\n" + routine("far", Scope::FarRoutine);
  }

 private:
  std::string routine(std::string_view name, Scope scope) {
    scope_ = scope;
    spent_ = 0;
    const int64_t calls = calls_;
    return format("{}:\n{}RET\n", name, statements(random_.between(1, 4), kMaxDepth - 1, calls));
  }

  // `repeats` is the most often that they can run.
  std::string statements(int64_t count, int depth, int64_t repeats) {
    std::string text;
    for (int64_t i = 0; i < count; ++i) {
      spent_ += repeats;
      if (depth < kMaxDepth && spent_ < kBudget && random_.one_in(depth == 0 ? 3 : 5)) {
        text += loop(depth, repeats);
      } else if (depth <= kMaxDepth && spent_ < 2 * kBudget && random_.one_in(control_flow_one_in_)) {
        text += control_flow(depth, repeats);
      } else {
        text += random_.one_in(4) ? arithmetic(repeats) : work();
      }
    }
    return text;
  }

  std::string loop(int depth, int64_t repeats) {
    const bool is_counted = !random_.one_in(4);
    const int64_t trips = is_counted && repeats * 13 < kMaxRepeats ? random_.pick({0, 1, 2, 3, 4, 5, 7, 12, 13}) : 3;
    const int64_t runs = repeats * (trips + 2);
    const int labels_before = label_count_;
    std::string body = random_.one_in(3) ? pipeline(runs) : "";
    body +=
        statements(repeats == 1 && random_.one_in(30) ? 60 : random_.between(body.empty() ? 1 : 0, 5), depth + 1, runs);
    if (random_.one_in(2)) body += turn(any_ring());
    if (random_.one_in(3)) body += advance(any_stride(), runs);

    const auto peeled = [&] { return label_count_ == labels_before && random_.one_in(4) ? body : std::string(); };
    std::string text = peeled();
    text += is_counted ? format("LOOP {}\n", trips) : load_number(kCondition, 3) + format("LOOP 0(r{})\n", kCondition);
    return text + body + "ENDLOOP\n" + peeled();
  }

  // The shape of a compiled layer: each engine hands a tile to the next through a ring.
  std::string pipeline(int64_t repeats) {
    const RingRegister& in = any_ring();
    const RingRegister& out = any_ring();
    const std::string tile = format("{}(r{})", scratchpad_base(), in.number);
    const std::string result = format("{}(r{})", scratchpad_base(), out.number);
    const std::string sums = format("sums+{}(r{})", offset(), random_.pick({in.number, out.number, 0}));
    StrideRegister& walker = any_stride();
    std::string text;
    if (!random_.one_in(5)) append(text, "DMA_LOAD {}, input+{}(r{}), {}\n", tile, offset(), walker.number, in.step);
    if (!random_.one_in(5)) append(text, "MATMUL {}, {}, {}, m=1, k=16, n=4\n", sums, tile, scratchpad_base());
    if (!random_.one_in(5)) append(text, "VMOV {}, {}, 16\n", result, sums);
    if (!random_.one_in(5)) append(text, "DMA_STORE output+{}(r{}), {}, 16\n", offset(), walker.number, result);
    return text + turn(in) + (&in != &out ? turn(out) : "") + advance(walker, repeats);
  }

  std::string control_flow(int depth, int64_t repeats) {
    if (drains_ && random_.one_in(3)) return draining_flow(depth, repeats);
    if (scope_ <= Scope::NearRoutine && random_.one_in(3)) return call("leaf", repeats);
    return forward_branches(depth, repeats);
  }

  std::string draining_flow(int depth, int64_t repeats) {
    const int label = label_count_++;
    if (scope_ != Scope::Main || depth == kMaxDepth || random_.one_in(6)) {
      return format("{}HALT\nl{}:\n", branch(label), label);
    }
    if (random_.one_in(2)) return call(random_.pick({"near", "far"}), repeats);
    const int counter = 28 + depth;
    const std::string body = statements(random_.between(1, 4), depth + 1, repeats * 2);
    return format("LI r{0}, 2\nl{1}:\n{2}SUBI r{0}, r{0}, 1\nBNEZ r{0}, l{1}\n", counter, label, body);
  }

  std::string call(std::string_view name, int64_t repeats) {
    calls_ += repeats;
    return format("CALL {}\n", name);
  }

  // One arm is an `if` and two are often an `if` and its `else`. With more, the branches cross and share their labels.
  std::string forward_branches(int depth, int64_t repeats) {
    const int first = label_count_;
    const int end = label_count_ += random_.pick({1, 1, 2, 2, 2, 3, 5});
    std::string text;
    for (int label = first; label < end; ++label) {
      if (label == first || random_.one_in(3))
        text += branch(random_.one_in(4) ? random_.between(label, end - 1) : label);
      text += random_.one_in(4) ? pipeline(repeats) : statements(random_.between(0, 3), depth + 1, repeats);
      if (label + 1 < end && !random_.one_in(4)) append(text, "JUMP l{}\n", random_.between(label + 1, end - 1));
      append(text, "l{}:\n", label);
    }
    return text;
  }

  std::string branch(int64_t label) {
    const std::string condition = random_.one_in(2) ? load_number(kCondition, 1) : "";
    const std::string_view mnemonic = random_.pick(repertoire_.branches)->mnemonic;
    const int left = condition.empty() ? any_ring().number : kCondition;
    return format("{}{} r{}, r{}, l{}\n", condition, mnemonic, random_.pick({0, 0, kNoise}), left, label);
  }

  std::string arithmetic(int64_t repeats) {
    const RingRegister& ring = any_ring();
    StrideRegister& stride = any_stride();
    switch (random_.between(0, 15)) {
      case 0:
        return format("LI r{}, {}\n", ring.number, random_.between(0, ring.size / ring.step - 1) * ring.step);
      case 1:
        return format("LI r{}, 0\n", stride.number);
      case 2:
        return format("LI r{}, {}\n", kPointer, scratchpad_base());
      case 3:
        return load_number(kLoaded, 0x1c0);
      case 4:
        return format("ADD r{}, r{}, r{}\n", kDerived, ring.number, random_.pick({stride.number, any_ring().number}));
      case 5:
        return format("{} r{}, r{}, {}\n", random_.pick({"MULI", "SLLI"}), kDerived, ring.number, random_.pick({1, 2}));
      case 6:
        return format("SUB r{}, r{}, r{}\n", kDerived, random_.pick({0, kLoaded}), ring.number);
      case 7:
        return format("RING r{}, r{}, 64, {}\n", kDerived, random_.pick({kLoaded, ring.number}), ring.size);
      case 8:
      case 9:
        return advance(stride, repeats);
      case 10:
      case 11:
        return any_arithmetic();
      case 12:
        return format("ANDI r{}, r{}, 0x1c0\n", kLoaded, kNoise);
      default:
        return turn(ring);
    }
  }

  // It reads no address, so that the result does not depend on where the buffers are placed.
  std::string any_arithmetic() {
    const isa::InstructionInfo& info = *random_.pick(repertoire_.arithmetic);
    const std::string operands = join(info.operands, ", ", [&](const isa::OperandInfo& operand) {
      if (operand.kind == isa::OperandKind::WrittenRegister) return format("r{}", kNoise);
      if (operand.kind != isa::OperandKind::ReadRegister) return std::to_string(random_.between(1, 1000));
      return format("r{}", random_.pick({kNoise, kLoaded, kStep, any_ring().number}));
    });
    return format("{} {}\n", info.mnemonic, operands);
  }

  std::string turn(const RingRegister& ring) {
    const int64_t step = random_.one_in(8) ? ring.size - ring.step : ring.step;
    return format("RING r{0}, r{0}, {1}, {2}\n", ring.number, step, ring.size);
  }

  std::string advance(StrideRegister& stride, int64_t repeats) {
    const int64_t step = random_.pick({16, 16, 32, 64, 64, 128});
    if (stride.drift + step * repeats > kMaxDrift) return "";
    stride.drift += step * repeats;
    if (step == 32) return format("{0} r{1}, r{1}, r{2}\n", random_.pick({"ADD", "SUB"}), stride.number, kStep);
    return format("{0} r{1}, r{1}, {2}\n", random_.pick({"ADDI", "ADDI", "SUBI"}), stride.number, step);
  }

  std::string load_number(int target, int mask) {
    return format("LW r{0}, {1}\nANDI r{0}, r{0}, {2}\n", target, on_chip(), mask);
  }

  std::string work() {
    const isa::InstructionInfo& info = *random_.pick(random_.pick(repertoire_.work));
    const auto any_address = [&](isa::SpaceSet spaces, bool is_written) { return address(spaces, is_written); };
    return to_source(isa_, random_instruction(info, random_), any_address) + '\n';
  }

  std::string address(isa::SpaceSet spaces, bool is_written) {
    if (spaces.contains(kGlobalSpace)) {
      const std::string_view port = is_written || random_.one_in(2) ? "output" : "input";
      return indexed(format("{}+{}", port, offset()));
    }
    if (!spaces.contains(kScratchpad)) return accumulators();
    return spaces.contains(kAccumulators) ? on_chip() : scratchpad();
  }

  int64_t offset() { return kMiddle + grain_ * random_.between(0, spread_ / grain_); }

  std::string scratchpad_base() {
    if (random_.one_in(aliases_one_in_)) return format("{}{}", random_.pick({"replaceable+", ""}), offset());
    return format("{}+{}", uses_one_buffer_ ? "own" : random_.pick({"own", "left", "right"}), offset());
  }

  std::string scratchpad() {
    if (random_.one_in(10)) return format("{}(r{})", 64 * random_.between(0, 4), kPointer);
    return indexed(scratchpad_base());
  }

  std::string accumulators() { return indexed(format("sums+{}", offset())); }
  std::string on_chip() { return random_.one_in(4) ? accumulators() : scratchpad(); }

  std::string indexed(const std::string& base) {
    const int other = random_.pick({kLoaded, kDerived, kDerived, 0, 0, 0});
    return format("{}(r{})", base, random_.pick({any_ring().number, any_ring().number, any_stride().number, other}));
  }

  // A routine in another section leaves the saved registers alone; they come last.
  const RingRegister& any_ring() { return rings_[random_.between(0, scope_ == Scope::FarRoutine ? 1 : 2)]; }
  StrideRegister& any_stride() { return strides_[random_.between(0, scope_ == Scope::FarRoutine ? 1 : 2)]; }

  const isa::Isa& isa_;
  const Repertoire repertoire_;
  Random random_;
  std::array<RingRegister, 3> rings_{{{1}, {2}, {kFirstSaved}}};
  std::array<StrideRegister, 3> strides_{{{3}, {4}, {kFirstSaved + 1}}};
  Scope scope_ = Scope::Main;
  int label_count_ = 0;
  int64_t calls_ = 1;
  int64_t spent_ = 0;

  // Where conflicts are dense, one wait hides the lack of another, so programs differ in how dense they are.
  const int64_t grain_ = random_.pick({16, 64, 256});
  const int64_t spread_ = random_.pick({256, 768, 1280});
  const int64_t aliases_one_in_ = random_.pick({10, 1000, 1000});
  const bool uses_one_buffer_ = random_.one_in(2);
  const int64_t control_flow_one_in_ = random_.pick({4, 8, 1000});
  const bool drains_ = random_.one_in(2);
};

}  // namespace

std::string random_program(const isa::Isa& isa, uint64_t seed) { return Generator(isa, seed).program(); }

}  // namespace npu::generate
