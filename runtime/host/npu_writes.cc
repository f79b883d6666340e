#include "runtime/host/npu_writes.h"

#include <algorithm>
#include <deque>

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

// Sees each run of bytes that an instruction writes into a tensor that it makes. Code that is called makes what the
// outermost call does.
class WriteObserver : public emu::Observer {
 public:
  explicit WriteObserver(const TensorMap& map) : map_(map) {}

  void step(const emu::Span& span) override {
    const emu::Operation& operation = *span.operation;
    if (calls_ == 0) site_ = operation.address;
    sites_[operation.engine].push_back(site_);
    if (operation.role == isa::Role::Call) ++calls_;
    if (operation.role == isa::Role::Return && calls_ > 0) --calls_;
  }

  void complete(const emu::Completion& completion) override {
    std::deque<uint32_t>& sites = sites_[completion.operation.engine];
    for (const PlacedTensor& tensor : map_.made_at(sites.front())) {
      if (completion.write != nullptr && tensor.space == completion.write->space) follow(completion, tensor);
    }
    sites.pop_front();
  }

 protected:
  virtual void see(const emu::Operation& writer, const PlacedTensor& tensor, int64_t offset, ByteSpan run) = 0;

  bool is_idle() const {
    return std::ranges::all_of(sites_, [](const auto& engine) { return engine.second.empty(); });
  }

 private:
  // How far a run has got with one tensor that rolls.
  struct Progress {
    size_t window = 0;
    int64_t written_bytes = 0;
  };

  void follow(const emu::Completion& completion, const PlacedTensor& tensor) {
    Progress& at = progress_[tensor.id];
    const int64_t all_bytes = tensor.bytes.max + 1 - tensor.bytes.min;
    const backend::Window window = tensor.windows.empty() ? backend::Window{0, all_bytes} : tensor.windows[at.window];
    completion.write->for_each_run([&](int64_t address, ByteSpan run) {
      const int64_t first = std::max(address, tensor.bytes.min);
      const int64_t end = std::min(address + std::ssize(run), tensor.bytes.min + window.bytes);
      if (first >= end) return;
      see(completion.operation, tensor, window.offset + first - tensor.bytes.min,
          run.subspan(first - address, end - first));
      at.written_bytes += end - first;
    });
    if (!tensor.windows.empty() && at.written_bytes >= window.written_bytes)
      at = {(at.window + 1) % tensor.windows.size()};
  }

  const TensorMap& map_;
  std::map<ir::TensorId, Progress> progress_;
  std::map<isa::EngineId, std::deque<uint32_t>> sites_;  // For each instruction in flight, the code that it counts as.
  uint32_t site_ = 0;
  int calls_ = 0;
};

class TensorCollector final : public WriteObserver {
 public:
  TensorCollector(const TensorMap& map, const Watcher& watcher) : WriteObserver(map), watcher_(watcher) {}

  void step(const emu::Span& span) override {
    WriteObserver::step(span);
    has_halted_ = span.operation->role == isa::Role::Halt;
  }

  // After a fault that cut the run short, a tensor with holes is merely unfinished.
  void conclude(int64_t sample, bool ended_well) override {
    const bool is_complete = ended_well || (has_halted_ && is_idle());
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

  void see(const emu::Operation& /*writer*/, const PlacedTensor& tensor, int64_t offset, ByteSpan run) override {
    Pieces& pieces = tensors_[tensor.id];
    pieces.is_copy = tensor.is_copy;
    pieces.bytes.resize(tensor.bytes.max - tensor.bytes.min + 1);
    pieces.written.resize(pieces.bytes.size());
    std::ranges::copy(run, pieces.bytes.begin() + offset);
    std::fill_n(pieces.written.begin() + offset, run.size(), 1);
  }

  const Watcher& watcher_;
  std::map<ir::TensorId, Pieces> tensors_;
  bool has_halted_ = false;
};

struct WriterFinder final : WriteObserver {
  WriterFinder(const TensorMap& tensors, ir::TensorId id, int64_t offset)
      : WriteObserver(tensors), tensor(id), byte(offset) {}

  void see(const emu::Operation& operation, const PlacedTensor& placed, int64_t offset, ByteSpan run) override {
    if (placed.id == tensor && offset <= byte && byte < offset + std::ssize(run)) writer = &operation;
  }

  ir::TensorId tensor;
  int64_t byte;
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

  for (const auto& [address, origin] : executable.lines) {
    const int64_t line = compiled_line(origin).value_or(0);
    const auto first = std::ranges::partition_point(operators, [&](const auto& op) { return op.lines.max < line; });
    const auto last = std::find_if(first, operators.end(), [&](const auto& op) { return op.lines.min > line; });
    made_from_[address] = std::span(tensors_).subspan(first - operators.begin(), last - first);
  }
}

TensorMap::TensorMap(const Executable& executable, const ir::Graph& graph) {
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const auto& [port, address] = executable.outputs[i];
    tensors_.push_back({graph.outputs[i], kGlobalSpace, {address, address + port.type.bytes() - 1}});
  }
  made_from_[0] = tensors_;
}

std::span<const PlacedTensor> TensorMap::made_at(uint32_t code_address) const {
  const auto after = made_from_.upper_bound(code_address);
  return after == made_from_.begin() ? std::span<const PlacedTensor>() : std::prev(after)->second;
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
