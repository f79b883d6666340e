#include "codegen/plan/stripes.h"

#include <algorithm>

namespace npu::plan {
namespace {

// A member that reads another's output, and the rows that each of its own takes.
struct Reader {
  const Stripes* stripes = nullptr;
  ir::WindowAxis window;
};

void add_readers(const ir::Operator& op, const Stripes& stripes, ir::TensorId tensor, std::vector<Reader>& readers) {
  const auto add_window = [&](const auto* core) {
    if (core != nullptr && core->input.tensor == tensor) readers.push_back({&stripes, core->rows});
  };
  add_window(std::get_if<ir::Contraction>(&op.core));
  add_window(std::get_if<ir::Pooling>(&op.core));
  if (std::ranges::count(op.sides, tensor, &ir::View::tensor) > 0) readers.push_back({&stripes});
}

// The rows that must be complete for the readers to finish the stripes before `stripe`.
int64_t rows_needed(const std::vector<Reader>& readers, size_t stripe) {
  int64_t rows = 0;
  for (const auto& [reader, window] : readers) {
    const int64_t made = reader->made[stripe];
    if (made == reader->made.front()) continue;
    rows = std::max(rows, (made - 1) * window.stride + window.reach() - window.pad_before);
  }
  return rows;
}

// The first row that is still to be read when `stripe` begins, or else `otherwise`.
int64_t first_row_needed(const std::vector<Reader>& readers, size_t stripe, int64_t otherwise) {
  int64_t row = otherwise;
  for (const auto& [reader, window] : readers) {
    const int64_t made = reader->made[stripe];
    if (made < reader->made.back()) row = std::min(row, made * window.stride - window.pad_before);
  }
  return std::max<int64_t>(row, 0);
}

// The row at which the readers' share begins, or else the next share does. Rows that nothing reads go to the earlier.
int64_t first_row_of_share(const std::vector<Reader>& readers, size_t stripe) {
  int64_t row = INT64_MAX;
  for (const auto& [reader, window] : readers) {
    row = std::min(row, reader->made[stripe] * window.stride - window.pad_before);
  }
  return row;
}

}  // namespace

int64_t Group::rolling_bytes() const {
  int64_t bytes = 0;
  for (const Stripes& member : members) bytes += member.rolls ? member.buffer_bytes() : 0;
  return bytes;
}

int64_t Stripes::buffer_bytes() const {
  int64_t rows = 0;
  for (size_t stripe = 0; stripe < top.size(); ++stripe) rows = std::max(rows, made[stripe + 1] - top[stripe]);
  return rows * row_bytes;
}

bool has_rows(const ir::Operator& op) {
  const bool is_local = std::holds_alternative<ir::Map>(op.core) || std::holds_alternative<ir::Contraction>(op.core) ||
                        std::holds_alternative<ir::Pooling>(op.core);
  return is_local && op.shape.size() == 4 && op.shape[0] == 1 && count_rows(op) > 1;
}

int64_t count_rows(const ir::Operator& op) { return op.shape[1]; }

bool agree_on_rows(const ir::Operator& maker, const ir::Operator& reader) {
  return std::ranges::all_of(reader.reads(), [&](const ir::View* view) {
    return view->tensor != maker.output || view->shape[1] == count_rows(maker);
  });
}

Group cut_into_stripes(const ir::Graph& graph, Interval steps, const std::vector<bool>& rolls, int64_t rows,
                       std::optional<Interval> share, const std::vector<bool>& leads) {
  const std::span operators = std::span(graph.operators).subspan(steps.min, rolls.size());
  const int64_t last_height = count_rows(operators.back());
  const auto [first, last] = share.value_or(Interval{0, last_height - 1});
  const int64_t stripes = ceil_div(last - first + 1, rows);
  Group group{steps, std::vector<Stripes>(operators.size())};
  for (size_t i = operators.size(); i-- > 0;) {
    const ir::TensorId tensor = operators[i].output;
    std::vector<Reader> readers;
    for (size_t j = i + 1; j < operators.size(); ++j) add_readers(operators[j], group.members[j], tensor, readers);

    const int64_t height = count_rows(operators[i]);
    // One that the group does not read keeps pace with the last.
    const auto keeping_pace = [&](int64_t last_row) { return last_row * height / last_height; };
    Interval made = {keeping_pace(first), keeping_pace(last + 1)};
    if (!readers.empty()) {
      made.min = first == 0 ? 0 : std::clamp<int64_t>(first_row_of_share(readers, 0), 0, height);
      made.max = std::max(first_row_of_share(readers, stripes), rows_needed(readers, stripes));
      made.max = last + 1 == last_height ? height : std::clamp(made.max, made.min, height);
    }
    Stripes& member = group.members[i] = {tensor, graph[tensor].type.bytes() / height, rolls[i],
                                          std::vector(stripes + 1, made.max), std::vector<int64_t>(stripes)};
    for (int64_t stripe = 0; stripe < stripes; ++stripe) {
      const int64_t served = stripe > 0 && !leads.empty() && leads[i] ? stripe + 1 : stripe;
      const int64_t wanted = readers.empty() ? keeping_pace(first + stripe * rows) : rows_needed(readers, served);
      member.made[stripe] = std::clamp(wanted, made.min, made.max);
      if (member.rolls) member.top[stripe] = first_row_needed(readers, stripe, member.made[stripe]);
    }
  }
  return group;
}

}  // namespace npu::plan
