// Writes types, numbers and the structs of kernels/shapes.h as C++.
#pragma once

#include <string>

#include "codegen/cuda/kernels/shapes.h"
#include "codegen/ir/value.h"

namespace npu::cuda {

std::string_view spell(ElementType type);
std::string spell(ir::Value value, ir::Lane lane);

std::string spell(const Grid& grid);
std::string spell(const ContractionShape& shape);
std::string spell(const StagedShape& shape);
std::string spell(const DepthwiseShape& shape);
std::string spell(const PairShape& shape);
std::string spell(const ProductShape& shape);
std::string spell(const OrderedShape& shape);
std::string spell(const ReductionShape& shape);
std::string spell(const MapShape& shape);
std::string spell(const CopyShape& shape);
std::string spell(const GatherShape& shape);

}  // namespace npu::cuda
