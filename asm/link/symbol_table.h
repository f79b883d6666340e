// The symbols that files share. A name is hashed once for each file that mentions it; relocations then reach the symbol
// through that file's pointers.
#pragma once

#include <cstdint>
#include <deque>
#include <string_view>

#include <llvm/ADT/CachedHashString.h>
#include <llvm/ADT/DenseMap.h>

namespace npu::link {

struct InputFile;
struct OutputSection;

// Where a symbol ended up.
struct Target {
  enum Kind : uint8_t { Undefined, Dropped, Placed };

  Kind kind = Undefined;
  uint32_t address = 0;
  const OutputSection* section = nullptr;  // Null for a plain number.
};

struct Symbol {
  // Each gives way to those after it.
  enum Definition : uint8_t { None, InArchive, Weak, Strong };

  std::string_view name;
  InputFile* file = nullptr;  // That which holds the definition,
  uint32_t index = 0;         // and the symbol's index in it.
  Definition definition = None;
  bool is_used = false;      // Something mentions it without defining it.
  bool is_required = false;  // And not weakly, so an archive's member may be linked for its sake.
  bool is_assigned = false;  // The script sets it, whatever any file says.
  Target target;

  bool is_in_object() const { return definition >= Weak; }
};

class SymbolTable {
 public:
  Symbol& intern(std::string_view name);
  Symbol* find(std::string_view name);

  // A symbol that `find` does not see.
  Symbol& add_private(const Symbol& symbol) { return private_.emplace_back(symbol); }

  // In the order in which they were first mentioned.
  std::deque<Symbol>& all() { return symbols_; }
  const std::deque<Symbol>& all() const { return symbols_; }

  // "; did you mean ...?" for a name that has no definition, or nothing.
  std::string suggest(std::string_view name) const;

 private:
  std::deque<Symbol> symbols_;
  std::deque<Symbol> private_;
  llvm::DenseMap<llvm::CachedHashStringRef, Symbol*> by_name_;
};

}  // namespace npu::link
