#include "asm/assemble/assembler.h"

#include <algorithm>

#include "asm/assemble/name_table.h"
#include "support/base/depfile.h"
#include "support/base/text.h"
#include "tests/harness/testing.h"

namespace npu::assemble {
namespace {

using testing::error_of;

object::Object object_of(std::string_view text, const std::map<std::string, ByteSpan>& files = {}) {
  Diagnostics warnings;
  const Options options{.cpu = isa::find_cpu(""), .memory_files = files, .reads_disk = false};
  return assemble({"a.s", text}, options, warnings).object;
}

// The first section's bytes.
std::string hex_of(std::string_view text, const std::map<std::string, ByteSpan>& files = {}) {
  return join(object_of(text, files).sections.at(0).contents, "", [](uint8_t byte) { return format("{:02x}", byte); });
}

std::string errors_of(std::string_view text) {
  return error_of([&] { object_of(text); });
}

object::Symbol symbol_of(const object::Object& object, std::string_view name) {
  const auto found = std::ranges::find(object.symbols, name, &object::Symbol::name);
  REQUIRE(found != object.symbols.end());
  return *found;
}

std::string repeated(std::string_view text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

std::string replaced(std::string_view text, char old, std::string_view with) {
  return join(text, "", [&](char c) { return c == old ? std::string(with) : std::string(1, c); });
}

TEST_CASE("operators bind as in GNU as, and not as in C") {
  CHECK(hex_of(".byte 1 + 2 | 4, 2 * 3 << 1, 1 << 2 + 1, 6 & 3 + 1") == "070c0503");
  CHECK(hex_of(".byte 1 < 2, 1 && 2, !0, 5 ! 3, 1 !! 3") == "ff0101fd02");
  CHECK(hex_of(".byte -7 / 2, -7 % 3, -1 >> 60, [1 + 2] * 3") == "fdff0f09");
  CHECK(hex_of(".quad (1 << 63) / -1") == "0000000000000080");
}

TEST_CASE("numbers, characters and strings have their usual spellings") {
  CHECK(hex_of(".byte 10, 0xA, 0b1010, 012, 10UL, 0") == "0a0a0a0a0a00");
  CHECK(hex_of(R"(.byte 'a', 'a, '\n', '\0', '\101', '\'', '#', ';')") == "61610a004127233b");
  CHECK(hex_of(R"(.asciz "\a\x41\1011" "#", ";")") == "0741413123003b00");
  CHECK(hex_of(".uleb128 300, 0 ; .sleb128 -200") == "ac0200b87e");
}

TEST_CASE("reals round to nearest, with ties to even") {
  CHECK(hex_of(".float 0.1, -inf, 1e-45, 0f1.5, 0x1p3") == "cdcccc3d000080ff010000000000c03f00000041");
  CHECK(hex_of(".float 16777217, 16777219, -0, 1e-60") == "0000804b0200804b0000008000000000");
  CHECK_CONTAINS(errors_of(".float 1e39"), "1e39 is too large");
  CHECK(hex_of(".double 1 ; .float nan") == "000000000000f03fffffff7f");
  CHECK(hex_of(".float16 1, 65504") == "003cff7b");
  CHECK(hex_of(".bfloat16 1.00390625, 1.01171875, 1.003906251") == "803f823f813f");
  CHECK_CONTAINS(errors_of(".float16 65520"), "65520 is too large");
}

TEST_CASE("a symbol keeps the value that it had where it was used") {
  CHECK(hex_of(".byte x ; x = 1 ; .byte x ; x = x + 1 ; .byte x") == "010102");
  CHECK(hex_of("y = x + 1 ; .byte y ; x = 1 ; x = 5 ; .byte y") == "0202");
  CHECK(hex_of("1: .byte 1f - 1b ; 1: .byte 2f - 1b, 0 ; 2:") == "010200");
}

TEST_CASE("a chain of definitions may be as long as the source") {
  std::string text = ".word s0\n";
  for (int i = 0; i < 100000; ++i) append(text, "s{} = s{} * 1 + 1\n", i, i + 1);
  CHECK(hex_of(text + "s100000 = 0") == "a0860100");
  CHECK_CONTAINS(errors_of(text + "s100000 = s0"), "defined in terms of itself");
}

TEST_CASE("macros take defaults, names and the rest") {
  const std::string macro = ".macro m a:req, b=2, rest:vararg\n.byte \\a, \\b\\()0, \\@\n.ascii \"\\rest\"\n.endm\n";
  CHECK(hex_of(macro + "m 1 ; M b=3, a=1 + 1") == "011400021e01");
  CHECK(hex_of(macro + "m 1 2 x=1, y z") == "011400783d312c79207a");
  CHECK(hex_of(".macro down n\n.if \\n\n.byte \\n\ndown (\\n-1)\n.endif\n.endm\ndown 3") == "030201");
  CHECK(hex_of(".macro nop\n.byte 9,9,9,9\n.endm\nNOP\n.purgem nop\n.sync manual\nnop") == "0909090901000000");
  CHECK(hex_of(".macro make name\n.macro \\name\n.byte 7\n.endm\n.endm\nmake it\nit") == "07");
}

TEST_CASE("text that is skipped may be anything") {
  CHECK(hex_of(".if 0\n@ \"open\n.if 1\n.else\n.endif\n# .endif\n.ascii \";.endif\"\n.else\n.byte 1\n.endif") == "01");
  CHECK(hex_of(".rept 0\n?\n.endr\n.byte 2\n.end\n?") == "02");
}

TEST_CASE("code is aligned with instructions that do nothing") {
  CHECK(hex_of(".byte 9 ; .balign 8 ; .byte 9") == "090000000100000009");
  CHECK(hex_of("NOP ; .balign 16 ; .byte 9") == "0100000001000000010000000100000009");
}

TEST_CASE("files come from memory, whole or in part") {
  const std::map<std::string, ByteSpan> files = {{"w", as_bytes("abcd")}, {"h", as_bytes("N = 1\r\n")}};
  CHECK(hex_of(R"(.include "h" ; .incbin "w" ; .incbin "w", N ; .incbin "w", 1, 2)", files) == "616263646263646263");
  CHECK_CONTAINS(error_of([&] { object_of(R"(.incbin "w", 1, 4)", files); }), "must be from 0 to 3, not 4");
}

TEST_CASE("a source gives the same object however it was saved") {
  const std::string clean =
      "# \"comment\n.buffer tile, 16 // c\n.macro put n\nli r1, \\n\n.endm\nfirst:\nput 1 + 2\n/* a\nb */\n"
      ".irp r, 1 2\nput \\r\n.endr\ndma_load_fill tile, 0, bytes=16\n.ifb\n.byte 3\n.endif\n";
  const Bytes expected = object::write_elf(object_of(clean));
  const std::string utf16 = "\xff\xfe" + join(clean, "", [](char c) { return std::string{c, '\0'}; });
  for (const std::string& saved : {replaced(clean, '\n', "\r\n"), replaced(clean, '\n', "\r"), "\xef\xbb\xbf" + clean,
                                   replaced(clean, ' ', "\t"), replaced(clean, ' ', "\xc2\xa0"),
                                   replaced(clean, '\n', " \t\n\n\f"), clean.substr(0, clean.size() - 1), utf16}) {
    CHECK(object::write_elf(object_of(saved)) == expected);
  }
  CHECK(errors_of("nop\r\nbad\r\n") == errors_of("nop\nbad\n"));
  CHECK(errors_of(as_text(expected)) == "a.s: error: this is not a text file: it holds a zero byte\n");
}

TEST_CASE("an operand may be given by position, by name, or by a symbol that comes later") {
  const std::string expected = hex_of("VMOV 0, 64, 8, 2, type=i16");
  CHECK(hex_of("vmov TYPE = I16, Rows=2, cols=4 * 2, a=64(r0), dst=(R0)") == expected);
  CHECK(hex_of("VMOV to, from, n, rows=n / 4, type=i16 ; to = 0 ; from = 64 ; n = 8") == expected);
  CHECK(hex_of(".sync manual ; VMOV to, 64, n ; to = 0 ; n = 8") == hex_of(".sync manual ; VMOV 0, 64, 8"));
  CHECK(hex_of("LW a0, s11 ; LW t0, 4 (a7)") == hex_of("LW r1, 0(r31) ; LW r9, 4(r8)"));
}

TEST_CASE("names and layers stay text") {
  const std::string name = "a\n\"*/ # ; \\";
  const std::string literal = string_literal(name);
  const object::Object object = object_of(format(".input {0}, i8, [], name={0}\n.layer {0}\nLI r1, {0}", literal));
  CHECK(object.ports.at(0).port.name == name);
  CHECK(object.layers.at(0).name == name);
  CHECK(object.symbols.at(object.sections.at(1).relocations.at(0).symbol).name == name);
}

TEST_CASE("a port has its type, its quantization and a section to itself") {
  const object::Object object = object_of(".input x, u8, [2, 3] ; .output y, I32, [4], zero_point=-3, scale=0.1");
  CHECK(object.ports.at(0).port == Port{"x", {ElementType::U8, {2, 3}}});
  CHECK(object.ports.at(1).port == Port{"y", {ElementType::I32, {4}}, Quantization{0.1F, -3}});
  CHECK(object.ports.at(1).is_output);
  CHECK(object.sections.at(1).name == ".port.y");
  CHECK(object.sections.at(1).reserved_bytes == 16);
}

TEST_CASE("labels and layers follow the code that the scheduler adds") {
  const object::Object object = object_of(R"(
    .layer "load"
    first: DMA_LOAD_FILL 0, 0, 16
    .layer "add"
    second: VADD 16, 0, 0, 16
    table: .word table - first
    after:)");
  // Each instruction has 20 bytes. A signal and a wait follow each: for the sum, and before control leaves.
  CHECK(symbol_of(object, "table").value == 56);
  CHECK(symbol_of(object, "after").value == 60);
  CHECK(load<uint32_t>(&object.sections.at(0).contents.at(56)) == 56);
  REQUIRE(object.layers.size() == 2);
  CHECK(object.layers[1].name == "add");
  CHECK(Interval{20, 28}.contains(object.layers[1].offset));
}

TEST_CASE("deep nesting is refused, and real nesting is not") {
  CHECK(hex_of(".byte " + repeated("(", 200) + "1" + repeated(")", 200)) == "01");
  CHECK(hex_of(repeated(".if 1\n", 100000) + ".byte 1\n" + repeated(".endif\n", 100000)) == "01");
  CHECK(hex_of(".byte 1" + repeated("+0", 100000)) == "01");
  for (const std::string_view opener : {"(", "[", "-", "~"}) {
    CHECK_CONTAINS(errors_of(".byte " + repeated(opener, 100000)), "limit of 256 levels");
  }
  CHECK_CONTAINS(errors_of(repeated(".rept 1\n", 300) + repeated(".endr\n", 300)), "limit of 256 nested");
}

TEST_CASE("a repeat is not refused for one heavy round") {
  const std::string_view text = "i = 0\n.rept 10000\n.if i == 0\n.rept 50000\n.byte 0\n.endr\n.endif\ni = 1\n.endr";
  CHECK(object_of(text).sections.at(0).contents.size() == 50000);
}

TEST_CASE("eight letters are lowered as one is") {
  for (uint64_t c = 0; c < 256; ++c) {
    const uint64_t lowered = static_cast<uint8_t>(lower_case(static_cast<char>(c)));
    CHECK(lower_case_bytes(c << 56 | 0xff00 | c) == (lowered << 56 | 0xff00 | lowered));
  }
}

TEST_CASE("a table tells apart names of any length that differ in one letter") {
  std::vector<std::string> names;
  for (size_t length = 1; length <= 40; ++length) {
    for (size_t odd = 0; odd <= length; ++odd) {
      std::string& name = names.emplace_back(length, 'a');
      if (odd < length) name[odd] = 'b';
    }
  }
  KeywordTable<size_t> table;
  for (size_t i = 0; i < names.size(); ++i) CHECK(table.insert(names[i], i) == i);
  for (size_t i = 0; i < names.size(); ++i) CHECK(*table.find(replaced(names[i], 'a', "A")) == i);
  CHECK(table.find("bb") == nullptr);
}

TEST_CASE("an ISA that lacks what the scheduler uses gets less overlap, or an error") {
  constexpr std::string_view kLoop =
      ".budget 4096; .buffer tile, 64; LOOP 9; DMA_LOAD tile, x, 64; VMOV 0, tile, 64; ENDLOOP";
  Options options{.cpu = isa::find_cpu("")};
  isa::Isa lacking = *options.cpu.isa;
  options.cpu.isa = &lacking;
  const auto tile_bytes = [&] {
    Diagnostics warnings;
    return symbol_of(assemble({"a.s", kLoop}, options, warnings).object, "tile").size;
  };
  CHECK(tile_bytes() > 64);

  std::vector<isa::InstructionInfo> instructions(lacking.instructions.begin(), lacking.instructions.end());
  std::erase_if(instructions, [](const isa::InstructionInfo& info) { return info.role == isa::Role::RingAdd; });
  lacking.instructions = instructions;
  CHECK(tile_bytes() == 64);

  lacking.event_count = 8;
  CHECK_CONTAINS(error_of(tile_bytes), "at least 16 events");
}

TEST_CASE("a make rule spells each name, or refuses it") {
  CHECK(make_rule("a b.o", {{"$x#.s", "c:\\ d"}}) == "a\\ b.o: \\\n  $$x\\#.s \\\n  c\\:\\\\\\ d\n");
  CHECK_CONTAINS(error_of([] { make_rule("a.o", {{"x\n\trm y"}}); }), "no way to spell");
}

}  // namespace
}  // namespace npu::assemble
