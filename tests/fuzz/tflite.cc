// Gives any bytes to the TFLite importer, and optimises what it takes.
#include <algorithm>

#include "codegen/import/import.h"
#include "codegen/passes/optimize.h"
#include "tests/fuzz/fuzz.h"
#include "tests/tflite/mutator.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  using namespace npu;
  Random random(seed);
  Bytes changed;
  if (random.one_in(2) || !fuzz::accepts([&] { changed = tflite::mutate({data, size}, random); }) ||
      changed.size() > max_size) {
    return LLVMFuzzerMutate(data, size, max_size);
  }
  std::ranges::copy(changed, data);
  return changed.size();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace npu;
  ir::Graph graph;
  if (fuzz::accepts([&] { graph = parse_model({data, size}, "input.tflite"); })) optimize(std::move(graph));
  return 0;
}
