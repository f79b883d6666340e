#include "runtime/image/image.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/CRC.h>

#include "runtime/driver/npu_registers.h"
#include "support/base/diagnostic.h"
#include "support/base/text.h"

namespace npu::firmware {
namespace {

static_assert(sizeof(NpuImage) == 104 && sizeof(NpuTensor) == 64 && sizeof(NpuWindow) == 16 && sizeof(NpuLayer) == 8);
static_assert(kNpuBf16 == static_cast<int>(ElementType::BF16) && kNpuMaxRank == kMaxRank);

constexpr int64_t kMaxBufferBytes = INT32_MAX;

uint32_t checksum(ByteSpan bytes) { return llvm::crc32({bytes.data(), bytes.size()}); }

uint32_t checked_size(int64_t bytes) {
  if (bytes > kMaxBufferBytes) fail("the program needs a buffer of {} bytes; the limit is {}", bytes, kMaxBufferBytes);
  return static_cast<uint32_t>(bytes);
}

// The first offset from `used` that is aligned as `address` is.
int64_t offset_like(uint32_t address, int64_t used) { return round_up(used, kNpuAlignment) + address % kNpuAlignment; }

class Builder {
 public:
  explicit Builder(const Executable& executable) : executable_(executable) {}

  Image build() {
    for (const PlacedPort& input : executable_.inputs) add_port(input, kNpuReadAccess);
    for (const PlacedPort& output : executable_.outputs) add_port(output, kNpuScratchAccess);
    for (const Segment& segment : executable_.segments) {
      if (segment.space == kGlobalSpace) add_segment(segment);
    }
    if (windows_.size() > kNpuMaxWindows) {
      fail("the program has {} sections, inputs and outputs, but the NPU has windows for {}", windows_.size(),
           int{kNpuMaxWindows});
    }
    for (const auto& [address, name] : executable_.layers) layers_.push_back({address, add_name(name)});
    return finish();
  }

 private:
  uint32_t add_name(const std::string& name) {
    const auto [entry, is_new] = name_offsets_.try_emplace(name, names_.size());
    if (is_new) names_.insert(names_.end(), name.c_str(), name.c_str() + name.size() + 1);
    return entry->second;
  }

  void add_window(int64_t address, int64_t bytes, size_t buffer, int64_t offset, NpuAccess access) {
    windows_.push_back({static_cast<uint32_t>(address), checked_size(bytes), checked_size(offset),
                        static_cast<uint16_t>(buffer), static_cast<uint16_t>(access)});
  }

  void add_port(const PlacedPort& placed, NpuAccess access) {
    const Port& port = placed.port;
    const Quantization quantization = port.quantization.value_or(Quantization{});
    if (!std::isfinite(quantization.scale)) fail("the scale of '{}' is {}", one_line(port.name), quantization.scale);
    NpuTensor tensor{.name = add_name(port.name),
                     .type = static_cast<uint32_t>(port.type.element),
                     .bytes = checked_size(port.type.bytes()),
                     .alignment = static_cast<uint32_t>(byte_size(port.type.element)),
                     .is_quantized = port.quantization.has_value(),
                     .scale = quantization.scale,
                     .zero_point = quantization.zero_point,
                     .rank = static_cast<uint32_t>(port.type.shape.size())};
    std::ranges::copy(port.type.shape, tensor.shape);
    if (tensor.bytes > 0) {
      add_window(placed.address, tensor.bytes, kNpuFirstTensorBuffer + tensors_.size(), 0, access);
      port_bytes_.emplace(placed.address, tensor.bytes);
    }
    tensors_.push_back(tensor);
  }

  void add_segment(const Segment& segment) {
    if (segment.contents.empty()) return add_all_but_ports(segment);
    if (segment.executable) return add_contents(segment, image_, kNpuImageBuffer, kNpuCodeAccess);
    if (segment.writable) return add_contents(segment, state_, kNpuStateBuffer, kNpuStateAccess);
    add_contents(segment, image_, kNpuImageBuffer, kNpuReadAccess);
  }

  void add_contents(const Segment& segment, Bytes& contents, NpuBufferNumber buffer, NpuAccess access) {
    contents.resize(offset_like(segment.address, std::ssize(contents)));
    add_window(segment.address, segment.size, buffer, std::ssize(contents), access);
    contents.insert(contents.end(), segment.contents.begin(), segment.contents.end());
  }

  // A script may put ports into one section, with each other or with the arena.
  void add_all_but_ports(const Segment& segment) {
    const int64_t end = int64_t{segment.address} + segment.size;
    int64_t next = segment.address;
    for (auto port = port_bytes_.lower_bound(next); port != port_bytes_.end() && port->first < end; ++port) {
      if (port->first < next) fail("two inputs or outputs overlap at {:#x}", port->first);
      add_to_arena(next, port->first - next);
      next = port->first + port->second;
    }
    add_to_arena(next, end - next);
  }

  void add_to_arena(int64_t address, int64_t bytes) {
    if (bytes == 0) return;
    const int64_t offset = offset_like(address, arena_bytes_);
    add_window(address, bytes, kNpuArenaBuffer, offset, kNpuScratchAccess);
    arena_bytes_ = offset + bytes;
  }

  template <typename Item>
  NpuPart add_part(const std::vector<Item>& items) {
    image_.resize(round_up(std::ssize(image_), sizeof(uint32_t)));
    const NpuPart part{checked_size(std::ssize(image_)), checked_size(items.size() * sizeof(Item))};
    for (const Item& item : items) push(image_, item);
    return part;
  }

  Image finish() {
    NpuImage header{.magic = kNpuImageMagic,
                    .version = kNpuImageVersion,
                    .machine = machine_of(executable_.configuration),
                    .entry = executable_.entry,
                    .arena_bytes = checked_size(arena_bytes_),
                    .state_bytes = checked_size(std::ssize(state_)),
                    .input_count = static_cast<uint32_t>(executable_.inputs.size()),
                    .output_count = static_cast<uint32_t>(executable_.outputs.size())};
    while (!state_.empty() && state_.back() == 0) state_.pop_back();
    header.tensors = add_part(tensors_);
    header.windows = add_part(windows_);
    header.layers = add_part(layers_);
    header.names = add_part(names_);
    header.initial_state = add_part(state_);

    // Images can then be stored end to end.
    image_.resize(round_up(std::ssize(image_), kNpuAlignment));
    header.bytes = checked_size(std::ssize(image_));
    store(image_.data(), header);
    store(&image_[offsetof(NpuImage, checksum)], checksum(ByteSpan(image_).subspan(offsetof(NpuImage, bytes))));
    return {std::move(image_)};
  }

  const Executable& executable_;
  Bytes image_ = Bytes(sizeof(NpuImage));
  Bytes state_;
  int64_t arena_bytes_ = 0;
  std::vector<NpuTensor> tensors_;
  std::vector<NpuWindow> windows_;
  std::vector<NpuLayer> layers_;
  std::vector<char> names_{'\0'};
  std::map<std::string, uint32_t> name_offsets_{{"", 0}};
  std::multimap<int64_t, int64_t> port_bytes_;  // By address.
};

}  // namespace

NpuMachine machine_of(const Configuration& configuration) {
  return {.isa = checksum(as_bytes(configuration.isa)),
          .revision = configuration.revision,
          .array_size = static_cast<uint32_t>(configuration.array_size),
          .scratchpad_bytes = static_cast<uint32_t>(configuration.scratchpad_bytes),
          .accumulator_bytes = static_cast<uint32_t>(configuration.accumulator_bytes),
          .bus_bytes = static_cast<uint32_t>(configuration.bus_bytes),
          .latency_cycles = static_cast<uint32_t>(configuration.latency_cycles)};
}

Image make_image(const Executable& executable) { return Builder(executable).build(); }

}  // namespace npu::firmware
