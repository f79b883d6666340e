// An image as C, for firmware that has it built in: a source file with its bytes, and a header with all that is needed
// to declare its buffers. Neither depends on the other, on the driver, or on where it is built.
#pragma once

#include <string>
#include <string_view>

#include "runtime/image/image.h"

namespace npu::firmware {

// `name` gives their prefix to the identifiers, as in `digits_image` and `DIGITS_ARENA_BYTES`. It may be any text.
std::string to_c_header(const Image& image, const Executable& executable, std::string_view name);

// An empty `section` stands for ".rodata.npu.NAME".
std::string to_c_source(const Image& image, std::string_view name, std::string_view section);

}  // namespace npu::firmware
