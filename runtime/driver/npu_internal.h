// What the driver's two halves share: views of an image whose parts have been checked, and the rules for buffers.
#ifndef NPU_INTERNAL_H
#define NPU_INTERNAL_H

#include <stdbool.h>

#include "npu_driver.h"

static inline uint32_t read_register(const struct NpuBoard* board, uint32_t offset) {
  return board->read_register(board->context, offset);
}

static inline const uint8_t* bytes_of(const struct NpuImage* image, const struct NpuPart* part) {
  return (const uint8_t*)image + part->offset;
}

static inline const struct NpuTensor* tensors_of(const struct NpuImage* image) {
  return (const struct NpuTensor*)(const void*)bytes_of(image, &image->tensors);
}

static inline const struct NpuWindow* windows_of(const struct NpuImage* image) {
  return (const struct NpuWindow*)(const void*)bytes_of(image, &image->windows);
}

static inline uint32_t window_count(const struct NpuImage* image) {
  return image->windows.bytes / sizeof(struct NpuWindow);
}

static inline const char* name_at(const struct NpuImage* image, uint32_t offset) {
  return offset < image->names.bytes ? (const char*)bytes_of(image, &image->names) + offset : "";
}

static inline uint32_t first_output_buffer(const struct NpuImage* image) {
  return kNpuFirstTensorBuffer + image->input_count;
}

static inline uint32_t buffer_count(const struct NpuImage* image) {
  return first_output_buffer(image) + image->output_count;
}

static inline bool is_written(const struct NpuImage* image, uint32_t buffer) {
  return buffer == kNpuArenaBuffer || buffer == kNpuStateBuffer || buffer >= first_output_buffer(image);
}

static inline uint32_t buffer_bytes(const struct NpuImage* image, uint32_t buffer) {
  if (buffer == kNpuImageBuffer) return image->bytes;
  if (buffer == kNpuArenaBuffer) return image->arena_bytes;
  if (buffer == kNpuStateBuffer) return image->state_bytes;
  return tensors_of(image)[buffer - kNpuFirstTensorBuffer].bytes;
}

static inline bool is_aligned(const void* start, uint32_t alignment) {
  return ((uintptr_t)start & (alignment - 1)) == 0;
}

static inline bool overlap(const void* a, uint32_t a_bytes, const void* b, uint32_t b_bytes) {
  const uintptr_t distance = (uintptr_t)b - (uintptr_t)a;
  return a_bytes > 0 && b_bytes > 0 && (distance < a_bytes || 0 - distance < b_bytes);
}

// Whether the NPU may write `needed` bytes into a buffer of `bytes`.
static inline enum NpuResult check_room(const struct NpuBoard* board, const void* start, size_t bytes, uint32_t needed,
                                        uint32_t alignment) {
  const size_t line_bytes = board->cache_line_bytes > 0 ? board->cache_line_bytes : 1;
  if (needed == 0) return kNpuSuccess;
  if (!is_aligned(start, alignment) || !is_aligned(start, (uint32_t)line_bytes)) return kNpuMisaligned;
  return start == NULL || (bytes & ~(line_bytes - 1)) < needed ? kNpuTooSmall : kNpuSuccess;
}

#endif
