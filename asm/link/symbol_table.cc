#include "asm/link/symbol_table.h"

#include <vector>

#include "support/base/text.h"

namespace npu::link {

Symbol& SymbolTable::intern(std::string_view name) {
  Symbol*& symbol = by_name_[llvm::CachedHashStringRef(name)];
  if (symbol == nullptr) symbol = &symbols_.emplace_back(Symbol{name});
  return *symbol;
}

Symbol* SymbolTable::find(std::string_view name) { return by_name_.lookup(llvm::CachedHashStringRef(name)); }

std::string SymbolTable::suggest(std::string_view name) const {
  std::vector<std::string_view> defined;
  for (const Symbol& symbol : symbols_) {
    if (symbol.name != name && (symbol.definition != Symbol::None || symbol.is_assigned))
      defined.push_back(symbol.name);
  }
  return did_you_mean(name, defined);
}

}  // namespace npu::link
