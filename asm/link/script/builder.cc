#include "asm/link/script/builder.h"

#include <algorithm>
#include <utility>

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include "support/base/saved_text.h"
#include "support/base/text.h"

namespace npu::link::script {
namespace {

constexpr size_t kMaxIncludeDepth = 32;
constexpr size_t kMaxSources = 10'000;
constexpr size_t kMaxSourceBytes = 8 << 20;  // Of all the sources together.

}  // namespace

void Builder::read(std::string name, std::string_view text) {
  bytes_read_ += text.size();
  if (bytes_read_ > kMaxSourceBytes) fail_at(name, "scripts may have at most {} MiB in all", kMaxSourceBytes >> 20);

  std::string spare;
  std::string plain(plain_text(text, spare, name));
  reading_.push_back(&script_.sources.emplace_back(Source{std::move(name), std::move(plain)}));
  parse(reading_.back()->text, scope_, *this);
  reading_.pop_back();
}

std::string Builder::find(std::string_view name) const {
  const std::optional<std::string> path = files_.find(name);
  if (!path) script_.fail_at(name, "cannot find '{}' in the current folder or those given with -L", name);
  return *path;
}

void Builder::input(std::string_view name) {
  const bool is_library = name.starts_with("-l");
  script_.inputs.push_back({is_library ? std::string(name.substr(2)) : find(name), is_library});
}

void Builder::include(std::string_view name) {
  const std::string path = find(name);
  if (std::ranges::any_of(reading_, [&](const Source* source) { return source->name == path; })) {
    script_.fail_at(name, "'{}' includes itself", name);
  }
  if (reading_.size() > kMaxIncludeDepth) script_.fail_at(name, "includes may nest at most {} deep", kMaxIncludeDepth);
  if (script_.sources.size() >= kMaxSources) script_.fail_at(name, "there may be at most {} includes", kMaxSources);
  read(path, as_text(files_.read(path)));
}

void Builder::expected(std::string_view what, std::string_view at) const {
  const std::string_view source = reading_.back()->text;
  const llvm::StringRef rest = source.substr(at.data() - source.data());
  if (rest.empty()) {
    const size_t end = llvm::StringRef(source).rtrim().size();
    script_.fail_at(source.substr(end, 0), "expected {}, but the script ends here", what);
  }
  const llvm::StringRef word =
      rest.take_while([](char c) { return llvm::isAlnum(c) || c == '_' || c == '.' || c < 0; });
  const std::string_view token = word.empty() ? rest.take_front() : word.take_front(40);
  script_.fail_at(token, "expected {}, not '{}'", what, token);
}

void Builder::unknown_command(std::string_view name) const {
  constexpr std::string_view kCommands[] = {"ASSERT", "ENTRY",  "EXTERN",  "GROUP",        "HIDDEN",     "INCLUDE",
                                            "INPUT",  "MEMORY", "PROVIDE", "REGION_ALIAS", "SEARCH_DIR", "SECTIONS"};
  script_.fail_at(name, "there is no command '{}'{}", name, did_you_mean(name, kCommands));
}

void Builder::unsupported(std::string_view keyword) const { script_.fail_at(keyword, "{} is not supported", keyword); }

void Builder::unended_comment(std::string_view start) const { script_.fail_at(start, "this comment never ends"); }

void Builder::begin_sections(std::string_view /*at*/) {
  scope_ = Scope::Sections;
  script_.has_sections = true;
}

template <typename Either>
void Builder::add(Either item) {
  if (scope_ == Scope::Contents) {
    output().commands.emplace_back(std::move(item));
  } else {
    script_.statements.emplace_back(std::move(item));
  }
}

// Nothing links against an executable, so a hidden symbol is like any other.
void Builder::qualify_assignment(std::string_view keyword) { assignment_.is_provided = keyword.starts_with("PROVIDE"); }

void Builder::end_assignment(std::string_view /*at*/) {
  if (assignment_.symbol == kDot && assignment_.is_provided) {
    script_.fail_at(assignment_.symbol, "'.' is not a symbol, so it cannot be provided");
  }
  assignment_operator_.remove_suffix(1);
  assignment_.value = assignment_operator_.empty() ? take() : take_applied_to(assignment_.symbol, assignment_operator_);
  add(std::exchange(assignment_, {}));
}

void Builder::assertion(std::string_view message) { add(Assertion{take(), message}); }

void Builder::begin_output(std::string_view name) {
  if (name.starts_with(".npu.")) script_.fail_at(name, "the linker makes '{}' by itself; leave it out", name);
  script_.statements.emplace_back(OutputRule{name});
  scope_ = Scope::Contents;
}

void Builder::output_load_region(std::string_view name) {
  if (!output().load_address.empty())
    script_.fail_at(name, "a section takes either AT(address) or AT>region, not both");
  output().load_region = name;
}

void Builder::output_fill(std::string_view /*at*/) {
  output().commands.insert(output().commands.begin(), Fill{take()});
}

void Builder::begin_datum(std::string_view keyword) {
  const int bytes = llvm::StringSwitch<int>(keyword).Case("BYTE", 1).Case("SHORT", 2).Case("LONG", 4).Default(8);
  output().commands.emplace_back(Datum{bytes});
}

void Builder::sort_sections(std::string_view keyword) {
  const Order order = keyword.ends_with("ALIGNMENT") ? Order::ByAlignment : Order::ByName;
  if (std::ranges::find(rule_.order, order) == rule_.order.end()) rule_.order.push_back(order);
}

void Builder::file_pattern(std::string_view pattern) {
  rule_.file = pattern;
  rule_.excluded_files = std::exchange(excluded_files_, {});
}

void Builder::section_pattern(std::string_view pattern) {
  rule_.sections.push_back({pattern, std::exchange(excluded_files_, {})});
}

void Builder::end_input_rule(std::string_view /*at*/) { output().commands.emplace_back(std::exchange(rule_, {})); }

}  // namespace npu::link::script
