// The NPU's driver: C99 with no heap and no library. All its state is in the caller's structures, and all that it
// knows of the board is in `NpuBoard`. docs/firmware.md is the guide.
//
//   npu_open(&npu, board);
//   npu_load(&model, &npu, digits_image, sizeof digits_image);
//   npu_bind(&instance, &model, arena, sizeof arena, state, sizeof state);
//   npu_run(&npu, &job, timeout_microseconds);
//
// One thread at a time may use an `Npu`; `npu_handle_interrupt` may be called at any time.
#ifndef NPU_DRIVER_H
#define NPU_DRIVER_H

#include <stddef.h>
#include <stdint.h>

#include "npu_image.h"
#include "npu_registers.h"

#ifdef __cplusplus
extern "C" {
#endif

enum NpuResult {
  kNpuSuccess = 0,         // All is well
  kNpuBusy = 1,            // A run is still going on
  kNpuNoRun = 2,           // There is no run to wait for
  kNpuNoDevice = 3,        // No NPU answers at the board's registers, or it does not obey a reset
  kNpuNotAnImage = 4,      // The bytes are no image, or a model or an instance is used after it failed to load or bind
  kNpuTruncatedImage = 5,  // The image says that it is longer than the bytes given
  kNpuCorruptImage = 6,    // Its checksum is wrong, or its tables make no sense
  kNpuNewerImage = 7,      // Its format is newer than this driver
  kNpuWrongMachine = 8,    // It is for another instruction set or configuration, or a newer revision
  kNpuMisaligned = 9,      // A buffer is not aligned as it must be
  kNpuTooSmall = 10,       // The arena, the state or an output is too small
  kNpuWrongTensors = 11,   // The count of inputs or outputs, or an input's size, is not the model's
  kNpuOverlap = 12,        // A buffer that the NPU writes overlaps another
  kNpuTimeout = 13,        // The run did not end in time, and the NPU has been reset
  kNpuProgramFault = 14,   // The NPU faulted
};

// Every hook gets `context` first.
struct NpuBoard {
  void* context;

  // Each must be ordered with the accesses to memory before and after it, by a barrier where the CPU needs one.
  uint32_t (*read_register)(void* context, uint32_t offset);
  void (*write_register)(void* context, uint32_t offset, uint32_t value);

  // A clock that may wrap around.
  uint32_t (*microseconds)(void* context);

  // Null to poll. Otherwise it sleeps until the NPU's interrupt or the next tick, and may always return sooner.
  void (*wait_for_interrupt)(void* context);

  // Zero and null unless a data cache stands between the CPU and the NPU. A buffer that the NPU writes must then own
  // whole lines, since invalidating a line would lose whatever else is in it.
  uint32_t cache_line_bytes;
  void (*clean_cache)(void* context, const void* start, size_t bytes);
  void (*invalidate_cache)(void* context, const void* start, size_t bytes);
};

// `bytes`, rounded up to whole lines.
#define NPU_WHOLE_LINES(bytes, line_bytes) (((bytes) + (line_bytes) - 1) / (line_bytes) * (line_bytes))

// An image that has passed its checks. It must stay where and as it is.
struct NpuModel {
  const struct NpuImage* image;
  const struct NpuBoard* board;
};

// A model with its memory. The arena holds nothing between runs, so instances may share one. The state is its own.
struct NpuInstance {
  const struct NpuImage* image;
  void* arena;
  void* state;
};

struct NpuInput {
  const void* data;
  size_t bytes;
};

struct NpuOutput {
  void* data;
  size_t bytes;
};

// One sample's work. It, and all that it points to, must last until the run has ended.
struct NpuJob {
  const struct NpuInstance* instance;
  const struct NpuInput* inputs;
  size_t input_count;
  const struct NpuOutput* outputs;
  size_t output_count;
};

struct NpuReport {
  uint64_t cycles;
  uint64_t busy_cycles[kNpuEngineCount];
  enum NpuCause cause;
  uint32_t address;   // After a fault or a timeout: the instruction, as `npu-objdump` numbers it,
  const char* layer;  // and its layer's name, which is empty if it has none.
};

struct Npu {
  const struct NpuBoard* board;
  const struct NpuJob* job;  // Null unless it is running.
  struct NpuReport report;   // Of the latest run, however it ended.
};

// Finds the NPU and resets it. The board must outlive it. A null one has no device.
enum NpuResult npu_open(struct Npu* npu, const struct NpuBoard* board);

// Checks an image where it lies, in flash or in RAM. `bytes` may be those of a whole slot.
enum NpuResult npu_load(struct NpuModel* model, const struct Npu* npu, const void* image, size_t bytes);

// Each is null past the last one.
const struct NpuTensor* npu_input(const struct NpuModel* model, size_t index);
const struct NpuTensor* npu_output(const struct NpuModel* model, size_t index);
const char* npu_tensor_name(const struct NpuModel* model, const struct NpuTensor* tensor);

// Gives a model its memory, and resets the state. A buffer of which the model needs no bytes may be null.
enum NpuResult npu_bind(struct NpuInstance* instance, const struct NpuModel* model, void* arena, size_t arena_bytes,
                        void* state, size_t state_bytes);

// Makes the next sample the first. It is also needed after a run that did not succeed.
void npu_reset_state(const struct NpuInstance* instance);

// Starts a job and waits for it.
enum NpuResult npu_run(struct Npu* npu, const struct NpuJob* job, uint32_t timeout_microseconds);

// The same in steps. Each run's result is given once, by `npu_poll` or `npu_wait`; until then it is `kNpuBusy`.
enum NpuResult npu_start(struct Npu* npu, const struct NpuJob* job);
enum NpuResult npu_poll(struct Npu* npu);
enum NpuResult npu_wait(struct Npu* npu, uint32_t timeout_microseconds);

// Lowers the interrupt line. The board's handler calls it, and then wakes whoever waits.
void npu_handle_interrupt(const struct Npu* npu);

// Abandons any run. After `kNpuSuccess`, the NPU touches its buffers no more.
enum NpuResult npu_reset(struct Npu* npu);

#ifdef __cplusplus
}
#endif

#endif
