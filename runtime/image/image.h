// Turns a linked program into a firmware image. Each stretch of the program's global memory becomes a window onto one
// of the buffers that the driver is given: the image itself, the arena, the state, an input or an output. So nothing is
// patched, and a program means the same on a board as in the emulator, under any linker script.
#pragma once

#include "runtime/driver/npu_image.h"
#include "support/executable/executable.h"

namespace npu::firmware {

struct Image {
  Bytes bytes;

  NpuImage header() const { return load<NpuImage>(bytes.data()); }
};

// A configuration as images and the NPU's registers state it.
NpuMachine machine_of(const Configuration& configuration);

// Its errors have no place.
Image make_image(const Executable& executable);

}  // namespace npu::firmware
