#include "emu/machine/control.h"

#include "emu/machine/fault.h"

namespace npu::emu {

using isa::Role;

Control::Control(Code& code, const isa::Isa& isa, uint32_t entry) : code_(code), isa_(isa) {
  CodeSegment* segment = code.find_segment(entry);
  if (segment == nullptr) trap(Cause::ControlFlow, entry, "the entry point is not in the program's code");
  go_to({segment, entry});
}

void Control::advance(const Machine& machine) {
  const Position next{segment_, int64_t{current_->address} + current_->bytes};
  switch (current_->role) {
    case Role::Halt:
      current_ = nullptr;
      return;
    case Role::Branch:
      return machine.takes_branch ? jump() : go_to(next);
    case Role::Jump:
      return jump();
    case Role::Call:
      push({next});
      return go_to(target());
    case Role::Return:
      return leave_call();
    case Role::Loop:
      return enter_loop(machine, next);
    case Role::EndLoop:
      return end_trip(next);
    default:
      return go_to(next);
  }
}

void Control::go_to(const Position& position) {
  segment_ = position.segment;
  if (position.address == segment_->end()) {
    current_ = nullptr;
    return;
  }
  current_ = segment_->at(position.address);
  if (current_ == nullptr) trap(Cause::IllegalInstruction, position.address, "illegal instruction");
}

// Every role that has a target has it last.
Control::Position Control::target() const {
  const isa::Instruction& instruction = current_->instruction;
  const int64_t address = current_->address + instruction.values[instruction.info->operands.size() - 1];
  CodeSegment* segment = code_.find_segment(address);
  if (segment == nullptr)
    trap(Cause::ControlFlow, current_->address, "goes to {:#x}, which is not in the program's code", address);
  return {segment, address};
}

void Control::push(const Frame& frame) {
  if (std::ssize(stack_) == isa_.control_depth) {
    trap(Cause::ControlFlow, current_->address, "loops and calls nest more than {} deep", isa_.control_depth);
  }
  stack_.push_back(frame);
}

// Null unless the latest call, or the program itself, is inside a loop of its own.
const Control::Frame* Control::innermost_loop() const {
  return !stack_.empty() && stack_.back().is_loop ? &stack_.back() : nullptr;
}

void Control::jump() {
  const Position to = target();
  const Frame* loop = innermost_loop();
  if (loop != nullptr && (to.address < loop->resume.address || to.address >= loop->loop_end)) {
    trap(Cause::ControlFlow, current_->address, "jumps out of a loop");
  }
  go_to(to);
}

void Control::leave_call() {
  if (innermost_loop() != nullptr) trap(Cause::ControlFlow, current_->address, "returns from inside a loop");
  if (stack_.empty()) {
    current_ = nullptr;
    return;
  }
  const Position resume = stack_.back().resume;
  stack_.pop_back();
  go_to(resume);
}

void Control::enter_loop(const Machine& machine, const Position& body) {
  const int64_t trips = capture(current_->instruction, machine.registers).values[0];
  const int64_t end = target().address;
  if (end <= body.address || end > segment_->end())
    trap(Cause::ControlFlow, current_->address, "this loop has no end after it");
  if (trips == 0) return go_to({segment_, end});
  push({body, true, end, trips});
  go_to(body);
}

void Control::end_trip(const Position& next) {
  const Frame* loop = innermost_loop();
  if (loop == nullptr || loop->loop_end != next.address)
    trap(Cause::ControlFlow, current_->address, "ends a loop that was not entered");
  if (--stack_.back().trips_left > 0) return go_to(loop->resume);
  stack_.pop_back();
  go_to(next);
}

}  // namespace npu::emu
