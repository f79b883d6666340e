#include "emu/pulse/stages.h"

namespace npu::pulse {
namespace {

// Of the 32 bits of an operand that is used in this lane.
Type operand_type(Type lane) { return lane == Type::F32 ? Type::F32 : Type::I32; }

I32 shift_either_way(I32 x, I32 shift) {
  return shift > 0 ? scalar::shift_left(x, shift) : scalar::shift_right_rounding(x, -shift);
}

}  // namespace

const uint8_t* read_elements(Machine& m, int64_t address, Type type, int64_t count) {
  return m.memory.read({kOnChip, address, {count * size_of(type)}, size_of(type)});
}

Constants::Constants(Machine& m, int64_t address, Type type, int64_t columns, Type lane)
    : columns_(read_elements(m, address, type, columns)), type_(type), lane_(lane) {}

Constants::Constants(int64_t bits, Type type, Type lane)
    : bits_(static_cast<int32_t>(bits)), type_(type), lane_(lane) {}

const Lanes& Constants::at(const Strip& strip) {
  const int64_t column = columns_ != nullptr ? strip.column : 0;
  if (column == column_ && strip.rows * strip.cols <= lanes_.size()) return lanes_;
  column_ = column;
  if (columns_ != nullptr) {
    lanes_.load(columns_ + column * size_of(type_), type_, {strip.cols, size_of(type_)}, {strip.rows, 0});
  } else {
    lanes_.load(reinterpret_cast<const uint8_t*>(&bits_), type_, {strip.rows * strip.cols, 0});
  }
  lanes_.convert(lane_);
  return lanes_;
}

InputStage::InputStage(Machine& m, const Tensor& tensor, Type lane, const Rescale& rescale, const Bias& bias)
    : tensor_(tensor), lane_(lane), data_(m.memory.read(tensor.request())) {
  const Type own_lane = lane_of(tensor.type);
  if (bias.address) bias_.emplace(m, *bias.address, bias.type, tensor.cols.count, own_lane);
  if (rescale.zero != 0) zero_.emplace(rescale.zero, Type::I32, own_lane);
  if (rescale.left != 0) left_.emplace(rescale.left, Type::I32, Type::I32);
  if (rescale.multiplier) multiplier_.emplace(*rescale.multiplier, operand_type(lane), operand_type(lane));
  if (rescale.right != 0) right_.emplace(rescale.right, Type::I32, Type::I32);
}

Lanes& InputStage::read(const Strip& strip) {
  lanes_.load(data_ + tensor_.offset_of(strip), tensor_.type, {strip.cols, tensor_.cols.stride},
              {strip.rows, tensor_.rows.stride});
  if (bias_) kernels().add(lanes_, bias_->at(strip));
  if (zero_) kernels().subtract(lanes_, zero_->at(strip));
  if (left_) kernels().shift_left(lanes_, left_->at(strip));
  if (multiplier_) (lane_ == Type::F32 ? kernels().multiply : kernels().multiply_high)(lanes_, multiplier_->at(strip));
  if (right_) kernels().shift_right_rounding(lanes_, right_->at(strip));
  lanes_.convert(lane_);
  return lanes_;
}

OutputStage::OutputStage(Machine& m, const Tensor& tensor, Rounding rounding, int64_t zero, Interval bounds)
    : tensor_(tensor), rounding_(rounding), data_(m.memory.write(tensor.request())) {
  const Type lane = lane_of(tensor.type);
  if (zero != 0) zero_.emplace(zero, Type::I32, lane);
  if (lane == Type::F32 || bounds.min != scalar::kMin) low_.emplace(bounds.min, operand_type(lane), lane);
  if (lane == Type::F32 || bounds.max != scalar::kMax) high_.emplace(bounds.max, operand_type(lane), lane);
}

void OutputStage::set_scale(Machine& m, const Scale& scale) {
  const Type lane = rounding_ == Rounding::Float ? Type::F32 : Type::I32;
  if (scale.multipliers) {
    multipliers_.emplace(m, *scale.multipliers, lane, tensor_.cols.count, lane);
  } else if (scale.multiplier) {
    multipliers_.emplace(*scale.multiplier, lane, lane);
  }
  if (scale.shifts) {
    shifts_.emplace(m, *scale.shifts, Type::I8, tensor_.cols.count, lane);
  } else if (multipliers_ || scale.shift != 0) {
    shifts_.emplace(scale.shift, Type::I32, lane);
  }
}

void OutputStage::apply_scale(const Strip& strip, Lanes& lanes) {
  if (!shifts_) return;
  if (!multipliers_) {
    if (rounding_ == Rounding::Twice) apply<shift_either_way>(lanes, shifts_->at(strip));
    return;
  }
  const Lanes& multipliers = multipliers_->at(strip);
  switch (rounding_) {
    case Rounding::Twice:
      return kernels().rescale(lanes, multipliers, shifts_->at(strip));
    case Rounding::Once:
      return kernels().rescale_once(lanes, multipliers, shifts_->at(strip));
    case Rounding::Wide:
      return kernels().rescale_wide(lanes, multipliers, shifts_->at(strip));
    case Rounding::Float:
      return kernels().multiply(lanes, multipliers);
  }
}

void OutputStage::write(const Strip& strip, Lanes& lanes) {
  apply_scale(strip, lanes);
  if (zero_) kernels().add(lanes, zero_->at(strip));
  if (low_) kernels().maximum(lanes, low_->at(strip));
  if (high_) kernels().minimum(lanes, high_->at(strip));
  lanes.store(data_ + tensor_.offset_of(strip), tensor_.type, {strip.cols, tensor_.cols.stride},
              {strip.rows, tensor_.rows.stride});
}

}  // namespace npu::pulse
