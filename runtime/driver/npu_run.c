// The half of the driver that runs jobs. It lends the NPU a job's buffers through windows, and hands them over and back
// around the CPU's cache:
//
//   start   clean every buffer        so that the NPU sees the CPU's writes, and no dirty line later lands on its own
//   end     invalidate what it wrote  so that the CPU sees the NPU's
#include "npu_internal.h"

// Hardware resets in a few cycles. An emulator on a crowded machine is what takes long.
static const uint32_t kResetMicroseconds = 5000000;

static void write_register(const struct NpuBoard* board, uint32_t offset, uint32_t value) {
  board->write_register(board->context, offset, value);
}

static uint64_t read_counter(const struct NpuBoard* board, uint32_t offset) {
  return (uint64_t)read_register(board, offset + 4) << 32 | read_register(board, offset);
}

static uint32_t microseconds_since(const struct NpuBoard* board, uint32_t start) {
  return board->microseconds(board->context) - start;
}

static const uint8_t* buffer_start(const struct NpuJob* job, uint32_t buffer) {
  const struct NpuInstance* instance = job->instance;
  const uint32_t first_output = first_output_buffer(instance->image);
  if (buffer == kNpuImageBuffer) return (const uint8_t*)instance->image;
  if (buffer == kNpuArenaBuffer) return (const uint8_t*)instance->arena;
  if (buffer == kNpuStateBuffer) return (const uint8_t*)instance->state;
  if (buffer < first_output) return (const uint8_t*)job->inputs[buffer - kNpuFirstTensorBuffer].data;
  return (const uint8_t*)job->outputs[buffer - first_output].data;
}

static enum NpuResult check_tensors(const struct NpuBoard* board, const struct NpuJob* job) {
  const struct NpuImage* image = job->instance->image;
  const struct NpuTensor* tensor = tensors_of(image);
  if (job->input_count != image->input_count || job->output_count != image->output_count) return kNpuWrongTensors;

  for (size_t index = 0; index < job->input_count; ++index, ++tensor) {
    const struct NpuInput* input = &job->inputs[index];
    if (input->bytes != tensor->bytes || (input->data == NULL && input->bytes > 0)) return kNpuWrongTensors;
    if (!is_aligned(input->data, tensor->alignment)) return kNpuMisaligned;
  }
  for (size_t index = 0; index < job->output_count; ++index, ++tensor) {
    const struct NpuOutput* output = &job->outputs[index];
    const enum NpuResult result = check_room(board, output->data, output->bytes, tensor->bytes, tensor->alignment);
    if (result != kNpuSuccess) return result;
  }
  return kNpuSuccess;
}

static bool has_overlap(const struct NpuJob* job) {
  const struct NpuImage* image = job->instance->image;
  for (uint32_t a = 0; a < buffer_count(image); ++a) {
    for (uint32_t b = 0; b < a; ++b) {
      if (!is_written(image, a) && !is_written(image, b)) continue;
      if (overlap(buffer_start(job, a), buffer_bytes(image, a), buffer_start(job, b), buffer_bytes(image, b)))
        return true;
    }
  }
  return false;
}

// The image was cleaned as it was loaded.
static void clean_buffers(const struct NpuBoard* board, const struct NpuJob* job) {
  const struct NpuImage* image = job->instance->image;
  for (uint32_t buffer = kNpuArenaBuffer; buffer < buffer_count(image); ++buffer) {
    const uint32_t bytes = buffer_bytes(image, buffer);
    if (bytes > 0) board->clean_cache(board->context, buffer_start(job, buffer), bytes);
  }
}

static void invalidate_buffers(const struct NpuBoard* board, const struct NpuJob* job) {
  const struct NpuImage* image = job->instance->image;
  for (uint32_t buffer = kNpuArenaBuffer; buffer < buffer_count(image); ++buffer) {
    const uint32_t bytes = buffer_bytes(image, buffer);
    if (bytes > 0 && is_written(image, buffer))
      board->invalidate_cache(board->context, buffer_start(job, buffer), bytes);
  }
}

static void open_windows(const struct NpuBoard* board, const struct NpuJob* job) {
  const struct NpuImage* image = job->instance->image;
  for (uint32_t index = 0; index < window_count(image); ++index) {
    const struct NpuWindow* window = &windows_of(image)[index];
    const uint32_t registers = kNpuWindowsRegister + index * kNpuWindowStride;
    const uint64_t base = (uintptr_t)buffer_start(job, window->buffer) + window->offset;
    write_register(board, registers + kNpuWindowAddress, window->address);
    write_register(board, registers + kNpuWindowBytes, window->bytes);
    write_register(board, registers + kNpuWindowAccess, window->access);
    write_register(board, registers + kNpuWindowBase, (uint32_t)base);
    write_register(board, registers + kNpuWindowBase + 4, (uint32_t)(base >> 32));
  }
  write_register(board, kNpuWindowCountRegister, window_count(image));
}

static const char* layer_at(const struct NpuImage* image, uint32_t address) {
  const struct NpuLayer* layers = (const struct NpuLayer*)(const void*)bytes_of(image, &image->layers);
  uint32_t count = image->layers.bytes / sizeof *layers;
  while (count > 0 && layers[count - 1].address > address) --count;
  return count > 0 ? name_at(image, layers[count - 1].name) : "";
}

// The NPU has stopped, so the job's buffers go back to the CPU.
static void end_run(struct Npu* npu) {
  const struct NpuBoard* board = npu->board;
  struct NpuReport* report = &npu->report;
  npu_handle_interrupt(npu);
  if (board->invalidate_cache != NULL) invalidate_buffers(board, npu->job);

  report->cycles = read_counter(board, kNpuCyclesRegister);
  for (uint32_t engine = 0; engine < kNpuEngineCount; ++engine) {
    report->busy_cycles[engine] = read_counter(board, kNpuBusyCyclesRegister + engine * 8);
  }
  report->cause = (enum NpuCause)read_register(board, kNpuCauseRegister);
  report->address = read_register(board, kNpuAddressRegister);
  report->layer = layer_at(npu->job->instance->image, report->address);
  npu->job = NULL;
}

enum NpuResult npu_open(struct Npu* npu, const struct NpuBoard* board) {
  npu->board = board;
  npu->job = NULL;
  npu->report.layer = "";
  if (board == NULL || read_register(board, kNpuIdentityRegister) != kNpuIdentity) return kNpuNoDevice;
  return npu_reset(npu);
}

enum NpuResult npu_run(struct Npu* npu, const struct NpuJob* job, uint32_t timeout_microseconds) {
  const enum NpuResult result = npu_start(npu, job);
  return result == kNpuSuccess ? npu_wait(npu, timeout_microseconds) : result;
}

enum NpuResult npu_start(struct Npu* npu, const struct NpuJob* job) {
  const struct NpuBoard* board = npu->board;
  if (board == NULL) return kNpuNoDevice;
  if (npu->job != NULL) return kNpuBusy;
  if (job->instance->image == NULL) return kNpuNotAnImage;
  const enum NpuResult result = check_tensors(board, job);
  if (result != kNpuSuccess) return result;
  if (has_overlap(job)) return kNpuOverlap;

  npu->job = job;
  if (board->clean_cache != NULL) clean_buffers(board, job);
  open_windows(board, job);
  write_register(board, kNpuEntryRegister, job->instance->image->entry);
  write_register(board, kNpuCommandRegister, kNpuStart);
  // Any sooner, and the end of the run before would raise the line.
  if (board->wait_for_interrupt != NULL) write_register(board, kNpuInterruptRegister, 1);
  return kNpuSuccess;
}

enum NpuResult npu_poll(struct Npu* npu) {
  if (npu->job == NULL) return kNpuNoRun;
  if (read_register(npu->board, kNpuCommandRegister) != 0) return kNpuBusy;
  const uint32_t status = read_register(npu->board, kNpuStatusRegister);
  if (status == kNpuRunning) return kNpuBusy;
  end_run(npu);
  if (status == kNpuDone) return kNpuSuccess;
  return status == kNpuFaulted ? kNpuProgramFault : kNpuNoDevice;
}

enum NpuResult npu_wait(struct Npu* npu, uint32_t timeout_microseconds) {
  const struct NpuBoard* board = npu->board;
  if (npu->job == NULL) return kNpuNoRun;
  const uint32_t start = microseconds_since(board, 0);
  for (;;) {
    // The clock is read first, so that a caller who was preempted does not give up on a run that has ended.
    const bool is_late = microseconds_since(board, start) > timeout_microseconds;
    const enum NpuResult result = npu_poll(npu);
    if (result != kNpuBusy) return result;
    if (is_late) return npu_reset(npu) == kNpuSuccess ? kNpuTimeout : kNpuNoDevice;
    if (board->wait_for_interrupt != NULL) board->wait_for_interrupt(board->context);
  }
}

void npu_handle_interrupt(const struct Npu* npu) {
  if (npu->board != NULL) write_register(npu->board, kNpuInterruptRegister, 0);
}

enum NpuResult npu_reset(struct Npu* npu) {
  const struct NpuBoard* board = npu->board;
  if (board == NULL) return kNpuNoDevice;
  const uint32_t start = microseconds_since(board, 0);
  write_register(board, kNpuCommandRegister, kNpuReset);
  for (;;) {
    const bool is_late = microseconds_since(board, start) > kResetMicroseconds;
    if (read_register(board, kNpuCommandRegister) == 0) break;
    if (is_late) return kNpuNoDevice;
  }
  if (npu->job != NULL) end_run(npu);
  return kNpuSuccess;
}
