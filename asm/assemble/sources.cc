#include "asm/assemble/sources.h"

#include <algorithm>

#include <llvm/ADT/StringRef.h>

#include "asm/assemble/limits.h"
#include "support/base/diagnostic.h"
#include "support/base/saved_text.h"

namespace npu::assemble {
namespace {

using Kind = Provenance::Kind;

bool is_expansion(const Provenance& provenance) {
  return provenance.kind == Kind::Macro || provenance.kind == Kind::Iteration;
}

}  // namespace

Text Sources::add(std::string_view chars, const Provenance& provenance) {
  if (next_ + std::ssize(chars) > kMaxSourceBytes) {
    fail_at(provenance.name, "the source is larger than the limit of {} MiB", kMaxSourceBytes / kMiB);
  }
  const Text text{chars, next_};
  buffers_.push_back({text, provenance});
  next_ += chars.size() + 1;  // The end of a text is a location too.
  return text;
}

std::string_view Sources::keep(std::string text) { return kept_.emplace_back(std::move(text)); }

std::string_view Sources::normalize(std::string_view saved, std::string_view path) {
  return plain_text(saved, kept_.emplace_back(), path);
}

Excerpt Sources::excerpt(Location location) {
  Buffer& buffer = buffer_at(location);
  const uint32_t start = lines_of(buffer).starts[line_index(buffer, location)];
  const std::string_view rest = buffer.text.chars().substr(start);
  return {rest.substr(0, rest.find('\n')), location - buffer.text.begin() - start};
}

Position Sources::written_at(Location location) {
  uint32_t lines_into_bodies = 0;
  Buffer* buffer = &buffer_at(location);
  while (is_expansion(buffer->provenance)) {
    lines_into_bodies += line_index(*buffer, location);
    location = buffer->provenance.body;
    buffer = &buffer_at(location);
  }
  const uint32_t index = line_index(*buffer, location) + lines_into_bodies;
  const LineMarker& marker = std::ranges::upper_bound(lines_of(*buffer).markers, index, {}, &LineMarker::index)[-1];
  return {marker.position.file, marker.position.line + (index - marker.index)};
}

Position Sources::called_at(Location location) {
  for (const Provenance* from = &provenance(location); is_expansion(*from); from = &provenance(from->caller.begin)) {
    if (from->kind == Kind::Macro) location = from->caller.begin;
  }
  return written_at(location);
}

Sources::Buffer& Sources::buffer_at(Location location) {
  return std::ranges::upper_bound(buffers_, location, {}, [](const Buffer& buffer) { return buffer.text.begin(); })[-1];
}

const Sources::Lines& Sources::lines_of(Buffer& buffer) {
  if (buffer.lines) return *buffer.lines;
  Lines& lines = *(buffer.lines = std::make_unique<Lines>());
  lines.markers.push_back({0, {buffer.provenance.name, 1}});
  const std::string_view chars = buffer.text.chars();
  for (size_t start = 0; start <= chars.size();) {
    const size_t end = std::min(chars.find('\n', start), chars.size());
    lines.starts.push_back(start);
    if (const std::optional<Position> position = parse_line_marker(chars.substr(start, end - start))) {
      lines.markers.push_back({static_cast<uint32_t>(lines.starts.size()), *position});
    }
    start = end + 1;
  }
  return lines;
}

uint32_t Sources::line_index(Buffer& buffer, Location location) {
  const std::vector<uint32_t>& starts = lines_of(buffer).starts;
  return std::ranges::upper_bound(starts, location - buffer.text.begin()) - starts.begin() - 1;
}

// # 12 "kernel.S" 2
std::optional<Position> Sources::parse_line_marker(std::string_view line) {
  llvm::StringRef rest = line;
  uint32_t number = 0;
  const bool has_prefix = rest.consume_front("# ") || rest.consume_front("#line ");
  if (!has_prefix || rest.consumeInteger(10, number) || !rest.consume_front(" \"")) return std::nullopt;

  std::string file;
  for (size_t i = 0; i < rest.size(); ++i) {
    if (rest[i] == '"') return Position{keep(std::move(file)), number};
    const bool is_escape = rest[i] == '\\' && i + 1 < rest.size();
    if (is_escape) ++i;
    file += is_escape && rest[i] == 'n' ? '\n' : rest[i];
  }
  return std::nullopt;
}

}  // namespace npu::assemble
