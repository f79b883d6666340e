// The load and store engines, which copy and fill blocks of up to four dimensions.

def Extent : Number<Unsigned> { let Max = 0x40000000; }

// Word 1 holds the flags and word 2 the length of a run. The outer dimensions are optional.
defvar DmaRun = [Operand<"bytes", Extent, Bits<2, 31, 0>, "", "The length of each contiguous run.">];
defvar DmaPriority = [Operand<"priority", Natural, Bits<1, 5, 5>, "0", "With 1, it gets the bus before those with 0.">];
defvar DmaCounts = [Operand<"rows",   Extent, Bits<8, 31, 0>,  "1", "Runs in each plane.">,
                    Operand<"planes", Extent, Bits<9, 31, 0>,  "1", "Planes in each block.">,
                    Operand<"blocks", Extent, Bits<10, 31, 0>, "1", "Blocks in all.">];

// How one side of a transfer is laid out.
class DmaSide<string side, int word> {
  list<Operand> Strides = [
    Stride<side # "_stride",       word,          "bytes",                             "from one run to the next.">,
    Stride<side # "_plane_stride", !add(word, 1), "rows * " # side # "_stride",         "from one plane to the next.">,
    Stride<side # "_block_stride", !add(word, 2), "planes * " # side # "_plane_stride", "from one block to the next.">];
  list<Repeat> Repeats = [Repeat<"rows", side # "_stride">, Repeat<"planes", side # "_plane_stride">,
                          Repeat<"blocks", side # "_block_stride">];
  string RowsJoin   = side # "_stride == bytes";
  string PlanesJoin = side # "_plane_stride == bytes * rows";
  string BlocksJoin = side # "_block_stride == bytes * rows * planes";
}

defvar To = DmaSide<"dst", 11>;
defvar From = DmaSide<"src", 14>;

class GlobalOperand<string name, int word, string doc>
    : IndexedOperand<name, GlobalAddress, Bits<word, 31, 0>, Bits<1, 4, 0>, "", doc>;

class Dma<int opcode, Engine unit, string format, string summary, list<DmaSide> sides>
    : EngineInstruction<opcode, unit, format, summary> {
  let Positional = 3;
  let Priority = "priority";
  let Values = [
    Derived<"rows_join",   "rows == 1 || ("   # !interleave(!foreach(s, sides, s.RowsJoin), " && ") # ")">,
    Derived<"planes_join", "planes == 1 || (" # !interleave(!foreach(s, sides, s.PlanesJoin), " && ") # ")">,
    Derived<"blocks_join", "blocks == 1 || (" # !interleave(!foreach(s, sides, s.BlocksJoin), " && ") # ")">];
  let BusBytes = "bytes * rows * planes * blocks";
  let Cycles = "rows_join && planes_join && blocks_join ? ceil_div(bytes * rows * planes * blocks, bus_bytes) : " #
               "blocks * run_cycles(bus_bytes, bytes, rows, rows_join, planes, planes_join)";
}

class Copy<int opcode, Engine unit, string format, Operand dst, Operand src, string summary>
    : Dma<opcode, unit, format, summary, [To, From]> {
  let Operands = !listconcat([dst, src], DmaRun, DmaCounts, To.Strides, From.Strides, DmaPriority);
  let Reserved = [Bits<1, 31, 6>];
  let Effects = [Reads<"src", "bytes", From.Repeats>, Writes<"dst", "bytes", To.Repeats>];
}

class Fill<int opcode, Engine unit, string format, Operand dst, string summary>
    : Dma<opcode, unit, format, summary, [To]> {
  let Operands = !listconcat(
    [dst, Operand<"pattern", Word, Bits<4, 31, 0>, "", "Four bytes, repeated from the start of each run.">],
    DmaRun, DmaCounts, To.Strides, DmaPriority);
  let Effects = [Writes<"dst", "bytes", To.Repeats>];
}

def DMA_LOAD : Copy<0x40, LoadEngine, "LoadCopy", ChipOperand<"dst", OnChipAddress, 3, "In either on-chip memory.">,
                    GlobalOperand<"src", 4, "In global memory.">, "Copy from global memory to the chip."> {
  let Computes = (load);
  let FormatManual = [{
The load and store engines share one bus. Each contiguous run costs whole beats of it; runs that follow one another
without a gap on both sides count as one. A transfer pays the memory's latency once, and queued transfers overlap
theirs. When both engines want the bus, the higher priority gets it, and equals take turns.
}];
}

def DMA_STORE : Copy<0x41, StoreEngine, "StoreCopy", GlobalOperand<"dst", 3, "In global memory.">,
                     ChipOperand<"src", OnChipAddress, 4, "In either on-chip memory.">,
                     "Copy from the chip to global memory."> {
  let Computes = (store);
}

def DMA_LOAD_FILL : Fill<0x42, LoadEngine, "LoadFill", ChipOperand<"dst", OnChipAddress, 3, "In either on-chip memory.">,
                         "Fill on-chip memory, at the cost of a copy."> {
  let Reserved = [Bits<1, 4, 0>, Bits<1, 31, 6>];
  let Computes = (load_fill);
}

def DMA_STORE_FILL : Fill<0x43, StoreEngine, "StoreFill", GlobalOperand<"dst", 3, "In global memory.">,
                          "Fill global memory, at the cost of a copy."> {
  let Reserved = [Bits<1, 31, 6>];
  let Computes = (store_fill);
}
