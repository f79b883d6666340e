// A firmware image: a linked program in the form that the driver reads in place. It holds little-endian words and
// offsets from its own start, so it runs at any aligned address. docs/firmware.md describes it.
//
// Stored images must open for ever. So the first four words never change their meaning, and a new version that lays
// out the rest otherwise gets structures of its own beside these.
#ifndef NPU_IMAGE_H
#define NPU_IMAGE_H

#include <stdint.h>

enum {
  kNpuImageMagic = 0x4955504e,  // "NPUI".
  kNpuImageVersion = 1,
  kNpuAlignment = 16,  // Of an image, an arena and a state.
  kNpuMaxRank = 8,
};

// Windows name the buffers of a run by number. The inputs come after these, and then the outputs.
enum NpuBufferNumber { kNpuImageBuffer, kNpuArenaBuffer, kNpuStateBuffer, kNpuFirstTensorBuffer };

enum NpuElementType { kNpuI8, kNpuU8, kNpuI16, kNpuI32, kNpuI64, kNpuF32, kNpuBf16 };

// Some bytes of the image.
struct NpuPart {
  uint32_t offset;
  uint32_t bytes;
};

// The NPU's registers must hold the same, except that its revision may be newer.
struct NpuMachine {
  uint32_t isa;
  uint32_t revision;
  uint32_t array_size;
  uint32_t scratchpad_bytes;
  uint32_t accumulator_bytes;
  uint32_t bus_bytes;
  uint32_t latency_cycles;
};

// The header.
struct NpuImage {
  uint32_t magic;
  uint32_t checksum;  // The CRC-32 of all that follows it.
  uint32_t bytes;
  uint32_t version;
  struct NpuMachine machine;
  uint32_t entry;
  uint32_t arena_bytes;
  uint32_t state_bytes;
  uint32_t input_count;
  uint32_t output_count;
  struct NpuPart tensors;        // An `NpuTensor` for each input, then for each output.
  struct NpuPart windows;        // `NpuWindow`s.
  struct NpuPart layers;         // `NpuLayer`s, by rising address.
  struct NpuPart names;          // Strings, each ended by a zero.
  struct NpuPart initial_state;  // The rest of the state starts as zeros.
};

struct NpuTensor {
  uint32_t name;  // An offset into the names.
  uint32_t type;  // An `NpuElementType`.
  uint32_t bytes;
  uint32_t alignment;
  uint32_t is_quantized;
  float scale;  // real = scale * (stored - zero_point)
  int32_t zero_point;
  uint32_t rank;
  uint32_t shape[kNpuMaxRank];
};

// The program's addresses from `address` stand for the bytes from `offset` in one of the buffers.
struct NpuWindow {
  uint32_t address;
  uint32_t bytes;
  uint32_t offset;
  uint16_t buffer;
  uint16_t access;  // An `NpuAccess`.
};

// The code from `address` up to the next entry's. Code that belongs to no layer has an empty name.
struct NpuLayer {
  uint32_t address;
  uint32_t name;
};

#endif
