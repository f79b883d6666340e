// What the driver is handed: one of two headers, then the commands, which start on a 16-byte boundary.

def : Function<"log2_macs", ["macs"], "5 + (macs > 32) + (macs > 64) + (macs > 128) + (macs > 256)",
               "The base-2 logarithm of a configuration's size.">;

defvar Machine = HeaderWord<"is_u65(bus_bytes) << 28 | scratchpad_bytes / 1024 << 8 | log2_macs(array_size)",
                            "the product, its shared buffer and its size">;
defvar Architecture = HeaderWord<"0x10066001", "the architecture's version, 1.0.6, and the product's",
                                 "ETHOS_U_ARCHITECTURE">;
defvar Filler = HeaderWord<"5", "an action that does nothing">;

// A list of actions for the driver. The low byte of each says which it is.
def COP1 : Header<[
  HeaderWord<"0x31504f43", "the letters COP1">,
  HeaderWord<"0x00100001", "the action that checks the machine, with the compiler's version", "ETHOS_U_COMPILER">,
  Machine, Architecture, Filler, Filler, Filler,
  HeaderWord<"(code_bytes / 4 & 0xffff) << 16 | code_bytes / 4 >> 16 << 8 | 2",
             "the action that runs the commands, with their length">], 0x3fffffc>;

// A list of entries that each state their length.
def COP2 : Header<[
  HeaderWord<"0x32504f43",      "the letters COP2">,
  HeaderWord<"1",               "the header's version, 1.0">,
  HeaderWord<"code_bytes + 48", "the length of all entries">,
  HeaderWord<"0",               "the high half of that length">,
  HeaderWord<"1",               "the kind of entry that holds commands">,
  HeaderWord<"code_bytes + 40", "the length of the entry">,
  HeaderWord<"36",              "the length of its metadata, with the padding">,
  HeaderWord<"0x4d554556",      "the letters VEUM">,
  HeaderWord<"1",               "the metadata's version, 1.0">,
  HeaderWord<"20",              "the length of the five words that follow">,
  Machine, Architecture,
  HeaderWord<"1",               "2 if inputs and outputs have regions of their own, else 1", "ETHOS_U_ADDRESSING">,
  HeaderWord<"0",               "the bytes of fast scratch memory", "ETHOS_U_STAGING_BYTES">,
  HeaderWord<"0",               "the high half of that size">,
  HeaderWord<"0xffffffff",      "padding">], 0x1000000>;
