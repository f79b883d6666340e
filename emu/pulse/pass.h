// What an element-wise instruction's function is written with. It gives the operation, and these supply the stages
// around it. `op` may be of any format that has the operands they use.
#pragma once

#include "emu/pulse/stages.h"

namespace npu::pulse {

Tensor tensor_of(const auto& op, int64_t address, Type type, int64_t step, int64_t stride, int64_t plane_stride) {
  return {address, type, {op.cols, step}, {op.rows, stride}, {op.planes, plane_stride}};
}

InputStage first_input(Machine& m, const auto& op) {
  InputStage::Bias bias{};
  if constexpr (requires { op.bias; }) bias = {op.bias, op.bias_type};
  return {m,
          tensor_of(op, op.a, op.type, op.a_step, op.a_stride, op.a_plane_stride),
          op.lane,
          {op.a_zero, op.a_left, op.a_multiplier, op.a_right},
          bias};
}

InputStage second_input(Machine& m, const auto& op) {
  return {m,
          tensor_of(op, op.b, op.b_type, op.b_step, op.b_stride, op.b_plane_stride),
          op.lane,
          {op.b_zero, op.b_left, op.b_multiplier, op.b_right}};
}

// The destination and the first input. Other operands are read after it is made.
class Pass {
 public:
  Pass(Machine& m, const auto& op)
      : dst_(m, tensor_of(op, op.dst, op.dst_type, op.dst_step, op.dst_stride, op.dst_plane_stride), op),
        a_(first_input(m, op)) {}

  // `operation` takes the lanes of `a`, in which it leaves its results, and the strip that they are of.
  void run(const auto& operation) {
    for_each_strip(a_.tensor(), [&](const Strip& strip) {
      Lanes& lanes = a_.read(strip);
      operation(lanes, strip);
      dst_.write(strip, lanes);
    });
  }

  // A pass with no operation. Most of them drain accumulators, which need not go through lanes.
  void copy() {
    if (!dst_.try_copy(a_)) run([](Lanes&, const Strip&) {});
  }

 private:
  OutputStage dst_;
  InputStage a_;
};

// `combine` takes lanes of `a`, in which it leaves its results, and lanes of `b`.
void map_lane_pairs(Machine& m, const auto& op, const auto& combine) {
  Pass pass(m, op);
  InputStage b = second_input(m, op);
  pass.run([&](Lanes& a, const Strip& strip) { combine(a, b.read(strip)); });
}

// For an instruction with a function for each lane: `binary(m, op, apply<on_i32, on_f32>)`.
void binary(Machine& m, const Binary& op, emu::Kernels::Binary combine);

void transform_in_lane(const auto& function, Lanes& a, const auto&... others) {
  if (!try_transform(a.lane(), function, a, others...)) emu::report_missing_function(a.lane());
}

// These two are for an instruction that has one lane. `function` takes an element of `a`, or one of `a` and one of `b`.
void map(Machine& m, const auto& op, const auto& function) {
  Pass(m, op).run([&](Lanes& a, const Strip&) { transform_in_lane(function, a); });
}

void map_pairs(Machine& m, const auto& op, const auto& function) {
  map_lane_pairs(m, op, [&](Lanes& a, const Lanes& b) { transform_in_lane(function, a, b); });
}

}  // namespace npu::pulse
