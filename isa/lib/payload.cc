// A header is read by making it again: the machine is the one whose header has the same words. So whatever is accepted
// can be rebuilt, and the description needs no second, inverse set of formulas.
#include "isa/lib/payload.h"

#include <algorithm>

#include "isa/lib/configuration.h"
#include "isa/lib/encoding.h"
#include "support/base/diagnostic.h"
#include "support/base/text.h"

namespace npu::isa {
namespace {

uint32_t value_of(const HeaderWordInfo& word, const Cpu& cpu, size_t code_bytes) {
  return word.value(cpu.configuration, static_cast<int64_t>(code_bytes));
}

void check_length(const HeaderInfo& header, ByteSpan code) {
  if (code.size() % kWordBytes != 0) fail("the code has {} bytes, which is no whole number of words", code.size());
  if (std::ssize(code) > header.max_code_bytes)
    fail("the code has {} bytes, but a {} payload holds at most {}", code.size(), header.name, header.max_code_bytes);
}

const HeaderInfo* find_header(const Cpu& cpu, ByteSpan bytes) {
  if (bytes.size() < kWordBytes) return nullptr;
  const auto found = std::ranges::find(cpu.isa->headers, load<uint32_t>(bytes.data()),
                                       [&](const HeaderInfo& header) { return value_of(header.words[0], cpu, 0); });
  return found == cpu.isa->headers.end() ? nullptr : &*found;
}

std::vector<Cpu> possible_cpus(ByteSpan bytes) {
  std::vector<Cpu> cpus = all_cpus();
  std::erase_if(cpus, [&](const Cpu& cpu) { return find_header(cpu, bytes) == nullptr; });
  return cpus;
}

// Keeps the machines that would have `stored` as this word.
void narrow_down(std::vector<Cpu>& cpus, const HeaderWordInfo& word, uint32_t stored, size_t code_bytes) {
  const auto value = [&](const Cpu& cpu) { return value_of(word, cpu, code_bytes); };
  if (std::ranges::count(cpus, stored, value) == 0) {
    const uint32_t expected = value(cpus.front());
    if (std::ranges::count(cpus, expected, value) == std::ssize(cpus)) {
      fail("the payload is truncated or damaged: its header has {:#x}, not {:#x}, for {}", stored, expected,
           word.meaning);
    }
    fail("the payload is for an unknown machine: its header has {:#x} for {}, which fits none of {}", stored,
         word.meaning, join(cpus, ", ", [](const Cpu& cpu) { return cpu.configuration.name; }));
  }
  std::erase_if(cpus, [&](const Cpu& cpu) { return value(cpu) != stored; });
}

[[noreturn]] void reject_instruction(const Isa& isa, ByteSpan rest, size_t offset) {
  const auto word = load<uint32_t>(rest.data());
  const InstructionInfo* info = isa.identify(word);
  if (info == nullptr) fail("the code is damaged at offset {:#x}: {:#010x} starts no instruction", offset, word);
  if (std::ssize(rest) < encoded_bytes(*info, 0))
    fail("the code ends inside the {} at offset {:#x}", info->mnemonic, offset);
  fail("the code is damaged at offset {:#x}: this {} ({:#010x}) has a reserved bit or value", offset, info->mnemonic,
       word);
}

void check_instructions(const Cpu& cpu, ByteSpan code) {
  for (size_t offset = 0; offset < code.size();) {
    const std::optional<Instruction> instruction = decode(*cpu.isa, code.subspan(offset));
    if (!instruction) reject_instruction(*cpu.isa, code.subspan(offset), offset);
    if (const char* need = unmet_need(*instruction, cpu.configuration)) {
      fail("{} cannot run the {} at offset {:#x}: {}", cpu.configuration.name, instruction->info->mnemonic, offset,
           need);
    }
    offset += encoded_bytes(*instruction->info, instruction->given);
  }
}

}  // namespace

Bytes make_payload(const Cpu& cpu, ByteSpan code, const SymbolValues& symbols) {
  const std::span<const HeaderInfo> headers = cpu.isa->headers;
  if (headers.empty()) fail("{} has no payload format", cpu.configuration.name);
  const auto is_same = [&](const Configuration& c) { return machine_difference(c, cpu.configuration).empty(); };
  if (std::ranges::none_of(built_in_configurations(), is_same))
    fail("a payload cannot name the machine {}, which is not built in", cpu.configuration.name);
  const uint32_t number = symbols(kHeaderSymbol).value_or(1);
  if (number < 1 || number > headers.size())
    fail("{} must be from 1 to {}, not {}", kHeaderSymbol, headers.size(), number);
  const HeaderInfo& header = headers[number - 1];
  check_length(header, code);
  check_instructions(cpu, code);

  Bytes payload;
  for (const HeaderWordInfo& word : header.words) {
    const std::optional<uint32_t> chosen = word.symbol.empty() ? std::nullopt : symbols(word.symbol);
    push(payload, chosen.value_or(value_of(word, cpu, code.size())));
  }
  payload.insert(payload.end(), code.begin(), code.end());
  return payload;
}

bool is_payload(ByteSpan bytes) { return !possible_cpus(bytes).empty(); }

Payload read_payload(ByteSpan bytes) {
  std::vector<Cpu> cpus = possible_cpus(bytes);
  if (cpus.empty()) fail("the payload does not start with a known header");
  const HeaderInfo& header = *find_header(cpus.front(), bytes);
  if (bytes.size() < header.words.size() * kWordBytes) fail("the payload ends inside its {} header", header.name);

  Payload payload{.code = bytes.subspan(header.words.size() * kWordBytes)};
  check_length(header, payload.code);
  const auto stored = [&](const HeaderWordInfo& word) {
    return load<uint32_t>(&bytes[(&word - header.words.data()) * kWordBytes]);
  };
  for (const HeaderWordInfo& word : header.words) {
    if (word.symbol.empty()) narrow_down(cpus, word, stored(word), payload.code.size());
  }
  payload.cpu = cpus.front();
  check_instructions(payload.cpu, payload.code);

  if (const auto index = &header - payload.cpu.isa->headers.data(); index > 0)
    payload.symbols[kHeaderSymbol] = index + 1;
  for (const HeaderWordInfo& word : header.words) {
    if (stored(word) != value_of(word, payload.cpu, payload.code.size())) payload.symbols[word.symbol] = stored(word);
  }
  return payload;
}

}  // namespace npu::isa
