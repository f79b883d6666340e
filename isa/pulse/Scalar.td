// The scalar unit: address arithmetic, control flow, and the signals and waits that order the engines.

class ScalarInstruction<int opcode, string format, string summary, Role role>
    : PulseInstruction<opcode, ScalarUnit, format, summary> {
  let Acts = role;
}

defvar Dst = Operand<"dst", WrittenRegister, Bits<0, 12, 8>,  "", "The result.">;
defvar Lhs = Operand<"a",   ReadRegister,    Bits<0, 17, 13>, "", "The first operand.">;
defvar Rhs = Operand<"b",   ReadRegister,    Bits<0, 22, 18>, "", "The second operand.">;

class Bare<int opcode, string summary, Role role> : ScalarInstruction<opcode, "Bare", summary, role> {
  let Reserved = [Bits<0, 31, 8>];
}

class RegisterOp<int opcode, string summary, Role role = RoleNone>
    : ScalarInstruction<opcode, "RegisterOp", summary, role> {
  let Operands = [Dst, Lhs, Rhs];
  let Reserved = [Bits<0, 31, 23>];
  let FormatManual = "Registers have 32 bits and arithmetic wraps. A shift uses the low five bits of its count.";
}

class ImmediateOp<int opcode, string summary, Role role = RoleNone>
    : ScalarInstruction<opcode, "ImmediateOp", summary, role> {
  let Operands = [Dst, Lhs, Operand<"b", Word, Bits<1, 31, 0>, "", "The second operand.">];
  let Reserved = [Bits<0, 31, 18>];
}

class Branch<int opcode, string condition>
    : ScalarInstruction<opcode, "Branch", "Jump if " # condition # ".", RoleBranch> {
  let Operands = [Lhs, Rhs, Operand<"target", Code, Bits<1, 31, 8>, "", "Where to go.">];
  let Reserved = [Bits<0, 12, 8>, Bits<0, 31, 23>, Bits<1, 7, 0>];
  let FormatManual = "A branch or a jump may not enter or leave a `LOOP`.";
}

class Transfer<int opcode, string summary, Role role> : ScalarInstruction<opcode, "Transfer", summary, role> {
  let Operands = [Operand<"target", Code, Bits<0, 31, 8>, "", "Where to go.">];
}

def EngineName : Enumeration<!foreach(e, [ScalarUnit, LoadEngine, StoreEngine, MatrixEngine, VectorEngine],
                                      Enumerator<e.Number, e.Name, e.Doc>)>;

class Synchronization<int opcode, string summary, Role role>
    : ScalarInstruction<opcode, "Synchronization", summary, role> {
  let Operands = [Operand<"engine", EngineName, Bits<0, 11, 8>,  "",  "The engine whose queue takes it.">,
                  Operand<"event",  Natural,    Bits<0, 15, 12>, "",  "One of the 16 counters.">,
                  Operand<"count",  Count,      Bits<0, 31, 16>, "1", "How much to add or take.">];
  let Positional = 2;
  let FormatManual = [{
Each takes one place in its engine's queue and blocks that engine alone. Beyond the cycle in which it is issued, it
costs nothing. A signal does not hold up the transfers queued behind it.
}];
}

// Opcode 0 is left illegal, so that running into zeroed memory is a fault.
def NOP  : Bare<0x01, "Do nothing.", RoleNop>;
def HALT : Bare<0x02, "End the program once every engine has finished.", RoleHalt>;

def SIGNAL : Synchronization<0x03, "Add `count` to the event once the engine's earlier work is complete.", RoleSignal>;
def WAIT   : Synchronization<0x04, "Block the engine until the event holds `count`, then take that much.", RoleWait>;

def JUMP : Transfer<0x05, "Jump.", RoleJump>;
def CALL : Transfer<0x06, "Push the next instruction's address on the control stack, and jump.", RoleCall>;
def RET  : Bare<0x07, "Return from the latest `CALL`, or end the program if there is none.", RoleReturn>;

def LoopCount : Indexed<R_PULSE_32>;
def LOOP : ScalarInstruction<0x08, "LoopHead", "Run the code up to the matching `ENDLOOP` `count` times.", RoleLoop> {
  let Operands = [
    IndexedOperand<"count", LoopCount, Bits<1, 31, 0>, Bits<2, 4, 0>, "", "Unsigned; zero skips the loop.">,
    Operand<"end", Code, Bits<0, 31, 8>, "0", "The code after the `ENDLOOP`. The assembler fills it in.">];
  let Reserved = [Bits<2, 31, 5>];
  let Positional = 1;
}
def ENDLOOP : Bare<0x09, "Go round the innermost loop again, or leave it.", RoleEndLoop>;

def BEQ  : Branch<0x0a, "`a == b`">;
def BNE  : Branch<0x0b, "`a != b`">;
def BLT  : Branch<0x0c, "`a < b`, signed">;
def BGE  : Branch<0x0d, "`a >= b`, signed">;
def BLTU : Branch<0x0e, "`a < b`, unsigned">;
def BGEU : Branch<0x0f, "`a >= b`, unsigned">;

multiclass Arithmetic<int number, string summary, Role role = RoleNone> {
  def "" : RegisterOp<!add(0x10, number), summary, role>;
  def I  : ImmediateOp<!add(0x20, number), summary, role>;
}

defm ADD : Arithmetic<0, "`dst = a + b`", RoleAdd>;
defm SUB : Arithmetic<1, "`dst = a - b`", RoleSubtract>;
defm MUL : Arithmetic<2, "`dst = a * b`", RoleMultiply>;
defm AND : Arithmetic<3, "`dst` = the bits set in both `a` and `b`">;
defm OR  : Arithmetic<4, "`dst` = the bits set in `a` or `b`", RoleOr>;
defm XOR : Arithmetic<5, "`dst` = the bits set in just one of `a` and `b`">;
defm SLL : Arithmetic<6, "`dst = a << b`", RoleShiftLeft>;
defm SRL : Arithmetic<7, "`dst = a >> b`, unsigned", RoleShiftRight>;
defm SRA : Arithmetic<8, "`dst = a >> b`, signed">;

def MIN  : RegisterOp<0x19, "`dst = min(a, b)`, signed">;
def MINI : ImmediateOp<0x29, "`dst = min(a, b)`, signed"> { let Computes = (lower_index); }
def MAX  : RegisterOp<0x1a, "`dst = max(a, b)`, signed">;
def MAXI : ImmediateOp<0x2a, "`dst = max(a, b)`, signed"> { let Computes = (raise_index); }

def RING : ScalarInstruction<0x30, "RingStep", "`dst = (a + step) mod size`: move on to a ring buffer's next slot.",
                             RoleRingAdd> {
  let Operands = [Dst, Lhs, Operand<"step", Natural, Bits<1, 31, 0>, "", "Bytes in one slot.">,
                            Operand<"size", Count,   Bits<2, 31, 0>, "", "Bytes in the whole ring.">];
  let Reserved = [Bits<0, 31, 18>];
  let FormatManual = "`a` is unsigned, and the sum does not wrap before it is reduced.";
}

def HardwareLoops : Feature<[LOOP, ENDLOOP, RING]>;

def LW : ScalarInstruction<0x31, "IndexLoad", "Read a 32-bit index from either on-chip memory.", RoleNone> {
  let Operands = [Dst, ChipOperand<"src", OnChipAddress, 1, "Where the index is.">];
  let Reserved = [Bits<0, 31, 13>];
  let Effects = [Reads<"src", "4", [], "4">];
  let Computes = (load_index);
}

def LI   : Pseudo<(ins $dst, $value),     (ADDI $dst, 0, $value), "Load a number or an address.">;
def MOV  : Pseudo<(ins $dst, $src),       (ADD $dst, $src, 0),    "Copy a register.">;
def NEG  : Pseudo<(ins $dst, $src),       (SUB $dst, 0, $src),    "Negate.">;
def NOT  : Pseudo<(ins $dst, $src),       (XORI $dst, $src, 0xffffffff), "Invert every bit.">;
def BEQZ : Pseudo<(ins $a, $target),      (BEQ $a, 0, $target),   "Jump if `a` is zero.">;
def BNEZ : Pseudo<(ins $a, $target),      (BNE $a, 0, $target),   "Jump unless `a` is zero.">;
def BGT  : Pseudo<(ins $a, $b, $target),  (BLT $b, $a, $target),  "Jump if `a > b`, signed.">;
def BLE  : Pseudo<(ins $a, $b, $target),  (BGE $b, $a, $target),  "Jump if `a <= b`, signed.">;
