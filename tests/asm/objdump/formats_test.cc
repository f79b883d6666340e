// What objects and executables carry reaches their readers, and damage to them is an error.
#include <algorithm>

#include "asm/disassemble/disassembler.h"
#include "asm/link/linker.h"
#include "support/base/text.h"
#include "support/executable/records.h"
#include "tests/asm/objdump/sources.h"
#include "tests/harness/testing.h"

namespace npu {
namespace {

constexpr std::string_view kSource = R"(.sync manual
  .output y, f32, []
  .input x, i8, [1, 8], name="the input", scale=0.25, zero_point=-3
  .buffer tile, 8, space=accumulator
  NOP
  .layer "copy"
  DMA_LOAD tile, x, 8
  .layer "end"
_start:
  HALT
  .section .text.more
  RET
  .data
  .word tile
)";

Bytes executable_of(ByteSpan object) { return link::link_one(object, "a.o"); }

std::string spell(const std::vector<CodeOrigin>& origins) {
  return join(origins, " ", [](const CodeOrigin& origin) { return format("{}={}", origin.address, origin.text); });
}

TEST_CASE("an executable holds the program's memory, ports, symbols, layers and lines") {
  const Executable program =
      parse_executable(executable_of(testing::object_of(kSource, /*debug_lines=*/true)), "a.elf");
  CHECK(program.configuration == isa::find_cpu("").configuration);
  CHECK(program.entry == 24);  // After one word and five.
  CHECK(join(program.segments, "; ",
             [](const Segment& s) {
               return format("{} {}:{:x}+{}{}{} {}", s.name, s.space, s.address, s.size, s.writable ? "w" : "",
                             s.executable ? "x" : "", s.contents.size());
             }) ==
        ".text 0:0+32x 32; .data 0:1000000+4w 4; .port.y 0:2000000+4w 0; .port.x 0:3000000+8 0; "
        ".accumulator 2:2000000+8w 0");
  CHECK(program.segments[1].contents == Bytes{0, 0, 0, 2});

  REQUIRE(program.inputs.size() == 1);
  REQUIRE(program.outputs.size() == 1);
  CHECK(program.inputs[0].port == Port{"the input", {ElementType::I8, {1, 8}}, Quantization{0.25, -3}});
  CHECK(program.inputs[0].address == 0x3000000);
  CHECK(program.outputs[0].port == Port{"y", {ElementType::F32, {}}});

  const auto tile = std::ranges::find(program.symbols, "tile", &PlacedSymbol::name);
  REQUIRE(tile != program.symbols.end());
  CHECK((tile->space == 2 && tile->address == 0x2000000 && tile->size == 8));
  CHECK(spell(program.layers) == "4=copy 24=end 28=");
  CHECK(spell(program.lines) == "0=test.s:5 4=test.s:7 24=test.s:10 28=test.s:12 32=");
}

TEST_CASE("a line table that cannot be read does not keep a program from running") {
  const Bytes object = testing::object_of("HALT; .section .debug_line; .word 2, 5");
  CHECK(parse_executable(executable_of(object), "a.elf").lines.empty());
}

TEST_CASE("each kind of file is refused where the other is needed") {
  const Bytes object = testing::object_of(kSource);
  CHECK_CONTAINS(testing::error_of([&] { parse_executable(object, "a.o"); }), "a.o: error: this is an object");
  CHECK_CONTAINS(testing::error_of([&] { executable_of(executable_of(object)); }), "this is an executable");
}

TEST_CASE("a newer format or revision is refused, and an older revision is linked") {
  const Bytes object = testing::object_of(kSource);
  const ByteSpan note = elf::File(object, "a.o").find_section(elf::SHT_NOTE, elf::kNoteSection)->contents;
  const auto with_word = [&](size_t offset_in_note, uint32_t value) {
    Bytes changed = object;
    store(&changed[note.data() - object.data() + offset_in_note], value);
    return changed;
  };
  constexpr size_t kVersion = 16;
  constexpr size_t kRevision = 32;
  CHECK_CONTAINS(testing::error_of([&] { executable_of(with_word(kVersion, 2)); }), "format is version 2");
  CHECK_CONTAINS(testing::error_of([&] { executable_of(with_word(kRevision, 1000)); }), "built for revision 1000");

  const Bytes older = with_word(kRevision, 0);
  const link::Result both = link::link(
      {.inputs = {{"old.o"}, {"new.o"}}, .entry = "0", .memory_files = {{"old.o", older}, {"new.o", object}}});
  CHECK(parse_executable(both.output, "a.elf").configuration.revision == isa::find_cpu("").configuration.revision);
}

// Any exception but an `Error` fails the test.
TEST_CASE("a file that is cut short is refused, and one with any byte changed is read or refused") {
  const Bytes object = testing::object_of(kSource, /*debug_lines=*/true);
  for (const Bytes& whole : {object, executable_of(object)}) {
    const auto errors_of = [](const Bytes& file) {
      const link::Options options{.inputs = {{"f"}}, .max_output_bytes = 1 << 20, .memory_files = {{"f", file}}};
      return std::array{testing::error_of([&] { parse_executable(file, "f"); }),
                        testing::error_of([&] { link::link(options); }),
                        testing::error_of([&] { disassemble::disassemble(file, "f", {}); })};
    };
    for (size_t at = 0; at < whole.size(); ++at) {
      for (const std::string& error : errors_of(Bytes(whole.begin(), whole.begin() + at)))
        REQUIRE(error.starts_with("f: error:"));
      for (const uint8_t bits : {0x01, 0x80, 0xff}) {
        Bytes changed = whole;
        changed[at] ^= bits;
        errors_of(changed);
      }
    }
  }
}

}  // namespace
}  // namespace npu
