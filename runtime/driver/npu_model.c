// The half of the driver that reads images. An image may have come over the air, so `npu_load` trusts none of it, and
// checks all that the rest of the driver relies on: every table lies inside the image, and every window inside the
// buffer that it names. Only then can no program reach beyond what its caller has lent it.
#include "npu_internal.h"

static uint32_t crc32(const uint8_t* next, const uint8_t* end) {
  // Four bits at a time, which takes a sixteenth of the usual table.
  static const uint32_t kRemainders[16] = {0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac, 0x76dc4190, 0x6b6b51f4,
                                           0x4db26158, 0x5005713c, 0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c,
                                           0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c};
  uint32_t crc = UINT32_MAX;
  while (next != end) {
    crc ^= *next++;
    crc = crc >> 4 ^ kRemainders[crc & 15];
    crc = crc >> 4 ^ kRemainders[crc & 15];
  }
  return ~crc;
}

static bool fits(uint32_t offset, uint32_t bytes, uint32_t room) { return offset <= room && bytes <= room - offset; }

static bool has_part(const struct NpuImage* image, const struct NpuPart* part) {
  return part->offset % sizeof(uint32_t) == 0 && fits(part->offset, part->bytes, image->bytes);
}

static bool has_sound_parts(const struct NpuImage* image) {
  const uint32_t tensor_count = image->tensors.bytes / sizeof(struct NpuTensor);
  return has_part(image, &image->tensors) && has_part(image, &image->windows) && has_part(image, &image->layers) &&
         has_part(image, &image->names) && has_part(image, &image->initial_state) &&
         fits(image->input_count, image->output_count, tensor_count) && window_count(image) <= kNpuMaxWindows &&
         image->initial_state.bytes <= image->state_bytes && image->names.bytes > 0 &&
         bytes_of(image, &image->names)[image->names.bytes - 1] == 0;
}

static bool has_sound_tensors(const struct NpuImage* image) {
  for (uint32_t index = 0; index < image->input_count + image->output_count; ++index) {
    if (tensors_of(image)[index].rank > kNpuMaxRank) return false;
  }
  return true;
}

static bool has_sound_windows(const struct NpuImage* image) {
  for (uint32_t index = 0; index < window_count(image); ++index) {
    const struct NpuWindow* window = &windows_of(image)[index];
    const bool writes = window->access != kNpuCodeAccess && window->access != kNpuReadAccess;
    if (window->buffer >= buffer_count(image) || (writes && !is_written(image, window->buffer))) return false;
    if (!fits(window->offset, window->bytes, buffer_bytes(image, window->buffer))) return false;
  }
  return true;
}

// The checksum comes before the version, so that a damaged version is not taken for a newer one.
static enum NpuResult check_format(const struct NpuImage* image, size_t bytes) {
  if (!is_aligned(image, kNpuAlignment)) return kNpuMisaligned;
  if (image == NULL || bytes < sizeof image->magic || image->magic != kNpuImageMagic) return kNpuNotAnImage;
  if (bytes < sizeof *image || bytes < image->bytes) return kNpuTruncatedImage;
  if (image->bytes < sizeof *image) return kNpuCorruptImage;

  const uint8_t* start = (const uint8_t*)image;
  if (image->checksum != crc32(start + offsetof(struct NpuImage, bytes), start + image->bytes)) return kNpuCorruptImage;
  if (image->version > kNpuImageVersion) return kNpuNewerImage;
  const bool is_sound = has_sound_parts(image) && has_sound_tensors(image) && has_sound_windows(image);
  return is_sound ? kNpuSuccess : kNpuCorruptImage;
}

static bool is_machine_of(const struct NpuBoard* board, const struct NpuMachine* machine) {
  return machine->isa == read_register(board, kNpuIsaRegister) &&
         machine->revision <= read_register(board, kNpuRevisionRegister) &&
         machine->array_size == read_register(board, kNpuArraySizeRegister) &&
         machine->scratchpad_bytes == read_register(board, kNpuScratchpadRegister) &&
         machine->accumulator_bytes == read_register(board, kNpuAccumulatorRegister) &&
         machine->bus_bytes == read_register(board, kNpuBusRegister) &&
         machine->latency_cycles == read_register(board, kNpuLatencyRegister);
}

enum NpuResult npu_load(struct NpuModel* model, const struct Npu* npu, const void* image, size_t bytes) {
  const struct NpuImage* header = (const struct NpuImage*)image;
  const struct NpuBoard* board = npu->board;
  model->image = NULL;
  model->board = board;
  if (board == NULL) return kNpuNoDevice;

  const enum NpuResult result = check_format(header, bytes);
  if (result != kNpuSuccess) return result;
  if (!is_machine_of(board, &header->machine)) return kNpuWrongMachine;
  if (board->clean_cache != NULL) board->clean_cache(board->context, image, header->bytes);
  model->image = header;
  return kNpuSuccess;
}

const struct NpuTensor* npu_input(const struct NpuModel* model, size_t index) {
  const struct NpuImage* image = model->image;
  return image != NULL && index < image->input_count ? &tensors_of(image)[index] : NULL;
}

const struct NpuTensor* npu_output(const struct NpuModel* model, size_t index) {
  const struct NpuImage* image = model->image;
  return image != NULL && index < image->output_count ? &tensors_of(image)[image->input_count + index] : NULL;
}

const char* npu_tensor_name(const struct NpuModel* model, const struct NpuTensor* tensor) {
  return name_at(model->image, tensor->name);
}

enum NpuResult npu_bind(struct NpuInstance* instance, const struct NpuModel* model, void* arena, size_t arena_bytes,
                        void* state, size_t state_bytes) {
  const struct NpuImage* image = model->image;
  instance->image = NULL;
  if (image == NULL) return kNpuNotAnImage;

  enum NpuResult result = check_room(model->board, arena, arena_bytes, image->arena_bytes, kNpuAlignment);
  if (result == kNpuSuccess) result = check_room(model->board, state, state_bytes, image->state_bytes, kNpuAlignment);
  if (result != kNpuSuccess) return result;
  if (overlap(state, image->state_bytes, arena, image->arena_bytes) ||
      overlap(state, image->state_bytes, image, image->bytes)) {
    return kNpuOverlap;
  }
  instance->image = image;
  instance->arena = arena;
  instance->state = state;
  npu_reset_state(instance);
  return kNpuSuccess;
}

void npu_reset_state(const struct NpuInstance* instance) {
  const struct NpuImage* image = instance->image;
  if (image == NULL) return;
  const uint8_t* initial = bytes_of(image, &image->initial_state);
  // Without `volatile`, compilers turn this loop into calls to the C library.
  volatile uint8_t* state = (volatile uint8_t*)instance->state;
  for (uint32_t index = 0; index < image->state_bytes; ++index) {
    state[index] = index < image->initial_state.bytes ? initial[index] : 0;
  }
}
