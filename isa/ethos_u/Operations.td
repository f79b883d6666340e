// The commands that do something, and how a listing explains each from the state that it finds.

def : Function<"element", ["type", "bits"], "type % 2 == 1 && bits >= 0x8000 ? bits - 0x10000 : bits",
               "What 16 bits mean in a feature map of this type.">;

// `map` starts the names of its state registers. The sizes are formulas.
class ExplainMap<string map, string label, string height, string width, string depth, string guard = "1"> {
  defvar has_right = guard # " && (" # width # ") > MAP_width0_m1 + 1";
  defvar has_lower = guard # " && (" # height # ") > MAP_height0_m1 + 1";
  list<Phrase> Phrases = !foreach(phrase, [
    Phrase<label # "{" # height # "}x{" # width # "}x{" # depth # "} " #
           "{DataType: MAP_precision_type} {Layout: MAP_precision_layout}, " #
           "zero point {element(MAP_precision_type, MAP_zero_point)}, region {MAP_region} at {hex: MAP_base0}, " #
           "strides y={MAP_stride_y} x={MAP_stride_x} c={MAP_stride_c}\n", guard>,
    Phrase<"         tile 1 from column {MAP_width0_m1 + 1} at {hex: MAP_base1}\n", has_right>,
    Phrase<"         tile 2 from row {MAP_height0_m1 + 1} at {hex: MAP_base2}\n", has_lower>,
    Phrase<"         tile 3 from row {MAP_height1_m1 + 1} at {hex: MAP_base3}\n",
           has_right # " && (" # height # ") > MAP_height1_m1 + 1">],
    Phrase<!subst("MAP", map, phrase.Text), !subst("MAP", map, phrase.Guard)>);
}

defvar ExplainOutput = !listconcat(
  ExplainMap<"ofm", "ofm      ", "ofm_height", "ofm_width", "ofm_depth">.Phrases, [
  Phrase<"result   ">,
  Phrase<"scale {ofm_scale_scale} >> {ofm_scale_shift}, ", "ofm_precision_scaling == global">,
  Phrase<"rounding {Rounding: ofm_precision_rounding}, {ActivationFunction: activation_function}, " #
         "clamp {element(ofm_precision_type, activation_min)} to {element(ofm_precision_type, activation_max)}, " #
         "blocks of {ofm_blk_height_m1 + 1}x{ofm_blk_width_m1 + 1}x{ofm_blk_depth_m1 + 1}\n">]);

defvar ExplainWindow = !listconcat(
  ExplainMap<"ifm", "ifm      ", "window_rows", "window_columns", "ifm_depth">.Phrases, [
  Phrase<"kernel   {kernel_rows}x{kernel_columns}, stride {kernel_stride_y_m1 + 1}x{kernel_stride_x_m1 + 1}, " #
         "dilation {kernel_stride_dilation_y_m1 + 1}x{kernel_stride_dilation_x_m1 + 1}, " #
         "padding top={ifm_pad_top} left={ifm_pad_left} bottom={ifm_pad_bottom} right={ifm_pad_right}">,
  Phrase<", upscale {Upscaling: ifm_upscale}", "ifm_upscale != off">,
  Phrase<"\n">]);

class ExplainStream<string stream, string label> {
  list<Phrase> Phrases = [
    Phrase<label # "region {" # stream # "_region}, {" # stream # "_length} bytes at {hex: " # stream # "_base}">,
    Phrase<" and {" # stream # "1_length} at {hex: " # stream # "1_base}", "parallel_mode == dual">,
    Phrase<"\n">];
}

defvar ExplainConvolution = !listconcat(ExplainWindow, ExplainStream<"weight", "weights  ">.Phrases,
                                        ExplainStream<"scale", "scales   ">.Phrases, ExplainOutput);

defvar ExplainElementwise = !listconcat(
  ExplainMap<"ifm", "ifm      ", "ofm_height", "ofm_width", "ifm_depth">.Phrases,
  ExplainMap<"ifm2", "ifm2     ", "ifm2_height", "ifm2_width", "ifm2_depth", ReadsIfm2>.Phrases,
  [Phrase<"ifm2     scalar {element(ifm2_precision_type, ifm2_scalar)} {DataType: ifm2_precision_type}, " #
          "zero point {element(ifm2_precision_type, ifm2_zero_point)}\n", "is_binary(operation) && ifm2_broadcast_scalar">,
   Phrase<"         ifm2 is the first operand\n", "is_binary(operation) && ifm2_broadcast_reversed">],
  ExplainOutput);

class ExplainDmaSide<string side, string label> {
  defvar mode = "dma0_" # side # "_region_";
  list<Phrase> Phrases = [
    Phrase<label # "region {" # mode # "region}", mode # "memory == external">,
    Phrase<label # "the shared buffer", mode # "memory == internal">,
    Phrase<" at {hex: dma0_" # side # "}">,
    Phrase<", in {dma0_size0} runs {gapped_run_stride} apart", mode # "shape != d1">,
    Phrase<" and {dma0_size1} planes {gapped_plane_stride} apart", mode # "shape == d3">];
}

defvar ExplainTransfer = !listconcat(ExplainDmaSide<"src", "copy     {dma0_len} bytes from ">.Phrases,
                                     ExplainDmaSide<"dst", " to ">.Phrases, [Phrase<"\n">]);

class Operation<int opcode, Engine unit, string format, list<Operand> operands, list<Phrase> explanation,
                list<StateEffect> effects, string summary>
    : Command<opcode, format, operands, summary> {
  let Unit = unit;
  let StateEffects = effects;
  let Explanation = explanation;
}

class Wait<int opcode, Engine unit, int width, string summary>
    : Command<opcode, "Wait" # width, [Low<"count", Natural, width, "How many may be unfinished.">], summary> {
  let Unit = unit;
  let Acts = RoleWaitUntilAtMost;
}

defvar Mask = [Low<"mask", Hexadecimal, 16, "Bits for the host to find in the NPU's status.">];

def NPU_OP_STOP : Command<0x0000, "Notify", Mask, "End the program, and interrupt the host."> { let Acts = RoleHalt; }
def NPU_OP_IRQ  : Command<0x0001, "Notify", Mask, "Interrupt the host, and go on.">;
def NPU_OP_PMU_MASK : Command<0x0013, "Counting", [Low<"enable", Natural, 1, "With 0, they stand still.">],
                              "Let the performance counters count.">;

def NPU_OP_DMA_START : Operation<0x0010, DmaEngine, "Transfer", [], ExplainTransfer, TransferEffects,
                                 "Start a transfer.">;
def NPU_OP_DMA_WAIT  : Wait<0x0011, DmaEngine, 1, "Wait until at most `count` transfers are unfinished.">;

def NPU_OP_CONV      : Operation<0x0002, ComputeEngine, "Convolution", [], ExplainConvolution, ConvolutionEffects,
                                 "Start a convolution.">;
def NPU_OP_DEPTHWISE : Operation<0x0003, ComputeEngine, "Convolution", [], ExplainConvolution, ConvolutionEffects,
                                 "Start a depthwise convolution.">;
def NPU_OP_POOL : Operation<0x0005, ComputeEngine, "Pool", [Low<"operation", Pooling, 3, "Which.">],
                            !listconcat(ExplainWindow, ExplainOutput), PoolEffects, "Start a pooling.">;
def NPU_OP_ELEMENTWISE : Operation<0x0006, ComputeEngine, "Elementwise", [Low<"operation", Arithmetic, 6, "Which.">],
                                   ExplainElementwise, ElementwiseEffects, "Start an element-wise operation.">;
def NPU_OP_KERNEL_WAIT : Wait<0x0012, ComputeEngine, 2, "Wait until at most `count` operations are unfinished.">;
