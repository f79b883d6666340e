// Finds the first of a script's input rules that a section matches.
//
// A script that orders functions or files has a rule for each, and trying every rule on every section would take n^2
// steps. So all but the first few are filed by what their patterns spell out before any wildcard.
#pragma once

#include <set>

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/GlobPattern.h>

#include "asm/link/state.h"

namespace npu::link {

// "name" matches an object or a member by its name, "archive:" any member, and "archive:name" a member of that archive.
struct FilePattern {
  std::optional<llvm::GlobPattern> archive;
  std::optional<llvm::GlobPattern> name;
};

struct SectionPattern {
  llvm::GlobPattern name;
  std::vector<FilePattern> excluded;
};

struct Rule {
  const script::InputRule* source = nullptr;
  OutputSection* output = nullptr;  // Null for /DISCARD/.
  size_t slot = 0;                  // In `output->inputs`.
  FilePattern file;
  std::vector<FilePattern> excluded;
  std::vector<SectionPattern> sections;
};

class Rules {
 public:
  explicit Rules(const script::Script& script) : script_(script) {}

  void add(const script::InputRule& source, OutputSection* output, size_t slot);

  // Null if there is none. No rule discards a port.
  const Rule* find(const InputSection& input) const;

  const std::vector<Rule>& all() const { return all_; }

 private:
  struct Index {
    llvm::StringMap<std::vector<size_t>> by_prefix;  // Each list rises.
    std::set<size_t> lengths;                        // Of those prefixes.

    void add(std::string_view prefix, size_t rule);
  };

  // The first rule before `limit` that is filed under a prefix of `name` and matches; else `limit`.
  size_t search(const Index& index, std::string_view name, const InputSection& input, size_t limit) const;

  const script::Script& script_;
  std::vector<Rule> all_;
  Index by_file_;
  Index by_section_;
};

}  // namespace npu::link
