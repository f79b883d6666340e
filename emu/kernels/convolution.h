// Convolutions, from the machine's memory to the machine's memory. A matrix product is one whose image is a row of
// pixels, and whose window is a single tap.
#pragma once

#include "emu/kernels/image.h"
#include "emu/kernels/kernels.h"

namespace npu::emu {

struct Encoding {
  ElementType type = ElementType::I8;
  int32_t zero = 0;  // Of at most 9 bits, and only for bytes.
};

enum class WeightOrder : uint8_t {
  ByFilter,   // [filters][taps * channels]
  ByChannel,  // [channels][filters], for a single tap.
  Depthwise,  // [taps][channels]. Each channel has one filter, which sees it alone.
};

// The weights have at most 9 bits under an image of integers, and are floats under one of floats.
struct Convolution {
  Image image;
  int64_t channels = 0;
  Encoding input_encoding;

  const uint8_t* weights = nullptr;
  WeightOrder order = WeightOrder::ByFilter;
  int64_t weight_stride = 0;  // Of the outer dimension.
  int64_t filters = 0;
  Encoding weight_encoding;

  Sums sums;  // A row for each output pixel. Where rows overlap, the later one stays.
};

void convolve(const Convolution& convolution);

}  // namespace npu::emu
