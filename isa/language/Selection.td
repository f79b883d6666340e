// The operations that an instruction's `Computes` may name, and so all that the compiler can select it for.

class Operation<int arity> {
  int Arity = arity;
}

// Each of these is a whole instruction, whose operands the compiler sets by Pulse's names: `Computes = (load)`.
foreach name = ["load", "store", "product", "convolution", "depthwise", "pool", "reduce"] in
  def "" # name : Operation<0>;

// These serve moves and gathers. `raise_index` and `lower_index` bound a register by a number, from below and above.
foreach name = ["load_fill", "store_fill", "load_index", "raise_index", "lower_index"] in def "" # name : Operation<0>;

// The rest are the IR's operations. They nest into a pattern for one pass of the vector engine, which applies in each
// lane that the instruction's rules allow:
//
//   (add $a, (shift_left_saturating $b, $count))
//
// `$a` and `$b` are the inputs, after their input stages, and `$mask` is the condition of a select. Any other name is
// an operand, which takes a constant that fits it. A number matches that constant alone.
foreach name = ["copy", "count_leading_zeros", "table", "floor", "round", "exp", "sqrt"] in def "" # name : Operation<1>;
foreach name = ["add", "subtract", "multiply", "multiply_high", "divide", "divide_rounding", "minimum", "maximum",
                "less", "equal", "shift_left", "shift_left_saturating", "shift_right", "shift_right_rounding"] in
  def "" # name : Operation<2>;
foreach name = ["select", "clamp", "rescale", "rescale_once"] in def "" # name : Operation<3>;
