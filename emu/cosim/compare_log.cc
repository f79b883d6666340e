// Reads another machine's log line by line, and holds each against the next work of the same engine in ours.
#include <algorithm>
#include <deque>
#include <tuple>

#include <llvm/ADT/StringExtras.h>

#include "emu/cosim/log.h"
#include "emu/cosim/written_bytes.h"
#include "emu/view/describe.h"
#include "support/base/saved_text.h"
#include "support/base/text.h"

namespace npu::emu {
namespace {

using llvm::StringRef;

// Enough to recognise a word by, in a message.
constexpr size_t kShownCharacters = 40;

struct Line {
  isa::EngineId engine = isa::kScalarUnit;
  uint32_t address = 0;
  WrittenBytes bytes;
};

class LineParser {
 public:
  LineParser(const isa::Isa& isa, StringRef text, std::string_view place) : isa_(isa), rest_(text), place_(place) {}

  Line parse() {
    Line line;
    line.engine = 1 + take_name(isa_.engines.subspan(1), "an engine");
    line.address = take_address();
    while (!rest_.trim().empty()) {
      const SpaceId space = take_name(isa_.spaces, "a memory");
      const uint32_t address = take_address();
      add_run(line.bytes, space, address, as_bytes(take_data()));
    }
    line.bytes = net_effect(std::move(line.bytes));
    return line;
  }

 private:
  StringRef take_word() {
    StringRef word;
    std::tie(word, rest_) = llvm::getToken(rest_);
    return word;
  }

  size_t take_name(const auto& choices, std::string_view kind) {
    const StringRef word = take_word();
    for (size_t index = 0; index < choices.size(); ++index) {
      if (word.equals_insensitive(choices[index].name)) return index;
    }
    reject(word, format("{} ({})", kind, join(choices, ", ", [](const auto& choice) { return choice.name; })));
  }

  uint32_t take_address() {
    const StringRef word = take_word();
    uint32_t address = 0;
    if (word.drop_front(word.starts_with_insensitive("0x") ? 2 : 0).getAsInteger(16, address)) {
      reject(word, "an address in hexadecimal");
    }
    return address;
  }

  std::string take_data() {
    const StringRef word = take_word();
    std::string bytes;
    if (word.empty() || word.size() % 2 != 0 || !llvm::tryGetFromHex(word, bytes)) {
      reject(word, "bytes, each as two hexadecimal digits");
    }
    return bytes;
  }

  [[noreturn]] void reject(StringRef word, std::string_view expected) const {
    if (word.empty()) fail_at(place_, "expected {} before the end of the line", expected);
    fail_at(place_, "expected {}, not '{}'", expected, std::string_view(word.take_front(kShownCharacters)));
  }

  const isa::Isa& isa_;
  StringRef rest_;
  std::string_view place_;
};

class Comparison {
 public:
  explicit Comparison(const Log& expected) : program_(expected.program()), pending_(program_.isa().engines.size()) {
    for (const Log::Entry& entry : expected.entries()) pending_[entry.operation->engine].push_back(&entry);
  }

  void check(const Line& line, const std::string& place) {
    const std::string engine = describe_engine(program_.isa(), line.engine);
    if (pending_[line.engine].empty()) fail_at(place, "extra instruction: {} has already done all its work", engine);
    const Log::Entry& entry = *pending_[line.engine].front();
    if (line.address != entry.operation->address) {
      reject(place, format("wrong instruction: {} completes the one at {:#x}", engine, line.address),
             {{Severity::Note, entry.operation->address, "this one is its next"}});
    }
    pending_[line.engine].pop_front();
    check_order(entry, place);
    check_bytes(entry, line.bytes, place);
  }

  void finish(const std::string& path) const {
    const Log::Entry* earliest = nullptr;
    size_t count = 0;
    for (const auto& entries : pending_) {
      count += entries.size();
      if (!entries.empty() && (earliest == nullptr || entries.front() < earliest)) earliest = entries.front();
    }
    if (earliest == nullptr) return;
    reject(path, format("the log ends {} instruction{} too soon", count, count == 1 ? "" : "s"),
           {{Severity::Note, earliest->operation->address, "this is the first that it lacks"}});
  }

 private:
  void check_order(const Log::Entry& entry, const std::string& place) const {
    for (size_t engine = 0; engine < pending_.size(); ++engine) {
      if (pending_[engine].empty() || pending_[engine].front()->clock[engine] > entry.clock[engine]) continue;
      const Operation& skipped = *pending_[engine].front()->operation;
      reject(place,
             format("illegal order: {} completes before {}, which it must follow",
                    describe_actor(program_.isa(), *entry.operation), describe_actor(program_.isa(), skipped)),
             {{Severity::Note, entry.operation->address, "this came too early"},
              {Severity::Note, skipped.address, "this must be complete first"}});
    }
  }

  void check_bytes(const Log::Entry& entry, const WrittenBytes& got, const std::string& place) const {
    const WrittenBytes expected = bytes_of(entry.write ? &*entry.write : nullptr);
    const auto [ours, theirs] = std::ranges::mismatch(expected, got);
    if (ours == expected.end() && theirs == got.end()) return;

    const std::string actor = describe_actor(program_.isa(), *entry.operation);
    std::string message;
    if (theirs == got.end() || (ours != expected.end() && ours->place() < theirs->place())) {
      message = format("missing write: {} must write {:#04x} to {}", actor, ours->value, describe(*ours));
    } else if (ours == expected.end() || theirs->place() < ours->place()) {
      message = format("stray write: {} must not write {}", actor, describe(*theirs));
    } else {
      message = format("wrong value: {} writes {:#04x} to {}, and must write {:#04x}", actor, theirs->value,
                       describe(*ours), ours->value);
    }
    reject(place, message, {{Severity::Note, entry.operation->address, "the instruction is here"}});
  }

  std::string describe(const WrittenByte& byte) const {
    return describe_bytes(program_, byte.space, {byte.address, byte.address});
  }

  [[noreturn]] void reject(const std::string& place, const std::string& message, std::vector<Remark> notes) const {
    std::vector<Diagnostic> diagnostics = to_diagnostics(program_, Fault(std::move(notes)));
    diagnostics.insert(diagnostics.begin(), {Severity::Error, place, message});
    throw Error(std::move(diagnostics));
  }

  const Program& program_;
  std::vector<std::deque<const Log::Entry*>> pending_;  // By engine.
};

}  // namespace

void compare_log(const Log& expected, std::string_view text, const std::string& path) {
  Comparison comparison(expected);
  std::string spare;
  int64_t number = 0;
  for (const StringRef line : llvm::split(plain_text(text, spare, path), '\n')) {
    ++number;
    const StringRef words = line.split('#').first.trim();
    if (words.empty()) continue;
    const std::string place = format("{}:{}", path, number);
    comparison.check(LineParser(expected.program().isa(), words, place).parse(), place);
  }
  comparison.finish(path);
}

}  // namespace npu::emu
