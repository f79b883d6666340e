#include "asm/link/rules.h"

#include <algorithm>

namespace npu::link {
namespace {

constexpr size_t kFewRules = 16;  // So many are quicker to try than to look up.

llvm::GlobPattern compile(std::string_view text, const script::Script& script) {
  llvm::Expected<llvm::GlobPattern> pattern = llvm::GlobPattern::create(text);
  if (!pattern) script.fail_at(text, "{}", llvm::toString(pattern.takeError()));
  return std::move(*pattern);
}

FilePattern compile_file(std::string_view text, const script::Script& script) {
  FilePattern pattern;
  const size_t colon = text.find(':');
  if (colon != std::string_view::npos) pattern.archive = compile(text.substr(0, colon), script);
  if (colon + 1 < text.size()) pattern.name = compile(text.substr(colon + 1), script);
  return pattern;
}

std::vector<FilePattern> compile_files(std::span<const std::string_view> texts, const script::Script& script) {
  std::vector<FilePattern> patterns;
  for (const std::string_view text : texts) patterns.push_back(compile_file(text, script));
  return patterns;
}

std::string_view literal_prefix(std::string_view pattern) { return pattern.substr(0, pattern.find_first_of("*?[\\")); }

std::string_view own_name(const InputFile& file) { return file.archive.empty() ? file.elf.path() : file.member; }

bool matches(const FilePattern& pattern, const InputFile& file) {
  return (!pattern.archive || pattern.archive->match(file.archive)) &&
         (!pattern.name || pattern.name->match(own_name(file)));
}

// An exclusion may also name the archive alone.
bool excludes(std::span<const FilePattern> patterns, const InputFile& file) {
  return std::ranges::any_of(patterns, [&](const FilePattern& pattern) {
    const bool may_name_archive = !pattern.archive && pattern.name && !file.archive.empty();
    return matches(pattern, file) || (may_name_archive && pattern.name->match(file.archive));
  });
}

bool matches(const Rule& rule, const InputSection& input) {
  const auto names_it = [&](const SectionPattern& pattern) {
    return pattern.name.match(input.header->name) && !excludes(pattern.excluded, *input.file);
  };
  return (rule.sections.empty() || std::ranges::any_of(rule.sections, names_it)) && matches(rule.file, *input.file) &&
         !excludes(rule.excluded, *input.file) && (rule.output != nullptr || !input.is_port());
}

}  // namespace

void Rules::Index::add(std::string_view prefix, size_t rule) {
  by_prefix[prefix].push_back(rule);
  lengths.insert(prefix.size());
}

void Rules::add(const script::InputRule& source, OutputSection* output, size_t slot) {
  Rule rule{&source, output, slot, compile_file(source.file, script_), compile_files(source.excluded_files, script_)};
  for (const script::SectionPattern& pattern : source.sections) {
    rule.sections.push_back({compile(pattern.name, script_), compile_files(pattern.excluded_files, script_)});
  }

  const std::string_view file = literal_prefix(source.file.substr(source.file.find(':') + 1));
  if (all_.size() < kFewRules) {
    by_file_.add("", all_.size());
  } else if (!file.empty() || source.sections.empty()) {
    by_file_.add(file, all_.size());
  } else {
    for (const script::SectionPattern& pattern : source.sections)
      by_section_.add(literal_prefix(pattern.name), all_.size());
  }
  all_.push_back(std::move(rule));
}

const Rule* Rules::find(const InputSection& input) const {
  const size_t by_file = search(by_file_, own_name(*input.file), input, all_.size());
  const size_t first = search(by_section_, input.header->name, input, by_file);
  return first < all_.size() ? &all_[first] : nullptr;
}

size_t Rules::search(const Index& index, std::string_view name, const InputSection& input, size_t limit) const {
  for (const size_t length : index.lengths) {
    if (length > name.size()) break;
    const auto filed = index.by_prefix.find(name.substr(0, length));
    if (filed == index.by_prefix.end()) continue;
    for (const size_t rule : filed->second) {
      if (rule >= limit) break;
      if (matches(all_[rule], input)) limit = rule;
    }
  }
  return limit;
}

}  // namespace npu::link
