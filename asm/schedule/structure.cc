#include "asm/schedule/structure.h"

#include <llvm/ADT/DenseMap.h>

#include "support/base/format.h"

namespace npu::schedule {
namespace {

using isa::Role;

constexpr uint32_t kOutsideLoops = 0xffffffff;

// A statement, and the head of the innermost loop that holds it.
struct Place {
  uint32_t index = 0;
  uint32_t loop = kOutsideLoops;
};

class StructureFinder {
 public:
  StructureFinder(std::span<const Statement> code, std::span<const SymbolFacts> symbols, const isa::Isa& isa)
      : code_(code), symbols_(symbols), isa_(isa) {}

  Structure find() && {
    structure_.loop_end.resize(code_.size());
    structure_.breaks_block.resize(code_.size());
    structure_.targets.resize(code_.size(), kNoStatement);
    for (uint32_t index = 0; index < code_.size(); ++index) visit(index);
    for (const uint32_t head : open_loops_) {
      report(head, npu::format("this {} has no {}", name(Role::Loop), name(Role::EndLoop)));
    }
    if (structure_.problems.empty()) {
      for (const Place& transfer : transfers_) follow(transfer);
      break_enclosing_loops();
    }
    return std::move(structure_);
  }

 private:
  void visit(uint32_t index) {
    const Statement& statement = code_[index];
    const Place place{index, open_loops_.empty() ? kOutsideLoops : open_loops_.back()};
    if (statement.info == nullptr) {
      labels_[statement.label] = place;
      structure_.breaks_block[index] = symbols_[statement.label].is_entry;
      return;
    }
    switch (statement.info->role) {
      case Role::Loop:
        open_loop(index);
        break;
      case Role::EndLoop:
        close_loop(index);
        break;
      case Role::Branch:
      case Role::Jump:
      case Role::Call:
      case Role::Return:
        transfers_.push_back(place);
        [[fallthrough]];
      case Role::Halt:
        structure_.breaks_block[index] = true;
        break;
      case Role::Signal:
      case Role::Wait:
        report(index, npu::format("the scheduler places every {}; to place your own, write '.sync manual' first",
                                  statement.info->mnemonic));
        break;
      default:
        break;
    }
  }

  void open_loop(uint32_t head) {
    if (std::ssize(open_loops_) == isa_.control_depth) {
      report(head, npu::format("loops may nest only {} deep", isa_.control_depth));
    }
    open_loops_.push_back(head);
  }

  void close_loop(uint32_t end) {
    if (open_loops_.empty()) {
      report(end, npu::format("this {} has no {}", name(Role::EndLoop), name(Role::Loop)));
      return;
    }
    structure_.loop_end[open_loops_.back()] = end;
    open_loops_.pop_back();
  }

  void follow(const Place& from) {
    const Statement& transfer = code_[from.index];
    uint32_t target_loop = kOutsideLoops;
    if (const auto label = labels_.find(target_of(transfer)); label != labels_.end()) {
      structure_.breaks_block[label->second.index] = true;
      structure_.targets[from.index] = label->second.index;
      target_loop = label->second.loop;
    }
    // A call comes back, so it may be made from any depth.
    const uint32_t source_loop = transfer.info->role == Role::Call ? kOutsideLoops : from.loop;
    if (source_loop == target_loop) return;
    const bool leaves = source_loop != kOutsideLoops && (target_loop == kOutsideLoops || target_loop < source_loop ||
                                                         target_loop > structure_.loop_end[source_loop]);
    report(from.index,
           npu::format("{} may not {} a {}", transfer.info->mnemonic, leaves ? "leave" : "enter", name(Role::Loop)));
  }

  void break_enclosing_loops() {
    auto next_break = static_cast<uint32_t>(code_.size());
    for (uint32_t index = next_break; index-- > 0;) {
      if (structure_.breaks_block[index]) next_break = index;
      if (role_of(code_[index]) != Role::Loop || next_break > structure_.loop_end[index]) continue;
      structure_.breaks_block[index] = true;
      structure_.breaks_block[structure_.loop_end[index]] = true;
    }
  }

  std::string_view name(Role role) const { return isa_.find_instruction(role)->mnemonic; }

  void report(uint32_t index, std::string message) {
    structure_.problems.push_back({code_[index].origin, std::move(message)});
  }

  std::span<const Statement> code_;
  std::span<const SymbolFacts> symbols_;
  const isa::Isa& isa_;
  Structure structure_;
  std::vector<uint32_t> open_loops_;
  std::vector<Place> transfers_;
  llvm::DenseMap<uint64_t, Place> labels_;  // By symbol. A narrower key would reserve `kNoSymbol` for itself.
};

}  // namespace

object::SymbolId target_of(const Statement& statement) {
  for (const Argument& argument : statement.arguments) {
    if (statement.operand_of(argument).kind == isa::OperandKind::Target) return argument.symbol;
  }
  return object::kNoSymbol;
}

Structure find_structure(std::span<const Statement> code, std::span<const SymbolFacts> symbols, const isa::Isa& isa) {
  return StructureFinder(code, symbols, isa).find();
}

}  // namespace npu::schedule
