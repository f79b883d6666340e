// The NPU as its host sees it: a block of 32-bit registers. This is the one statement of that map. The driver and the
// emulated device include it, and tables.awk makes the manual's tables from it.
//
// No access has a side effect but a write to `Command`, which the NPU clears once it has obeyed. So the block may as
// well be plain memory that another process watches, which is how a stock QEMU gets an NPU.
#ifndef NPU_REGISTERS_H
#define NPU_REGISTERS_H

// A register of 64 bits is two of 32, the low half first.
enum NpuRegister {
  kNpuIdentityRegister = 0x00,     // Read. `kNpuIdentity`
  kNpuIsaRegister = 0x04,          // Read. The CRC-32 of the instruction set's name
  kNpuRevisionRegister = 0x08,     // Read. The newest revision of it that this NPU runs
  kNpuArraySizeRegister = 0x0c,    // Read. N, of the N x N array
  kNpuScratchpadRegister = 0x10,   // Read. Bytes of scratchpad
  kNpuAccumulatorRegister = 0x14,  // Read. Bytes of accumulators
  kNpuBusRegister = 0x18,          // Read. Bytes that the bus moves in a cycle
  kNpuLatencyRegister = 0x1c,      // Read. Cycles that global memory takes to answer
  kNpuCommandRegister = 0x20,      // Write. An `NpuCommand`. It reads as 0 again once the NPU has obeyed
  kNpuStatusRegister = 0x24,       // Read. An `NpuRunStatus`. It is out of date while a command waits
  kNpuInterruptRegister = 0x28,    // Write. While it is 1 and a run has ended, the interrupt line is high
  kNpuEntryRegister = 0x2c,        // Write. The address at which a run starts
  kNpuWindowCountRegister = 0x30,  // Write. How many windows are in use, up to `kNpuMaxWindows`
  kNpuCauseRegister = 0x34,        // Read. The `NpuCause` of the latest run's fault
  kNpuAddressRegister = 0x38,      // Read. The instruction that faulted, or at which the run hung or was reset
  kNpuCyclesRegister = 0x40,       // Read, 64 bits. Cycles of the latest run
  kNpuBusyCyclesRegister = 0x48,   // Read, 4 x 64 bits. Of those, how many each `NpuEngine` was busy
  kNpuWindowsRegister = 0x100,     // Write. The first window's registers; the next follow each `kNpuWindowStride` bytes
};

// A window binds a stretch of the program's global addresses to the host's memory. The NPU reaches nothing else.
enum NpuWindowRegister {
  kNpuWindowAddress = 0x00,  // Its first address, in the program's terms
  kNpuWindowBytes = 0x04,    // Its size. An operand must lie inside one window
  kNpuWindowAccess = 0x08,   // An `NpuAccess`
  kNpuWindowBase = 0x10,     // 64 bits. Where its first byte is in the host's memory
};

enum NpuConstant {
  kNpuIdentity = 0x3155504e,   // "NPU1"
  kNpuMaxWindows = 256,        // Windows in the block
  kNpuWindowStride = 0x20,     // Bytes from one window's registers to the next one's
  kNpuRegisterBytes = 0x2100,  // Bytes in the block
};

enum NpuCommand {
  kNpuStart = 1,  // Clears the counters and starts a run. The entry and the windows must not change until it ends
  kNpuReset = 2,  // Stops at once, and leaves memory alone from then on. The counters and the address stay
};

enum NpuRunStatus {
  kNpuIdle = 0,     // After a reset
  kNpuRunning = 1,  // Or hung
  kNpuDone = 2,     // All that the program wrote is in memory
  kNpuFaulted = 3,  // The cause and the address say more
};

enum NpuAccess {
  kNpuCodeAccess = 0,     // Execute and read. A program that runs off the end of this window has ended
  kNpuReadAccess = 1,     // Read: constants and inputs
  kNpuStateAccess = 2,    // Read and write
  kNpuScratchAccess = 3,  // Write, and read what this run has written: the arena and outputs
};

enum NpuEngine {
  kNpuLoadEngine = 0,    // Copies to the chip
  kNpuStoreEngine = 1,   // Copies from it
  kNpuMatrixEngine = 2,  // The systolic array
  kNpuVectorEngine = 3,  // The lanes
  kNpuEngineCount = 4,
};

enum NpuCause {
  kNpuNoFault = 0,           // The run did not fault
  kNpuInstructionFault = 1,  // An illegal instruction
  kNpuAddressFault = 2,      // An operand is in the wrong memory, or runs out of its memory or window
  kNpuAlignmentFault = 3,    // An address or a stride is no multiple of the element's size
  kNpuWriteFault = 4,        // A write to code, constants or an input
  kNpuControlFault = 5,      // A jump, call or loop that breaks the rules
  kNpuBusFault = 6,          // A window is malformed, or lies where the NPU reaches no memory
  kNpuEmulatorFault = 7,     // Only when emulated: a race, a read of unwritten memory, or a limit of the emulator's
};

#endif
