#include "runtime/host/npu_writes.h"

#include <algorithm>

#include <llvm/ADT/StringRef.h>

#include "emu/program.h"
#include "emu/view/describe.h"

namespace npu::runtime {
namespace {

// The line of the compiled assembly, or nothing for code from another file.
std::optional<int64_t> compiled_line(llvm::StringRef origin) {
  int64_t line = 0;
  const auto [file, number] = origin.rsplit(':');
  if (!file.ends_with(backend::kProgramName) || number.getAsInteger(10, line)) return std::nullopt;
  return line;
}

class TensorCollector final : public emu::Observer {
 public:
  TensorCollector(const TensorMap& map, const Watcher& watcher) : map_(map), watcher_(watcher) {}

  void complete(const emu::Completion& completion) override {
    --in_flight_;
    map_.for_each_run(completion, progress_, [&](const PlacedTensor& tensor, int64_t offset, ByteSpan run) {
      Pieces& pieces = tensors_[tensor.id];
      pieces.is_copy = tensor.is_copy;
      pieces.bytes.resize(tensor.bytes.max - tensor.bytes.min + 1);
      pieces.written.resize(pieces.bytes.size());
      std::ranges::copy(run, pieces.bytes.begin() + offset);
      std::fill_n(pieces.written.begin() + offset, run.size(), 1);
    });
  }

  void step(const emu::Span& span) override {
    ++in_flight_;
    has_halted_ = span.operation->role == isa::Role::Halt;
  }

  // After a fault that cut the run short, a tensor with holes is merely unfinished.
  void conclude(int64_t sample, bool ended_well) override {
    const bool is_complete = ended_well || (has_halted_ && in_flight_ == 0);
    for (const auto& [id, pieces] : tensors_) {
      const bool has_holes = std::ranges::count(pieces.written, 0) > 0;
      if (!has_holes || (is_complete && !pieces.is_copy)) watcher_({id, sample, pieces.bytes, pieces.written});
    }
  }

 private:
  struct Pieces {
    Bytes bytes;
    Bytes written;
    bool is_copy = false;
  };

  const TensorMap& map_;
  const Watcher& watcher_;
  std::map<ir::TensorId, Pieces> tensors_;
  std::map<ir::TensorId, Progress> progress_;
  int64_t in_flight_ = 0;
  bool has_halted_ = false;
};

struct WriterFinder final : emu::Observer {
  WriterFinder(const TensorMap& tensors, ir::TensorId id, int64_t offset) : map(tensors), tensor(id), byte(offset) {}

  void complete(const emu::Completion& completion) override {
    map.for_each_run(completion, progress, [&](const PlacedTensor& placed, int64_t offset, ByteSpan run) {
      if (placed.id == tensor && offset <= byte && byte < offset + std::ssize(run)) writer = &completion.operation;
    });
  }

  const TensorMap& map;
  ir::TensorId tensor;
  int64_t byte;
  std::map<ir::TensorId, Progress> progress;
  const emu::Operation* writer = nullptr;
};

}  // namespace

TensorMap::TensorMap(const Executable& executable, const ir::Graph& graph,
                     std::span<const backend::OperatorLines> operators) {
  std::map<std::string_view, const PlacedSymbol*> symbols;
  for (const PlacedSymbol& symbol : executable.symbols) symbols[symbol.name] = &symbol;
  std::vector<bool> is_copy(graph.tensors.size());
  for (const ir::Operator& op : graph.operators) is_copy[op.output] = op.only_copies();
  for (const backend::OperatorLines& op : operators) {
    const PlacedSymbol& symbol = *symbols.at(op.symbol);
    tensors_.push_back({op.output,
                        symbol.space,
                        {symbol.address, symbol.address + graph[op.output].type.bytes() - 1},
                        is_copy[op.output],
                        op.windows});
  }

  std::map<std::string_view, int64_t> calling_lines;
  for (const backend::OperatorLines& op : operators) {
    if (op.kernel_layer) calling_lines[*op.kernel_layer] = op.lines.min;
  }
  for (const auto* origins : {&executable.lines, &executable.layers}) {
    for (const auto& [address, text] : *origins) {
      const std::optional<int64_t> own = compiled_line(emu::origin_of(executable.lines, address));
      const int64_t line = own ? *own : calling_lines[emu::origin_of(executable.layers, address)];
      const auto first = std::ranges::partition_point(operators, [&](const auto& op) { return op.lines.max < line; });
      const auto last = std::find_if(first, operators.end(), [&](const auto& op) { return op.lines.min > line; });
      made_from_[address] = std::span(tensors_).subspan(first - operators.begin(), last - first);
    }
  }
}

TensorMap::TensorMap(const Executable& executable, const ir::Graph& graph) {
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const auto& [port, address] = executable.outputs[i];
    tensors_.push_back({graph.outputs[i], kGlobalSpace, {address, address + port.type.bytes() - 1}});
  }
  made_from_[0] = tensors_;
}

void TensorMap::for_each_run(const emu::Completion& completion, std::map<ir::TensorId, Progress>& progress,
                             const std::function<void(const PlacedTensor&, int64_t, ByteSpan)>& visit) const {
  const auto after = made_from_.upper_bound(completion.operation.address);
  if (completion.write == nullptr || after == made_from_.begin()) return;
  for (const PlacedTensor& tensor : std::prev(after)->second) {
    if (tensor.space != completion.write->space) continue;
    Progress& at = progress[tensor.id];
    const int64_t all_bytes = tensor.bytes.max + 1 - tensor.bytes.min;
    const backend::Window window = tensor.windows.empty() ? backend::Window{0, all_bytes} : tensor.windows[at.window];
    completion.write->for_each_run([&](int64_t address, ByteSpan run) {
      const int64_t first = std::max(address, tensor.bytes.min);
      const int64_t end = std::min(address + std::ssize(run), tensor.bytes.min + window.bytes);
      if (first >= end) return;
      visit(tensor, window.offset + first - tensor.bytes.min, run.subspan(first - address, end - first));
      at.written_bytes += end - first;
    });
    if (!tensor.windows.empty() && at.written_bytes >= window.written_bytes)
      at = {(at.window + 1) % tensor.windows.size()};
  }
}

void watch_tensors(emu::Emulator& emulator, const TensorMap& map, const Batch& inputs, Batch& outputs,
                   const Watcher& watcher) {
  emulator.run(inputs, outputs, {.make_observer = [&] { return std::make_unique<TensorCollector>(map, watcher); }});
}

std::optional<Diagnostic> find_last_writer(emu::Emulator& emulator, const TensorMap& map, const Batch& inputs,
                                           ir::TensorId tensor, int64_t sample, int64_t byte) {
  WriterFinder finder(map, tensor, byte);
  Batch outputs = make_outputs(emulator.outputs(), inputs);
  try {
    emulator.run(inputs, outputs, {{&finder}, sample});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first run has reported it.
  }
  if (finder.writer == nullptr) return std::nullopt;
  const emu::Program& program = emulator.program();
  const std::string_view origin = emu::origin_of(program.executable.lines, finder.writer->address);
  const std::optional<int64_t> line = compiled_line(origin);
  const std::string place = line             ? format("line {} of npu-cc -S", *line)
                            : origin.empty() ? program.name
                                             : std::string(origin);
  return Diagnostic{Severity::Note, place,
                    format("the first was written by the instruction at {:#x}", finder.writer->address),
                    format("    {}\n", emu::disassemble(program, *finder.writer))};
}

}  // namespace npu::runtime
