// The memory that a program reaches through its regions. Every access is checked against its region and, if there is
// one, by the sanitizer.
#pragma once

#include <memory>

#include "emu/ethos_u/budget.h"
#include "emu/ethos_u/model.h"
#include "emu/ethos_u/sanitizer.h"
#include "isa/lib/state.h"

namespace npu::ethos_u {

// The description's number for the shared buffer.
constexpr int64_t kSharedRegion = 8;

// Bytes of a region. The range is not empty.
struct Request {
  int64_t region = 0;
  int64_t offset = 0;
  isa::StridedRange range;
};

class Memory {
 public:
  Memory(const Model& model, Budget& budget, bool sanitize);

  // A program has no branches, so one sample shows all that the sanitizer can find.
  void stop_sanitizing() { checks_.reset(); }

  // For the host.
  void put(const PlannedTensor& tensor, ByteSpan contents);
  ByteSpan get(const PlannedTensor& tensor) const;

  // `program` must outlive its run.
  void start(const Program& program);
  void issue(const isa::Instruction& instruction, size_t offset);

  // For the latest command. Pointers are to the byte at the request's offset.
  const uint8_t* read(const Request& request);
  uint8_t* write(const Request& request);
  void spoil(const Request& request);

  // Bytes that nothing has written may be moved, and stay unwritten.
  void move(const Request& to, const Request& from);

  const std::vector<isa::StateEffect>& accesses() const { return accesses_; }

 private:
  struct Checks {
    Sanitizer sanitizer;
    std::array<Shadow, kStores> shadows;
  };

  const Region& touch(const Request& request, bool writes);
  Shadow* shadow_of(const Region& region);  // Null if it needs none.
  uint8_t* address_of(const Region& region, int64_t offset);
  void pass_on_gaps(const Region& to, int64_t to_offset, const Region& from, const Interval& source);

  Budget& budget_;
  const Program* program_ = nullptr;
  Region shared_;
  std::array<Bytes, kStores> stores_;
  std::unique_ptr<Checks> checks_;
  std::vector<isa::StateEffect> accesses_;
};

}  // namespace npu::ethos_u
