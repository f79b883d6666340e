// The Pulse NPU: the machine here, and each unit's instructions in a file of its own.

include "language/Description.td"
include "language/Fork.td"
include "language/Selection.td"

def Pulse : Isa<"pulse", 2> {
  let ElfMachine = 0x5055;
  let RegionBytes = 0x1000000;
  let EventCount = 16;
  let QueueDepth = 16;
  let ControlDepth = 32;
  let Manual = [{
Pulse is this project's own design. No chip of it exists, and its cycle counts are a model's: instruction fetch,
scratchpad latency and bank conflicts cost nothing.

A scalar unit runs the program in order, one instruction a cycle, and hands work to four engines. Each engine has an
in-order queue of 16 entries, and a full queue stalls the scalar unit. Registers are read when an instruction is
issued. An engine sees its own earlier writes, but nothing interlocks between engines: only `SIGNAL` and `WAIT` order
them. An instruction reads all its inputs before it writes; where its writes overlap, the last in row-major order wins.

Addresses have 32 bits. The top byte of a global address is a region and the rest an offset in it. The constants, the
arena and each input and output lie in regions of their own, which the host binds to its memory, so an image runs in
place with no patching. Data is little-endian and aligned to the size of its elements.

## Reset and the end of a program

At reset the registers and events are zero, the queues and the control stack are empty, and the engines are idle. The
on-chip memories hold no defined value, so a program writes a byte before it reads it. It starts at its entry point. It
ends at `HALT`, at a `RET` with no caller, or at the end of its code, once every engine has finished. An event's count
neither wraps nor saturates.

## Arithmetic

Every result is defined to the bit, for all inputs. None is a fault, and there are no status flags. The vector engine and
the accumulators work in three lanes: `i32` and `i64` in two's complement, and `f32`. An `i8` or an `i16` is
sign-extended to `i32`, a `u8` is zero-extended to it, and a `bf16` gains sixteen zeros. The scalar unit's rules are with
its instructions.

| Step | Rounding | Overflow |
| --- | --- | --- |
| Matrix: taking off a zero point, and multiplying integers | Exact | Cannot happen |
| Integer sums of the matrix engine, `VREDUCE` and `VPOOL` | Exact | Wraps around |
| Integer add, subtract and multiply, also in `VBN`, `bias` and zero points | Exact | Wraps around |
| An integer multiplier, and `VMULH`: `(a * b + 2^30) >> 31`, in 64 bits | To nearest, ties upward | Saturates; only -2^31 times itself does |
| `rounding=once` and `rounding=wide`. The count of their right shift is clamped to [1, 62] | To nearest, ties upward | Wraps around, in 64 bits and then in 32 |
| Left shift | Exact | Wraps around. A count outside the lane's bits gives 0 |
| `VSHLS` | Exact | Saturates. A count outside 0 to 31 acts as 31 |
| Right shift, in a stage or by `VSHR` | To nearest, ties away from zero | A count outside 0 to 31 gives 0, whatever the sign |
| `VSRA` | Downward | A count outside the lane's bits leaves the sign alone: 0 or -1 |
| `VDIV` | To nearest, ties away from zero | -2^31 / -1 saturates. Dividing by 0 gives 0 |
| `VQUOT` of integers | Toward zero | Wraps around. Dividing by 0 gives 0 |
| Float add, subtract, multiply, divide, square root and fused multiply-add | To nearest, ties to even | Infinite |
| From one lane to another | To nearest, ties to even | Saturates. A NaN gives 0 |
| Writing a vector result | Exact; a `bf16` to nearest, ties to even | Saturates to `dst_type`. If `low` is above `high`, `high` wins |

A multiplier followed by a right shift thus rounds twice. A multiplier that is left out is skipped, as no value of it
means 1.

**Order of accumulation.** No partial sum of integers is rounded or saturated, so hardware may add them in any order,
whatever `flow` and the array's size. Floats are taken one at a time, in row-major order, and each step is rounded.

**Floats.** Subnormals are kept. The matrix and vector engines write every NaN as 0x7fc00000, or as 0x7fc0.
Where either side is a NaN, a comparison is false, and a minimum, a maximum or a clamp gives its first argument. An
operand that holds a float holds its bits, as a signed number. `VEXP` is `exp` in `support/arithmetic/scalar.h`, step for
step. Type code 7 is an illegal encoding, reserved for a later revision.

## Faults

A fault ends the program, and there is no handler. What the program has written by then is not defined, since earlier
instructions may still be in their queues.

| Fault | When |
| --- | --- |
| Illegal instruction | The opcode is none of those below; all zeros and all ones never are one. A reserved bit is set. Word 0 announces an optional word that the instruction lacks. An operand, given or by default, is out of its range or is none of its enumerators. A rule marked "Illegal if" is broken. The code ends inside the instruction |
| Wrong memory | An address, with its register added modulo 2^32, is not in a memory that the operand allows |
| Out of range | An operand runs out of its on-chip memory, or out of the one segment of global memory in which it starts |
| Misalignment | An address, or a stride that is taken at least once, is not a multiple of the element's size |
| Read-only memory | A write to code, constants or an input |
| Control flow | A jump or a call leaves the code. Loops and calls nest too deep. A jump or a `RET` leaves a loop. A `LOOP` has no end after it, or an `ENDLOOP` no loop |

A transfer of no bytes touches nothing, so its addresses cannot fault. Two mistakes are not faults that hardware must
find, though the emulator reports them: a wait that nothing will end, and a race, in which two engines touch one byte in
no fixed order and one of them writes it. The first hangs, and the second gives results that are not defined.
}];
}

defvar KiB = 1024;

//                                   N   scratchpad       accumulators    bus  latency
def : Configuration<"pulse-256", 16, !mul(256, KiB),  !mul(64, KiB),  16, 200> { let IsDefault = true; }
def : Configuration<"pulse-1k",  32, !mul(1024, KiB), !mul(128, KiB), 32, 300>;
def : Configuration<"pulse-4k",  64, !mul(4096, KiB), !mul(512, KiB), 64, 400>;

def Global      : Space<0, "global",      0,         "0x100000000",       "Code, constants, arena, inputs and outputs.">;
def Scratchpad  : Space<1, "scratchpad",  0,         "scratchpad_bytes",  "On chip; shared by all engines.">;
def Accumulator : Space<2, "accumulator", 0x2000000, "accumulator_bytes", "On chip; where the matrix engine writes.">;

def ScalarUnit : Engine<0, "scalar", "Runs the program and issues work to the engines.">;
let UsesBus = true in {
  def LoadEngine  : Engine<1, "load",  "Copies from global memory to the chip.">;
  def StoreEngine : Engine<2, "store", "Copies from the chip to global memory.">;
}
def MatrixEngine : Engine<3, "matrix", "An N x N systolic array."> { let StartupCycles = "2 * array_size"; }
def VectorEngine : Engine<4, "vector", "N lanes of 32 bits, with 64-bit products. Two together hold an i64.">;

// The aliases follow the calling convention: arguments, temporaries, and saved registers.
def : Register<0, "r0"> { let IsZero = true; }
foreach i = 0...7 in def : Register<!add(1, i), "r" # !add(1, i), ["a" # i]>;
foreach i = 0...10 in def : Register<!add(9, i), "r" # !add(9, i), ["t" # i]> { let IsTemporary = true; }
foreach i = 0...11 in def : Register<!add(20, i), "r" # !add(20, i), ["s" # i]> { let IsSaved = true; }

include "pulse/Operands.td"
include "pulse/Scalar.td"
include "pulse/Dma.td"
include "pulse/Matrix.td"
include "pulse/Vector.td"
