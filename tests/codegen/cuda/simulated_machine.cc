// Threads are coroutines. A warp's lanes take turns at each instruction that needs them all, and a warp runs until it
// ends or waits for its block. So one warp gets as far ahead of the next as it may, and a missing wait shows.
#include "tests/codegen/cuda/simulated_machine.h"

#include <algorithm>
#include <span>

#include <ucontext.h>

#include "support/base/bytes.h"
#include "support/base/diagnostic.h"

namespace npu::cuda {
inline namespace simulation {
namespace {

// What a lane brings to an instruction of the whole warp.
struct Operands {
  U32 inputs[4];
  U32 weights[2];
  U64 bits;
};

struct Thread {
  enum class State { Running, Polling, Waiting, Done } state;
  U32 meetings;
  Operands brought[2];  // The first lane to leave one meeting arrives at the next before the last has left.
  ucontext_t context;
  alignas(16) char stack[1 << 16];
};

struct Barrier {
  U8 arrivals;
  U8 arrived;
  U16 round;
  I32 bytes_to_come;
};

// Or a whole cluster, whose threads and shared memories lie end to end.
struct Block {
  KernelCall call;
  U32 index;
  U32 running;  // Which thread.
  Bytes shared;
  ucontext_t scheduler;
  Thread threads[2 * kResidentThreads];
};

Block block;

Thread& self() { return block.threads[block.running]; }
U32 lane() { return block.running % kWarpThreads; }
void yield() { swapcontext(&self().context, &block.scheduler); }

// Lets the other warps run.
void poll() {
  self().state = Thread::State::Polling;
  yield();
}

// Waits for every lane to arrive, and gives access to what each brought.
auto meet(const Operands& operands) {
  const U32 meeting = self().meetings++;
  self().brought[meeting % 2] = operands;
  const std::span lanes(block.threads + block.running - lane(), kWarpThreads);
  yield();
  for (const Thread& other : lanes) {
    ensure(other.meetings > meeting || other.state != Thread::State::Done);  // A GPU lets no lane leave early.
    while (other.meetings <= meeting) poll();
  }
  return [lanes, meeting](U32 other) -> const Operands& { return lanes[other].brought[meeting % 2]; };
}

// Most threads never wait. The next one then starts on the same stack, which spares two switches.
void run_threads() {
  for (;; ++block.running) {
    block.call.kernel(block.call.parameters);
    self().state = Thread::State::Done;
    if (self().meetings > 0 || block.call.shared_bytes > 0 || lane() == kWarpThreads - 1) return;
  }
}

void start(Thread& thread) {
  if (thread.context.uc_link == nullptr) getcontext(&thread.context);
  thread.context.uc_stack = {.ss_sp = thread.stack, .ss_flags = 0, .ss_size = sizeof thread.stack};
  thread.context.uc_link = &block.scheduler;
  makecontext(&thread.context, run_threads, 0);
  thread.state = Thread::State::Running;
  thread.meetings = 0;
}

void run_warp(U32 first) {
  const std::span lanes(block.threads + first, kWarpThreads);
  while (std::ranges::count(lanes, Thread::State::Running, &Thread::state) > 0) {
    for (block.running = first; block.running < first + kWarpThreads; ++block.running) {
      if (self().state == Thread::State::Running) swapcontext(&block.scheduler, &self().context);
    }
  }
}

void run_block() {
  const std::span threads(block.threads, block.call.threads * block.call.cluster_blocks);
  std::ranges::for_each(threads, start);
  block.shared.assign(size_t{block.call.shared_bytes} * block.call.cluster_blocks, 0x5a);
  for (;;) {
    for (U32 first = 0; first < threads.size(); first += kWarpThreads) run_warp(first);
    const auto count = [&](Thread::State state) { return std::ranges::count(threads, state, &Thread::state); };
    if (count(Thread::State::Done) == std::ssize(threads)) return;
    const Thread::State held = count(Thread::State::Polling) > 0 ? Thread::State::Polling : Thread::State::Waiting;
    ensure(held == Thread::State::Polling || count(held) == std::ssize(threads));
    for (Thread& thread : threads) thread.state = thread.state == held ? Thread::State::Running : thread.state;
  }
}

// The same place in the shared memory of another of the cluster's blocks.
template <typename T>
T* in_block(T* place, U32 other) {
  const ptrdiff_t offset = reinterpret_cast<U8*>(place) - shared_memory();
  return reinterpret_cast<T*>(&block.shared[size_t{other} * block.call.shared_bytes + offset]);
}

void advance(U64* barrier, U8 arrivals, I32 bytes) {
  auto state = std::bit_cast<Barrier>(*barrier);
  state.arrived += arrivals;
  state.bytes_to_come += bytes;
  if (state.arrived == state.arrivals && state.bytes_to_come == 0) state = {state.arrivals, 0, ++state.round};
  *barrier = std::bit_cast<U64>(state);
}

I32 byte_of(ByteType type, U32 word, U32 index) {
  const U8 byte = word >> 8 * index;
  return type.is_signed ? static_cast<I8>(byte) : byte;
}

I32 add_products(ByteType a_type, U32 a, ByteType b_type, U32 b, U32 sum) {
  for (U32 i = 0; i < 4; ++i) sum += byte_of(a_type, a, i) * byte_of(b_type, b, i);
  return sum;
}

}  // namespace

void launch(const KernelCall& call) {
  block.call = call;
  for (block.index = 0; block.index < call.blocks; block.index += call.cluster_blocks) run_block();
}

U32 block_index() { return block.index + block.running / block.call.threads; }
U32 block_count() { return block.call.blocks; }
U32 block_threads() { return block.call.threads; }
U32 thread_in_block() { return block.running % block.call.threads; }
U8* shared_memory() {
  return block.shared.data() + size_t{block.running / block.call.threads} * block.call.shared_bytes;
}

void wait_for_block() {
  ensure(block.call.cluster_blocks == 1);
  wait_for_cluster();
}

void wait_for_cluster() {
  self().state = Thread::State::Waiting;
  yield();
}

U64 exchange_bits(U64 bits, U32 flip) { return meet({.bits = bits})(lane() ^ flip).bits; }

U32 select_bytes(U32 low, U32 high, U32 selector) {
  U32 result = 0;
  for (U32 i = 0; i < 4; ++i) {
    const U32 byte = selector >> 4 * i & 7;
    result |= byte_of(U8(), byte < 4 ? low : high, byte % 4) << 8 * i;
  }
  return result;
}

U32 push_saturated(ByteType type, U32 previous, I32 low, I32 high) {
  const I32 least = type.is_signed ? -128 : 0;
  const auto saturated = [&](I32 x) -> U32 { return static_cast<U8>(scalar::clamp(x, least, least + 255)); };
  return previous << 16 | saturated(high) << 8 | saturated(low);
}

I32 dot_add(ByteType type, U32 inputs, U32 weights, I32 sum) { return add_products(type, inputs, I8(), weights, sum); }

void multiply_tile(ByteType input_type, ByteType weight_type, const U32 (&inputs)[4], const U32 (&weights)[2],
                   I32 (&sums)[4]) {
  const auto of_lane = meet({{inputs[0], inputs[1], inputs[2], inputs[3]}, {weights[0], weights[1]}});
  for (U32 i = 0; i < 4; ++i) {
    const U32 column = lane() % 4 * 2 + i % 2;
    for (U32 member = 0; member < 4; ++member) {
      const U32* of_row = of_lane(lane() / 4 * 4 + member).inputs;
      const U32* of_column = of_lane(column * 4 + member).weights;
      sums[i] = add_products(input_type, of_row[i / 2], weight_type, of_column[0], sums[i]);
      sums[i] = add_products(input_type, of_row[i / 2 + 2], weight_type, of_column[1], sums[i]);
    }
  }
}

void start_barrier(U64* barrier, U32 arrivals) { *barrier = std::bit_cast<U64>(Barrier{static_cast<U8>(arrivals)}); }

void arrive(U64* barrier) { advance(barrier, 1, 0); }
void arrive_in_block(U64* barrier, U32 other) { arrive(in_block(barrier, other)); }
void arrive_with_bytes(U64* barrier, U32 bytes) { advance(barrier, 1, static_cast<I32>(bytes)); }

void wait_for_round(U64* barrier, U32 round) {
  while (std::bit_cast<Barrier>(*barrier).round == round) poll();
  ensure(std::bit_cast<Barrier>(*barrier).round == round + 1);
}

void start_bulk_copy(void* to, const void* from, U32 bytes, U64* barrier, U32 blocks) {
  for (U32 other = 0; other < blocks; ++other) {
    std::memcpy(in_block(static_cast<U8*>(to), other), from, bytes);
    advance(in_block(barrier, other), 0, -static_cast<I32>(bytes));
  }
}

void wait_for_products() { meet({}); }

void multiply_strip(ByteType type, const U32 (&inputs)[4], const I8* weights, I32 (&sums)[kStripTiles][4]) {
  const auto* words = reinterpret_cast<const U32*>(weights) + lane();
  for (U32 tile = 0; tile < kStripTiles; ++tile, words += 2 * kWarpThreads) {
    multiply_tile(type, I8(), inputs, {words[0], words[kWarpThreads]}, sums[tile]);
  }
}

}  // namespace simulation
}  // namespace npu::cuda
