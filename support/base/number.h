// Reads whole numbers as people write them in settings: in decimal or after "0x", in either letter case.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace npu {

// Each gives nothing for any other text. Digits that stand for more than 2^32 - 1 count as that, so a range check is
// all that a huge number needs.
std::optional<int64_t> parse_count(std::string_view text);
std::optional<int64_t> parse_byte_count(std::string_view text);  // Also "32K" or "1 MiB".

}  // namespace npu
