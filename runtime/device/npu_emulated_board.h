// A board for the driver whose NPU is the emulator, in this process. Firmware's logic then runs unchanged in a test on
// the host, with the board's results, cycles and faults.
//
// Its time is simulated, so tests are repeatable. The NPU's clock is 100 MHz. It moves on only while the application
// reads the command register, as each `npu_poll` does, or waits for an interrupt. The sanitizer is always on.
#ifndef NPU_EMULATED_BOARD_H
#define NPU_EMULATED_BOARD_H

#ifdef __cplusplus
extern "C" {
#endif

struct NpuBoard;

// `cpu` is what `-mcpu` takes, or null for the default. If that fails, it says why on standard error and gives null.
// Every function here takes that null, and `npu_open` finds no device on it.
// Boards share nothing, so each may have a thread of its own.
struct NpuBoard* npu_emulated_board_create(const char* cpu);
void npu_emulated_board_destroy(struct NpuBoard* board);

// Wires the NPU's interrupt line to `handler`. Without one, the driver polls.
void npu_emulated_board_connect(struct NpuBoard* board, void (*handler)(void* argument), void* argument);

// Why the latest run faulted or hung, as `npu-emu` would put it; empty if it did neither. It lasts until the next call.
const char* npu_emulated_board_message(struct NpuBoard* board);

#ifdef __cplusplus
}
#endif

#endif
