// Turns a model's variables, which operators overwrite, into states, whose tensors each get one value.
#pragma once

#include <map>

#include "codegen/ir/graph.h"

namespace npu::tflite {

class Variables {
 public:
  explicit Variables(ir::Graph& graph) : graph_(graph) {}

  // A variable that is read before it is written becomes a state, which is declared as `like`.
  ir::View read(const std::string& name, ir::Tensor like);
  void write(const std::string& name, const ir::View& value);

  // Makes what has been written so far the variables' contents before the first sample. Others start from real zero.
  // So does one that has been read by now, as in Vela's models; it must then be written before it is read again.
  void keep_as_initial();

  std::vector<ir::State> states() const;

 private:
  struct Variable {
    std::shared_ptr<const Bytes> initial;
    std::optional<ir::TensorId> before;
    std::optional<ir::View> value;
    bool is_initialized_late = false;
  };

  ir::Graph& graph_;
  std::map<std::string, Variable> variables_;
};

}  // namespace npu::tflite
