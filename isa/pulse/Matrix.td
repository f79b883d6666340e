// The matrix engine. It reads the scratchpad, subtracts both zero points, and writes or adds to accumulators.

def Flow : Enumeration<[Enumerator<0, "ws", "Weight-stationary: the rows stream through the array.">,
                        Enumerator<1, "is", "Input-stationary: the columns stream.">,
                        Enumerator<2, "os", "Output-stationary: the depth streams.">]>;

def : Function<"sum_type", ["type"], "type == i16 ? i64 : lane_of(type)", "Of the sums of activations of this type.">;

def : Function<"slowdown", ["type"], "type == f32 ? 8 : size_of(type)",
               "How many times as long as bytes the array takes over activations of this type.">;

def : Function<"fold_cycles", ["n", "across", "down", "streamed"],
               "ceil_div(across, n) * ceil_div(down, n) * max(streamed, n)",
               "Two dimensions lie on an `n` x `n` array, and the third streams through it.">;

def : Function<"product_cycles", ["n", "flow", "rows", "depth", "columns"],
               "flow == ws ? fold_cycles(n, depth, columns, rows) : " #
               "flow == is ? fold_cycles(n, depth, rows, columns) : fold_cycles(n, rows, columns, depth)",
               "The cycles for a product of `rows` x `depth` by `depth` x `columns`.">;

// Word 1 holds the modes and the zero points, and words 2 to 4 the addresses.
class Matrix<int opcode, string format, string summary> : EngineInstruction<opcode, MatrixEngine, format, summary> {
  list<Operand> Addresses = [ChipOperand<"dst",     AccumulatorAddress, 2, "The sums.">,
                             ChipOperand<"src",     ScratchpadAddress,  3, "The activations.">,
                             ChipOperand<"weights", ScratchpadAddress,  4, "The weights.">];
  list<Operand> Modes = [
    Operand<"type",        Type,    Bits<1, 2, 0>,   "i8", "Of the activations.">,
    Operand<"weight_type", Type,    Bits<1, 5, 3>,   "lane_of(type) == f32 ? type : i8", "Of the weights.">,
    Operand<"zero",        Integer, Bits<1, 14, 6>,  "0",  "Subtracted from each activation.">,
    Operand<"weight_zero", Integer, Bits<1, 23, 15>, "0",  "Subtracted from each weight.">,
    Operand<"accumulate",  Natural, Bits<1, 24, 24>, "0",  "With 1, the sums start from what `dst` holds.">];
  list<Rule> TypeRules = [
    Rule<"type != i32 && type != i64", "the activations are i32 or i64">,
    Rule<"lane_of(type) == f32 ? weight_type == type : size_of(weight_type) == 1",
         "the weights are neither bytes under integers, nor of the same type under floats">,
    Rule<"(zero == 0 || size_of(type) == 1) && (weight_zero == 0 || size_of(weight_type) == 1)",
         "anything but bytes has a zero point">];
  let Positional = 3;
}

defvar FlowOperand = Operand<"flow", Flow, Bits<1, 26, 25>, "ws", "Which dimension streams. It changes only the cost.">;

class Sums<string rows, string columns> {
  defvar size = "size_of(sum_type(type))";
  defvar bytes = columns # " * " # size;
  Operand RowStride = Stride<"dst_stride", 15, bytes, "from one row of sums to the next.">;
  list<Effect> Effects = [Reads<"dst", bytes, [Repeat<rows, "dst_stride">], size, "accumulate">,
                          Writes<"dst", bytes, [Repeat<rows, "dst_stride">], size>];
}

class ReadsWeights<string count, list<Repeat> repeats = []>
    : Reads<"weights", count # " * size_of(weight_type)", repeats, "size_of(weight_type)">;

def MATMUL : Matrix<0x50, "Product", "Multiply `m` x `k` activations by `k` x `n` weights."> {
  defvar sums = Sums<"m", "n">;
  let Operands = !listconcat(Addresses, [
    Operand<"m", Count, Bits<5, 31, 0>,  "", "Rows of the activations and of the sums.">,
    Operand<"k", Count, Bits<6, 15, 0>,  "", "The depth.">,
    Operand<"n", Count, Bits<6, 31, 16>, "", "Columns of the sums.">,
    Operand<"transposed", Natural, Bits<1, 27, 27>, "0", "With 1, the weights are stored as [n][k], not [k][n].">],
    Modes, [FlowOperand, sums.RowStride,
    Stride<"src_stride",    8, "k * size_of(type)",  "from one row of activations to the next.">,
    Stride<"weight_stride", 9, "(transposed ? k : n) * size_of(weight_type)", "from one stored row of weights to the next.">]);
  let Reserved = [Bits<1, 31, 28>];
  let Rules = TypeRules;
  let Effects = [Reads<"src", "k * size_of(type)", [Repeat<"m", "src_stride">], "size_of(type)">,
                 ReadsWeights<"(transposed ? k : n)", [Repeat<"transposed ? n : k", "weight_stride">]>] # sums.Effects;
  let Cycles = "slowdown(type) * product_cycles(array_size, flow, m, k, n)";
  let Macs = "m * k * n";
  let Computes = (product);
  let FormatManual = [{
Bytes give sums of i32, `i16` gives sums of i64, and both kinds of float give sums of f32. A float sum takes its weights
in order of depth, each by one fused multiply-add.
}];
}

def CONV2D : Matrix<0x51, "Convolution", "Convolve an image with `filters` filters.">, Window<5> {
  defvar sums = Sums<"pixels", "filters">;
  let Operands = !listconcat(Addresses, [
    Operand<"channels", Count, Bits<6, 15, 0>,  "", "Of the image, and of each filter.">,
    Operand<"filters",  Count, Bits<6, 31, 16>, "", "Channels of the result.">],
    Modes, WindowOperands, [FlowOperand, sums.RowStride]);
  let Reserved = [Bits<1, 31, 27>];
  let Values = WindowValues;
  let Rules = TypeRules # [WindowFits];
  let Effects = [ReadsImage, ReadsWeights<"filters * taps * channels">] # sums.Effects;
  let Cycles = "slowdown(type) * product_cycles(array_size, flow, pixels, taps * channels, filters)";
  let Macs = "pixels * taps * channels * filters";
  let Computes = (convolution);
  let FormatManual = [{
The image is [height][width][channels], the weights are [filters][kernel][kernel_w][channels], and the sums are
[out_height * out_width][filters]. The types are those of `MATMUL`, and a filter's weights are taken in the order in which
they are stored. Padding holds the zero point, so it adds nothing unless a weight is infinite or a NaN.
}];
}

def DWCONV2D : Matrix<0x52, "Depthwise", "Convolve each channel of an image with a filter of its own.">, Window<5> {
  defvar sums = Sums<"pixels", "channels">;
  let Operands = !listconcat(Addresses, [Operand<"channels", Count, Bits<6, 15, 0>, "", "Of the image and the result.">],
                             Modes, WindowOperands, [sums.RowStride]);
  let Reserved = [Bits<1, 31, 25>, Bits<6, 31, 16>];
  let Values = WindowValues;
  let Rules = TypeRules # [WindowFits];
  let Effects = [ReadsImage, ReadsWeights<"taps * channels">] # sums.Effects;
  let Cycles = "slowdown(type) * pixels * ceil_div(channels, array_size) * ceil_div(taps, 3)";
  let Macs = "pixels * taps * channels";
  let Computes = (depthwise);
  let FormatManual = "As `CONV2D`, but the weights are [kernel][kernel_w][channels].";
}

def DepthwisePath : Feature<[DWCONV2D]>;
