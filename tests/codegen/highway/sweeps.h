// Cases aimed at the choices that only this back end makes.
#pragma once

#include <vector>

#include "tests/codegen/cases.h"

namespace npu::testing {

// Each short form of a rescale, on values that tie, and just inside and outside the ranges that allow the form.
std::vector<Case> rescale_cases(uint64_t seed);

// Contractions large enough for several bands, with each type, every width of block, and merged pixels.
std::vector<Case> tiling_cases(uint64_t seed);

// Dense 3 x 3 layers that suit Winograd's transform, and the same with sums and weights on each side of its limits.
std::vector<Case> winograd_cases(uint64_t seed);
std::vector<Case> winograd_limit_cases();

// Chains of layers that run in stripes on several threads. The first is so large that it does on one thread too.
std::vector<Case> chain_cases(uint64_t seed);

// Minima and maxima of many channels of bytes.
std::vector<Case> pooling_cases(uint64_t seed);

// A map of floats, with a side input that has each subset of its four axes.
std::vector<Case> broadcast_cases(uint64_t seed);

// Runs of bytes that are copied in chunks of each size.
std::vector<Case> run_cases(uint64_t seed);

// Inputs and outputs of i8 that are large enough to be stored as they are, at each kind of core.
std::vector<Case> port_cases(uint64_t seed);

// The least and the greatest of runs of floats, where many are zeros of either sign.
std::vector<Case> extreme_cases(uint64_t seed);

// Sums of runs of floats, whose order shows in the last bits.
std::vector<Case> ordered_sum_cases(uint64_t seed);

// Gathers whose rows a map can read where they were picked from.
std::vector<Case> picked_row_cases(uint64_t seed);

// Tables of bytes, which are looked up in registers.
std::vector<Case> table_cases(uint64_t seed);

// Sums of two rescaled bytes, which a plane in floats may stand for.
std::vector<Case> addition_cases(uint64_t seed);

// A sum of 16-bit inputs that overflows 32 bits as soon as any can.
Case longest_sum_case();

}  // namespace npu::testing
