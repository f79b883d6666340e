// The commands that set state registers. NPU_SET_IFM_BASE0 sets `ifm_base0`; a command with several operands sets one
// register for each, such as `ifm_precision_type`.

class Setter<int opcode, string format, list<Operand> operands, string summary>
    : Command<opcode, format, operands, summary> {
  defvar stem = !tolower(!subst("NPU_SET_", "", NAME));
  let Sets = !if(!eq(!size(operands), 1), [stem], !foreach(operand, operands, stem # "_" # operand.Name));
}

defvar OnlyU65 = [Rule<"is_u65(bus_bytes)", "the command is the U65's">];

class SetNumber<int opcode, int width, string summary>
    : Setter<opcode, "Number" # width, [Low<"value", Natural, width, "The number.">], summary>;

class SetRegion<int opcode, string summary>
    : Setter<opcode, "RegionNumber", [Low<"region", Natural, 3, "Which base the driver adds.">], summary>;

class SetElement<int opcode, string summary>
    : Setter<opcode, "ElementValue", [Low<"value", Element, 16, "In the feature map's type.">], summary>;

class SetChoice<int opcode, Enumeration type, int width, string summary>
    : Setter<opcode, type # "Choice", [Low<"mode", type, width, "The choice.">], summary>;

class SetAddress<int opcode, string summary>
    : Setter<opcode, "Address", [Long<"offset", Hexadecimal, "In its region. A U55 has 32 bits of it.">], summary>;

class SetDistance<int opcode, string summary>
    : Setter<opcode, "Distance", [Long<"bytes", Integer, "A U55 has 32 bits of it.">], summary>;

class SetLength<int opcode, int width, string summary>
    : Setter<opcode, "Length" # width,
             [Operand<"bytes", Natural, Bits<1, !sub(width, 1), 0>, "", "The length.">], summary>;

class SetScale<int opcode, string summary> : Setter<opcode, "ScaleAndShift", [
  Operand<"scale", Natural, Bits<1, 31, 0>,  "",  "The multiplier.">,
  Operand<"shift", Natural, Parameter<5, 0>, "0", "Bits by which the product is shifted right.">], summary>;

//===-- Feature maps ------------------------------------------------------===//

// What all three have. Their codes differ by `offset`.
multiclass FeatureMap<string map, int offset> {
  def _REGION     : SetRegion<!add(0x010f, offset),      "The region of " # map # ".">;
  def _WIDTH0_M1  : SetNumber<!add(0x010a, offset), 16,  "Columns in tiles 0 and 2 of " # map # ".">;
  def _HEIGHT0_M1 : SetNumber<!add(0x010b, offset), 16,  "Rows in tile 0 of " # map # ".">;
  def _HEIGHT1_M1 : SetNumber<!add(0x010c, offset), 16,  "Rows in tile 1 of " # map # ".">;
  foreach tile = 0...3 in
    def _BASE#tile : SetAddress<!add(0x4000, offset, tile), "Where tile " # tile # " of " # map # " starts.">;
  def _STRIDE_X   : SetDistance<!add(0x4004, offset),    "From one pixel of " # map # " to the next.">;
  def _STRIDE_Y   : SetDistance<!add(0x4005, offset),    "From one row of " # map # " to the next.">;
  def _STRIDE_C   : SetDistance<!add(0x4006, offset),    "From one brick of " # map # " to the next.">;
}

defm NPU_SET_IFM  : FeatureMap<"the IFM", 0x00>;
defm NPU_SET_OFM  : FeatureMap<"the OFM", 0x10>;
defm NPU_SET_IFM2 : FeatureMap<"IFM2",    0x80>;

def NPU_SET_IFM_ZERO_POINT  : SetElement<0x0109, "Is subtracted from the IFM.">;
def NPU_SET_OFM_ZERO_POINT  : SetElement<0x0118, "Is added to the OFM.">;
def NPU_SET_IFM2_ZERO_POINT : SetElement<0x0189, "Is subtracted from IFM2.">;

def NPU_SET_IFM_DEPTH_M1  : SetNumber<0x0104, 16, "Channels of the IFM. Its height and width follow from the OFM's.">;
def NPU_SET_OFM_WIDTH_M1  : SetNumber<0x0111, 16, "Columns of the OFM.">;
def NPU_SET_OFM_HEIGHT_M1 : SetNumber<0x0112, 16, "Rows of the OFM.">;
def NPU_SET_OFM_DEPTH_M1  : SetNumber<0x0113, 16, "Channels of the OFM.">;

def NPU_SET_IFM_PAD_TOP    : SetNumber<0x0100, 7, "Rows of padding above the IFM.">;
def NPU_SET_IFM_PAD_LEFT   : SetNumber<0x0101, 7, "Columns of padding to its left.">;
def NPU_SET_IFM_PAD_RIGHT  : SetNumber<0x0102, 8, "Columns of padding to the right of the IFM.">;
def NPU_SET_IFM_PAD_BOTTOM : SetNumber<0x0103, 8, "Rows of padding below it.">;
def NPU_SET_IFM_UPSCALE    : SetChoice<0x0107, Upscaling, 2, "Doubles the IFM's height and width as it is read.">;

defvar InputType = SplitOperand<"type", DataType, Parameter<0>, Parameter<3, 2>, "", "Of each element.">;
defvar MapLayout = Operand<"layout", Layout, Parameter<7, 6>, "", "How the elements lie in memory.">;
defvar ScaleRounding = Operand<"rounding", Rounding, Parameter<15, 14>, "twice", "How a scaled value is rounded.">;

def NPU_SET_IFM_PRECISION : Setter<0x0105, "IfmPrecision", [
  InputType, MapLayout,
  Operand<"scaling", InputScaling, Parameter<9, 8>, "both16", "How the operands of `add` and `sub` are scaled.">,
  ScaleRounding], "The form of the IFM.">;

def NPU_SET_OFM_PRECISION : Setter<0x0114, "OfmPrecision", [
  Operand<"type", DataType, Parameter<2, 0>, "", "Of each element.">, MapLayout,
  Operand<"scaling", OutputScaling, Parameter<8>, "per_channel", "Where the scale comes from.">,
  ScaleRounding], "The form of the OFM.">;

def NPU_SET_IFM2_PRECISION : Setter<0x0185, "Ifm2Precision", [InputType, MapLayout], "The form of IFM2.">;

def NPU_SET_IFM2_BROADCAST : Setter<0x0180, "Broadcast", [
  Flag<"height",   0, "IFM2 has one row.">,
  Flag<"width",    1, "IFM2 has one column.">,
  Flag<"depth",    2, "IFM2 has one channel.">,
  Flag<"reversed", 6, "IFM2 is operand A, and the IFM operand B.">,
  Flag<"scalar",   7, "IFM2 is the value of `NPU_SET_IFM2_SCALAR`.">], "How IFM2 is paired with the IFM.">;

def NPU_SET_IFM2_SCALAR : SetElement<0x0181, "The value that stands for all of IFM2.">;

//===-- Kernel, weights and scales ----------------------------------------===//

def NPU_SET_KERNEL_WIDTH_M1  : SetNumber<0x0120, 16, "Columns that the kernel spans, once it is dilated.">;
def NPU_SET_KERNEL_HEIGHT_M1 : SetNumber<0x0121, 16, "Rows that the kernel spans, once it is dilated.">;

def NPU_SET_KERNEL_STRIDE : Setter<0x0122, "KernelStride", [
  SplitOperand<"x_m1", Natural, Parameter<0>, Parameter<6>, "", "Columns from one window to the next.">,
  SplitOperand<"y_m1", Natural, Parameter<1>, Parameter<9>, "", "Rows from one window to the next.">,
  Flag<"dilation_x_m1", 3, "Columns from one tap to the next.">,
  Flag<"dilation_y_m1", 4, "Rows from one tap to the next.">,
  Operand<"order", WeightOrder,   Parameter<2>, "depth_first", "How the weights were encoded.">,
  Operand<"parts", Decomposition, Parameter<5>, "d8x8",        "How a large kernel is cut up.">],
  "How the kernel moves over the IFM.">;

def NPU_SET_PARALLEL_MODE : SetChoice<0x0123, Cores, 1, "How many cores work (U65)."> {
  let Needs = !listconcat(OnlyU65, [Rule<"mode < core_count(array_size)", "there is no second core">]);
}

def NPU_SET_WEIGHT_REGION  : SetRegion<0x0128,     "The region of the weights.">;
def NPU_SET_WEIGHT_BASE    : SetAddress<0x4020,    "Where the first core's compressed weights start.">;
def NPU_SET_WEIGHT_LENGTH  : SetLength<0x4021, 32, "Of the first core's compressed weights.">;
let Needs = OnlyU65 in {
  def NPU_SET_WEIGHT1_BASE   : SetAddress<0x4090,    "Where the second core's compressed weights start (U65).">;
  def NPU_SET_WEIGHT1_LENGTH : SetLength<0x4091, 32, "Of the second core's compressed weights (U65).">;
}

def NPU_SET_SCALE_REGION  : SetRegion<0x0129,     "The region of the biases and scales.">;
def NPU_SET_SCALE_BASE    : SetAddress<0x4022,    "Where the first core's biases and scales start.">;
def NPU_SET_SCALE_LENGTH  : SetLength<0x4023, 20, "Of the first core's biases and scales.">;
let Needs = OnlyU65 in {
  def NPU_SET_SCALE1_BASE   : SetAddress<0x4092,    "Where the second core's biases and scales start (U65).">;
  def NPU_SET_SCALE1_LENGTH : SetLength<0x4093, 20, "Of the second core's biases and scales (U65).">;
}

def NPU_SET_OFM_SCALE : SetScale<0x4024, "The scale of the OFM, where it is `global`.">;
def NPU_SET_OPA_SCALE : SetScale<0x4025, "The scale of operand A; under `b32`, that of operand B.">;
def NPU_SET_OPB_SCALE : Setter<0x4026, "ShortScale", [Operand<"scale", Natural, Bits<1, 15, 0>, "", "The multiplier.">],
                               "The scale of operand B, under `both16`.">;

def NPU_SET_ACTIVATION : Setter<0x0125, "Activation", [
  Operand<"function", ActivationFunction, Parameter<4, 0>,   "",         "Is applied to each scaled result.">,
  Operand<"clip",     ClipRange,          Parameter<14, 12>, "ofm_type", "The range that results are clipped to.">],
  "The activation function."> { let Positional = 1; }

def NPU_SET_ACTIVATION_MIN : SetElement<0x0126, "The lower bound of the clamp.">;
def NPU_SET_ACTIVATION_MAX : SetElement<0x0127, "The upper bound of the clamp.">;

//===-- Blocks and the shared buffer --------------------------------------===//

def NPU_SET_OFM_BLK_WIDTH_M1  : SetNumber<0x0115, 6, "Columns of the block of the OFM that is made at one time.">;
def NPU_SET_OFM_BLK_HEIGHT_M1 : SetNumber<0x0116, 5, "Rows of the block of the OFM that is made at one time.">;
def NPU_SET_OFM_BLK_DEPTH_M1  : SetNumber<0x0117, 7, "Channels of the block of the OFM that is made at one time.">;
def NPU_SET_BLOCKDEP          : SetNumber<0x012f, 2, "How many blocks may start before the last operation has ended.">;

def NPU_SET_IFM_IB_END    : SetNumber<0x010d, 6, "Where the input buffers end in the shared buffer, in KiB.">;
def NPU_SET_IFM2_IB_START : SetNumber<0x018d, 6, "Where IFM2's buffer starts in the shared buffer, in KiB.">;
def NPU_SET_AB_START      : SetNumber<0x012d, 6, "Where the accumulators start in the shared buffer, in KiB.">;
def NPU_SET_ACC_FORMAT    : SetChoice<0x0124, AccumulatorType, 2, "The type of the accumulators.">;

//===-- Transfers ---------------------------------------------------------===//

class SetDmaSide<int opcode, string summary> : Setter<opcode, "DmaSide", [
  Operand<"region", Natural,   Parameter<2, 0>,  "",         "Which base the driver adds.">,
  Operand<"memory", DmaMemory, Parameter<8>,     "external", "Which memory it is.">,
  Operand<"shape",  DmaShape,  Parameter<10, 9>, "d1",       "Whether this side has gaps.">], summary> {
  let Positional = 1;
  let Needs = [Rule<"shape == d1 || is_u65(bus_bytes)", "transfers with gaps are the U65's">];
}

def NPU_SET_DMA0_SRC_REGION : SetDmaSide<0x0130,    "The memory that a transfer reads.">;
def NPU_SET_DMA0_DST_REGION : SetDmaSide<0x0131,    "The memory that a transfer writes.">;
def NPU_SET_DMA0_SRC        : SetAddress<0x4030,    "Where a transfer reads.">;
def NPU_SET_DMA0_DST        : SetAddress<0x4031,    "Where a transfer writes.">;
def NPU_SET_DMA0_LEN        : Setter<0x4032, "RunLength", [Long<"bytes", Natural, "A U55 has 32 bits of it.">],
                                                    "The length of each run of a transfer.">;
let Needs = OnlyU65 in {
  def NPU_SET_DMA0_SIZE0      : SetNumber<0x0132, 16, "Runs in each plane of a transfer (U65).">;
  def NPU_SET_DMA0_SIZE1      : SetNumber<0x0133, 16, "Planes in a transfer (U65).">;
  def NPU_SET_DMA0_SKIP0      : SetDistance<0x4033,   "The gap after each run of a transfer (U65).">;
  def NPU_SET_DMA0_SKIP1      : SetDistance<0x4034,   "Plane stride, less the bytes in a plane (U65).">;
}
