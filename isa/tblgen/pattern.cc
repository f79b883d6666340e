#include "isa/tblgen/pattern.h"

#include <algorithm>
#include <set>

#include <llvm/TableGen/Record.h>

#include "support/base/diagnostic.h"
#include "support/base/text.h"

namespace npu::tblgen {
namespace {

using llvm::Record;

// The compiler tries both orders of every commutative operation, so its work doubles with each.
constexpr int kMaxOperations = 12;

constexpr const char* kInputs[] = {"a", "b", "mask"};

class PatternReader {
 public:
  PatternReader(const Record& instruction, const std::string& place) : instruction_(instruction), place_(place) {}

  std::string read() {
    const llvm::DagInit& root = *instruction_.getValueAsDag("Computes");
    std::string text = spell(root);
    for (const char* input : kInputs) {
      const Record* operand = find_operand(input);
      const bool is_needed = operand != nullptr || llvm::StringRef(input) == "a";
      if (root.getNumArgs() > 0 && is_needed && !names_.contains(input)) reject(format("does not use ${}", input));
    }
    return text;
  }

 private:
  [[noreturn]] void reject(const std::string& fault) const {
    fail_at(place_, "the pattern of {} {}", instruction_.getName().str(), fault);
  }

  const Record* find_operand(llvm::StringRef name) const {
    const std::vector<Record*> operands = instruction_.getValueAsListOfDefs("Operands");
    const auto found = std::ranges::find(operands, name, [](const Record* r) { return r->getValueAsString("Name"); });
    return found == operands.end() ? nullptr : *found;
  }

  std::string spell(const llvm::DagInit& node) {
    const auto* head = llvm::dyn_cast<llvm::DefInit>(node.getOperator());
    const std::string name = node.getOperator()->getAsString();
    if (head == nullptr || !head->getDef()->isSubClassOf("Operation")) reject(format("has no operation in '{}'", name));
    const int64_t arity = head->getDef()->getValueAsInt("Arity");
    if (node.getNumArgs() != arity)
      reject(format("must give '{}' {} arguments, not {}", name, arity, node.getNumArgs()));
    if (++operations_ > kMaxOperations) reject(format("has more than {} operations", kMaxOperations));
    if (operations_ > 1 && (arity == 0 || name == "copy")) reject(format("cannot nest '{}'", name));

    std::vector<std::string> arguments(arity);
    for (int i = 0; i < arity; ++i) arguments[i] = spell_argument(*node.getArg(i), node.getArgNameStr(i).str());
    return arity == 0 ? name : format("{}({})", name, join(arguments, ", "));
  }

  std::string spell_argument(const llvm::Init& argument, const std::string& name) {
    if (const auto* inner = llvm::dyn_cast<llvm::DagInit>(&argument)) return spell(*inner);
    if (const auto* number = llvm::dyn_cast<llvm::IntInit>(&argument)) {
      if (!llvm::isInt<32>(number->getValue())) reject(format("has {}, which is no i32", number->getValue()));
      return number->getAsString();
    }
    const Record* operand = find_operand(name);
    if (operand == nullptr)
      reject(format("names '{}', which is no operand", name.empty() ? argument.getAsString() : name));
    const bool is_number = operand->getValueAsDef("Type")->getValueAsString("Kind") == "Number";
    if (!is_number && std::ranges::count(kInputs, name) == 0)
      reject(format("names '{}', which is neither an input nor a number", name));
    names_.insert(name);
    return name;
  }

  const Record& instruction_;
  const std::string& place_;
  int operations_ = 0;
  std::set<std::string> names_;
};

}  // namespace

std::string read_pattern(const Record& instruction, const std::string& place) {
  return instruction.isValueUnset("Computes") ? "" : PatternReader(instruction, place).read();
}

}  // namespace npu::tblgen
