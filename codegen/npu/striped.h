// Compiles a group of layers that take turns, stripe by stripe. Sliding the halos keeps each rolling buffer's addresses
// the same from one stripe to the next, so all but the first and last stripes roll into one loop.
#pragma once

#include "codegen/npu/emit.h"

namespace npu::backend {

struct StripedLayers {
  plan::Group group;
  std::vector<Layer> layers;  // The space of each is one stripe of its results.
};

// `layers` are the group's, with their rows kept.
StripedLayers stripe_layers(plan::Group group, std::vector<Layer> layers);

// The staging that would hold the layer's constants and a few tiles. All layers of a group need theirs at once.
int64_t ample_staging_bytes(const Layer& layer, const Homes& homes);

// There is a walker for each layer, and each statement's `part` says whose it is.
Code walk_stripes(const isa::Isa& isa, const Limits& limits, const plan::Group& group, std::span<TileWalker> walkers,
                  ChipState& chip);

}  // namespace npu::backend
