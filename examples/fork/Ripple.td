// Ripple, a fork of Pulse. docs/description.md says how to build the tools for it.

include "pulse/Pulse.td"

def Ripple : Fork<"ripple", 1> {
  let ElfMachine = 0x5249;
  let Manual = "Ripple is Pulse with no depthwise path, with `VADDSHL`, and with some fields in other bits.";
  let Lacks = [DepthwisePath];
  let Relayouts = [
    Relayout<"Convolution", [Move<"weight_zero", Bits<1, 14, 6>>, Move<"zero",     Bits<1, 23, 15>>,
                             Move<"filters",     Bits<6, 15, 0>>, Move<"channels", Bits<6, 31, 16>>]>,
    // A row is then at most 4095 elements long, and the compiler cuts its tiles to suit.
    Repack<"Binary", [Move<"cols", Bits<1, 22, 11>>], [Bits<1, 10, 0>, AStage.Spare, BStage.Spare] # OutputSpare>];
}

// One step of Newton's method, which softmax takes for its reciprocal.
def VADDSHL : TwoInputs<0x72, "ShiftAdd", "`a + (b << count)`; the shift saturates, and the sum wraps.",
                        [Operand<"count", Natural, BStage.Spare, "0", "How far `b` is shifted.">]> {
  let Reserved = [AStage.Spare] # OutputSpare;
  let Computes = (add $a, (shift_left_saturating $b, $count));
}
