// Arm's Ethos-U55 and Ethos-U65. The numbers come from the interface headers and the payload writers in the source
// distribution of Arm's compiler, ethos-u-vela 5.2.0.

include "language/Description.td"

def EthosU : Isa<"ethos_u", 1> {
  let ElfMachine = 0x5545;  // Our own choice: Arm's tools put these programs in no ELF file.
  let RegionBytes = 0x1000000;
  let EventCount = 0;
  let QueueDepth = 0;
  let ControlDepth = 0;
  let HasCosts = false;
  let CustomOperator = "ethos-u";
  let Manual = [{
These are the commands of Arm's Ethos-U55 and Ethos-U65. The encodings are taken from the source distribution of Arm's
compiler, `ethos-u-vela` 5.2.0. None of this has been tried on a board. [ethos-u.md](ethos-u.md) shows how to use it.

A program is a straight run of commands, with no branches. Most commands only set state registers. An operation takes
nearly all that it needs from those registers, and runs on while later commands are read.

The input feature map is the *IFM*, an element-wise operation's second input is *IFM2*, and the output is the *OFM*.
An address is an offset in one of eight regions, whose bases the driver sets. Where this manual lists what an operation
reads and writes, region 8 stands for the shared buffer. A value whose name ends in `m1` is one less than the quantity
that it stands for.

A feature map lies in up to four tiles, each with its own base address, so that it can wrap around a rolling buffer:

```text
           <- width0 ->
          +------------+--------+
  height0 |   tile 0   | tile 1 | height1
          +------------+        |
          |            +--------+
          |   tile 2   | tile 3 |
          +------------+--------+
```

In the table of configurations, `array_size` is the number of multiply-adds in a cycle. One shared buffer serves as both
scratchpad and accumulators, so both columns give its size. The latency belongs to the system around the NPU.
}];
}

class Model<string name, int macs, int shared_kib, int bus>
    : Configuration<name, macs, !mul(shared_kib, 1024), !mul(shared_kib, 1024), bus, 0>;

//                           MACs  KiB  bus
def : Model<"ethos-u55-32",  32,   16,  8>;
def : Model<"ethos-u55-64",  64,   16,  8>;
def : Model<"ethos-u55-128", 128,  24,  8>;
def : Model<"ethos-u55-256", 256,  48,  8>;
def : Model<"ethos-u65-256", 256,  48,  16>;
def : Model<"ethos-u65-512", 512,  96,  16>;

def Global : Space<0, "global", 0, "0x100000000", "Holds the commands. Operands reach all else through regions.">;

def CommandUnit   : Engine<0, "command", "Reads the commands, holds the state registers and starts operations.">;
def DmaEngine     : Engine<1, "dma",     "Copies between regions, and into the shared buffer.">;
def ComputeEngine : Engine<2, "compute", "Runs the operations on feature maps, which are also called kernels.">;

def : Function<"is_u65", ["bus_bytes"], "bus_bytes == 16", "Only the U65 has the wider bus.">;
def : Function<"core_count", ["array_size"], "ceil_div(array_size, 256)", "Each core has its part of the shared buffer.">;
def : Function<"most_unfinished", ["is_dma", "bus_bytes"], "is_dma && !is_u65(bus_bytes) ? 1 : 2",
               "An engine that has so many commands unfinished takes no other.">;

include "ethos_u/Fields.td"
include "ethos_u/State.td"
include "ethos_u/Effects.td"
include "ethos_u/Operations.td"
include "ethos_u/Payload.td"
