// Runs any bytes as a model that Vela has compiled, or expands them as weights. Most changes keep the model's container
// whole, and are to its commands or its constants.
#include "emu/ethos_u/weight_stream.h"
#include "tests/ethos_u/trials.h"
#include "tests/fuzz/fuzz.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  using namespace npu;
  Random random(seed);
  if (random.one_in(4) || !fuzz::accepts([&] { ethos_u::trials::damage({data, size}, random); }))
    return LLVMFuzzerMutate(data, size, max_size);
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace npu;
  constexpr int64_t kMuch = 1 << 22;
  fuzz::accepts([&] { ensure(std::ssize(ethos_u::expand_weights({data, size}, kMuch)) <= kMuch); });
  fuzz::accepts([&] {
    const ethos_u::Model model = ethos_u::read_model({data, size});
    const auto is_large = [](const Port& port) { return port.type.bytes() > kMuch; };
    if (!model.cpu_operators.empty() || std::ranges::any_of(model.inputs, is_large) ||
        std::ranges::any_of(model.outputs, is_large) || std::ranges::max(model.store_bytes) > kMuch) {
      return;
    }
    ethos_u::trials::run_within_effects(model, ethos_u::trials::noise_for(model),
                                        {.sanitize = size % 32 != 0, .budget = ethos_u::Budget(kMuch)});
  });
  return 0;
}
