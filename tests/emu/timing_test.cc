// Cycle counts worked out by hand. On pulse-256 a beat is 16 bytes, the latency is 200, and the array starts in 32.
#include "emu/timing/bus.h"
#include "tests/emu/run.h"

namespace npu::emu {
namespace {

Statistics measure(const std::string& code, std::string_view cpu = {}) {
  const std::string buffers = ".buffer g, 65536, space=global; .buffer sums, 16384, space=accumulator\n";
  return testing::run(testing::build_program(buffers + code, cpu), {.sanitize = false}).statistics;
}

int64_t cycles(const std::string& code) { return measure(code).cycles; }

// Load, store, matrix, vector.
std::vector<int64_t> busy(const std::string& code) {
  std::vector<int64_t> all;
  for (const Statistics::Engine& engine : measure(code).engines) all.push_back(engine.busy_cycles);
  return all;
}

const std::string kProduct = "MATMUL sums, 0, 0, m=100, k=16, n=16;";  // 100 cycles.

TEST_CASE("the scalar unit takes a cycle for each instruction") {
  CHECK(cycles("NOP; NOP") == 2);
  CHECK(cycles("NOP; HALT; NOP") == 2);
  CHECK(cycles("LOOP 10; NOP; ENDLOOP") == 1 + 10 * 2);
  CHECK(cycles("SIGNAL scalar, 0; WAIT scalar, 0") == 2);
}

TEST_CASE("an engine starts in the cycle after the issue, and runs beside the others") {
  CHECK(cycles("VMOV 0, 0, 160") == 1 + 10);
  CHECK(cycles("VMOV 0, 0, 160; VMOV 0, 0, 161; HALT") == 1 + 10 + 11);
  CHECK(cycles("VMOV 0, 0, 1600;" + kProduct) == 2 + 32 + 100);
  CHECK(cycles("VMOV 0, 0, 160; SIGNAL vector, 0; WAIT scalar, 0; NOP") == 1 + 10 + 2);
}

TEST_CASE("a transfer pays its beats and one latency, which queued transfers overlap") {
  CHECK(cycles("DMA_LOAD 0, g, 160") == 1 + 10 + 200);
  CHECK(cycles("DMA_STORE g, 0, 17, rows=5, dst_stride=32") == 1 + 5 * 2 + 200);
  CHECK(cycles("DMA_LOAD 0, g, 0") == 1 + 200);
  CHECK(cycles("DMA_LOAD 0, g, 160; SIGNAL load, 0; DMA_LOAD 0, g, 160") == 1 + 20 + 200);
  CHECK(cycles("SIGNAL scalar, 0; DMA_LOAD 0, g, 160; WAIT load, 0; DMA_LOAD 0, g, 160") == 2 + 20 + 200);
  CHECK(measure("DMA_LOAD 0, g, 640", "pulse-4k").cycles == 1 + 10 + 400);
}

TEST_CASE("a transfer goes at the speed of its region") {
  const auto on_board = [](const std::string& code) {
    Executable program =
        testing::build_program(".input x, i8, [160]; .output y, i8, [160]; .buffer g, 160, space=global;" + code +
                               "; .section .rodata; w: .zero 160; .data; s: .zero 160");
    program.configuration.own_speeds = {{{{2, 1000}}, {{3, 10}}, {{4, 20}}, {{5, 30}}, {{6, 40}}}};
    return testing::run(program, {.sanitize = false}).statistics.cycles;
  };
  CHECK(on_board("DMA_LOAD 0, w, 160") == 1 + 20 + 1000);
  CHECK(on_board("LI r1, 144; DMA_STORE g(r1), 0, 16") == 2 + 3 + 10);
  CHECK(on_board("DMA_LOAD 0, s, 160") == 1 + 40 + 20);
  CHECK(on_board("DMA_LOAD 0, x, 160") == 1 + 50 + 30);
  CHECK(on_board("DMA_STORE_FILL y, 0, 160") == 1 + 60 + 40);
  CHECK(on_board("DMA_LOAD_FILL 0, 0, 160") == 1 + 10 + 200);
  // A fast transfer leaves the queue after a slow one before it.
  CHECK(on_board("DMA_LOAD 0, w, 16; DMA_LOAD 0, g, 16; SIGNAL load, 0; WAIT vector, 0; VMOV 0, 0, 80") == 1003 + 5);
}

TEST_CASE("a signal fires once earlier work is complete, and costs nothing itself") {
  CHECK(cycles("DMA_LOAD 0, g, 160; SIGNAL load, 0; DMA_LOAD 0, g, 16; WAIT vector, 0; VMOV 0, 0, 80") == 211 + 5);
  CHECK(cycles("VMOV 0, 0, 1600; SIGNAL vector, 0; WAIT store, 0; SIGNAL store, 1; WAIT load, 1; DMA_LOAD 0, g, 16") ==
        101 + 1 + 200);
  CHECK(cycles("WAIT vector, 0; VMOV 0, 0, 80; DMA_LOAD 0, g, 160; SIGNAL load, 0") == 3 + 210 + 5);
}

TEST_CASE("an entry keeps its place in the queue until it is complete") {
  // The 17th is issued in cycle 101, when the first is done; the loop then runs to cycle 102 + 2001.
  CHECK(cycles(".rept 17\nVMOV 0, 0, 1600\n.endr\nLOOP 1000; NOP; ENDLOOP") == 102 + 2001);
  CHECK(cycles(".rept 16\nDMA_LOAD 0, g, 16\n.endr") == 1 + 16 + 200);
  CHECK(cycles(".rept 17\nDMA_LOAD 0, g, 16\n.endr") == 202 + 1 + 1 + 200);
}

TEST_CASE("the array pays to start whenever it has been idle") {
  CHECK(cycles(kProduct + kProduct) == 1 + 32 + 200);
  CHECK(cycles(kProduct + "SIGNAL scalar, 0; SIGNAL matrix, 1; WAIT matrix, 0;" + kProduct) == 1 + 32 + 200);
  // The first product ends at cycle 133. The vector engine signals at 133, or at 134.
  const std::string handshake = "SIGNAL vector, 0; WAIT matrix, 0;" + kProduct;
  CHECK(cycles(kProduct + "VMOV 0, 0, 16 * 131;" + handshake) == 133 + 100);
  CHECK(cycles(kProduct + "VMOV 0, 0, 16 * 132;" + handshake) == 134 + 32 + 100);
  CHECK(measure(kProduct, "pulse-1k").cycles == 1 + 64 + 100);
}

TEST_CASE("priority wins the bus, and equals take turns") {
  // The load is followed by 1000 cycles of vector work, so the total shows when its last beat was.
  const auto load_ends = [](std::string_view store, std::string_view load) {
    return cycles(format("DMA_STORE g, 0, 1600, priority={}; DMA_LOAD 0, g, 160, priority={};"
                         "SIGNAL load, 0; WAIT vector, 0; VMOV 0, 0, 16000",
                         store, load)) -
           200 - 1000;
  };
  CHECK(load_ends("0", "1") == 2 + 10);
  CHECK(load_ends("0", "0") == 2 + 19);
  CHECK(load_ends("1", "1") == 2 + 19);
  CHECK(load_ends("1", "0") == 1 + 100 + 10);
  CHECK(cycles("DMA_STORE g, 0, 1600; DMA_LOAD 0, g, 1600") == 1 + 200 + 200);
}

TEST_CASE("an engine is not busy while it waits") {
  CHECK(busy("DMA_STORE g, 0, 1600; DMA_LOAD 0, g, 160; SIGNAL load, 0; WAIT matrix, 0;" + kProduct +
             "SIGNAL matrix, 1; WAIT vector, 1; VMOV 0, 0, 48") == std::vector<int64_t>{10, 100, 132, 3});
}

TEST_CASE("the bus in leaps is the bus beat by beat") {
  testing::Random random(1);
  Bus leaping(4);
  std::array<int64_t, 4> beats{};
  std::array<int64_t, 4> priority{};
  size_t served = 0;
  for (int64_t now = 0; now < 20000;) {
    for (size_t engine = 1; engine < beats.size(); ++engine) {
      REQUIRE(leaping.is_claimed_by(engine) == (beats[engine] > 0));
      if (beats[engine] > 0 || !random.one_in(3)) continue;
      leaping.claim(engine, now, beats[engine] = random.between(1, 12), priority[engine] = random.one_in(4));
    }
    const int64_t release = leaping.next_release();
    const int64_t until = std::min(release, now + random.between(1, 20));
    for (; now < until; ++now) {
      std::optional<size_t> winner;
      for (size_t step = 1; step <= beats.size(); ++step) {
        const size_t engine = (served + step) % beats.size();
        if (beats[engine] > 0 && (!winner || priority[engine] > priority[*winner])) winner = engine;
      }
      if (winner) REQUIRE((--beats[served = *winner] == 0) == (now + 1 == release));
    }
    leaping.advance_to(until);
  }
}

}  // namespace
}  // namespace npu::emu
