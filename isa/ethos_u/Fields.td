// The two shapes of a command, and the types of its fields.
//
//   word 0   | parameter (31:16) | code (15:0) |
//   word 1   |        only if the code has bit 14        |

class Command<int opcode, string format, list<Operand> operands, string summary> : Instruction {
  let Opcode = [Fixed<Bits<0, 15, 0>, opcode>];
  let Format = format;
  let Operands = operands;
  let Positional = !if(!eq(!size(operands), 1), 1, 0);
  let ReservesRest = true;
  let Unit = CommandUnit;
  let Summary = summary;
}

// Bits of the parameter, numbered from its own bit 0.
class Parameter<int msb, int lsb = msb> : Bits<0, !add(16, msb), !add(16, lsb)>;

def Natural : Number<Unsigned>;
def Integer : Number<Signed>;
def Element : Number<Wrapping>;  // Signed just if its feature map's type is.
def Hexadecimal : Number<Unsigned> { let IsHexadecimal = true; }

// Forty bits: word 1, and eight more in the parameter.
class Long<string name, OperandType type, string doc>
    : SplitOperand<name, type, Bits<1, 31, 0>, Parameter<7, 0>, "", doc>;

// A required operand in the low bits of the parameter.
class Low<string name, OperandType type, int width, string doc>
    : Operand<name, type, Parameter<!sub(width, 1), 0>, "", doc>;

class Flag<string name, int position, string doc> : Operand<name, Natural, Parameter<position>, "0", doc>;

def DataType : Enumeration<[
  Enumerator<0, "u8",  "8 bits, unsigned.">,  Enumerator<1, "i8",  "8 bits, signed.">,
  Enumerator<2, "u16", "16 bits, unsigned.">, Enumerator<3, "i16", "16 bits, signed.">,
  Enumerator<4, "u32", "32 bits, unsigned.">, Enumerator<5, "i32", "32 bits, signed.">,
  Enumerator<6, "u64", "64 bits, unsigned.">, Enumerator<7, "i64", "64 bits, signed.">]>;

def Layout : Enumeration<[
  Enumerator<0, "nhwc",    "Rows of pixels of channels.">,
  Enumerator<1, "nhcwb16", "Rows of bricks. A brick has 16 channels of each pixel in its row.">]>;

def InputScaling : Enumeration<[
  Enumerator<0, "both16", "Operands A and B each have a 16-bit scale.">,
  Enumerator<1, "a32",    "Operand A has the 32-bit scale and shift of `NPU_SET_OPA_SCALE`.">,
  Enumerator<2, "b32",    "Operand B has them.">]>;

def OutputScaling : Enumeration<[
  Enumerator<0, "per_channel", "A convolution reads each channel's scale from memory.">,
  Enumerator<1, "global",      "`NPU_SET_OFM_SCALE` serves all channels.">]>;

def Rounding : Enumeration<[
  Enumerator<0, "twice",    "Twice, as TFLite Micro does.">,
  Enumerator<1, "truncate", "Toward zero.">,
  Enumerator<2, "natural",  "Once, to the nearest, with ties upward.">]>;

def Upscaling : Enumeration<[
  Enumerator<0, "off",     "The IFM is read as it is.">,
  Enumerator<1, "nearest", "Each pixel becomes 2 x 2 copies.">,
  Enumerator<2, "zeros",   "Each pixel becomes itself and three zeros, for a transposed convolution.">]>;

def WeightOrder : Enumeration<[
  Enumerator<0, "depth_first",       "The weights run through the input channels first.">,
  Enumerator<1, "part_kernel_first", "They run through a part of the kernel first.">]>;

def Decomposition : Enumeration<[
  Enumerator<0, "d8x8", "A large kernel is cut into parts of 8 x 8.">,
  Enumerator<1, "d4x4", "Into parts of 4 x 4.">]>;

def Cores : Enumeration<[
  Enumerator<0, "single", "One core.">,
  Enumerator<1, "dual",   "Two cores share out the output channels.">]>;

def AccumulatorType : Enumeration<[
  Enumerator<0, "int32",   "32-bit integers.">,
  Enumerator<1, "int40",   "40-bit integers.">,
  Enumerator<2, "float16", "16-bit floating point.">]>;

def ActivationFunction : Enumeration<!listconcat([
  Enumerator<0, "relu",    "Only the clamp.">,
  Enumerator<3, "tanh",    "The hyperbolic tangent.">,
  Enumerator<4, "sigmoid", "The logistic function.">],
  !foreach(i, !range(8), Enumerator<!add(16, i), "table" # i, "Look-up table " # i # " in the shared buffer.">))>;

def ClipRange : Enumeration<[
  Enumerator<0, "ofm_type",  "The range of the OFM's type.">,
  Enumerator<2, "force_u8",  "That of u8, whatever the OFM's type.">,
  Enumerator<3, "force_i8",  "That of i8.">,
  Enumerator<5, "force_i16", "That of i16.">]>;

def DmaMemory : Enumeration<[
  Enumerator<0, "external", "A region of the system's memory.">,
  Enumerator<1, "internal", "The shared buffer.">]>;

def DmaShape : Enumeration<[
  Enumerator<0, "d1", "One run of bytes.">,
  Enumerator<1, "d2", "Several runs (U65).">,
  Enumerator<2, "d3", "Several planes of runs (U65).">]>;

def Pooling : Enumeration<[
  Enumerator<0, "max",        "The largest element of each window.">,
  Enumerator<1, "average",    "The mean of each window.">,
  Enumerator<2, "reduce_sum", "The sum over the channels.">]>;

def Arithmetic : Enumeration<[
  Enumerator<0, "mul",   "A times B.">,
  Enumerator<1, "add",   "A plus B.">,
  Enumerator<2, "sub",   "A minus B.">,
  Enumerator<3, "min",   "The smaller of A and B.">,
  Enumerator<4, "max",   "The larger.">,
  Enumerator<5, "lrelu", "The leaky ReLU of A.">,
  Enumerator<6, "abs",   "The magnitude of A.">,
  Enumerator<7, "clz",   "The number of A's leading zero bits.">,
  Enumerator<8, "shr",   "A shifted right by B.">,
  Enumerator<9, "shl",   "A shifted left by B.">]>;
