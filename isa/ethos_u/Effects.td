// The sizes that follow from the state registers, and the memory that each operation touches.

def : Function<"size_of", ["type"], "1 << type / 2", "The bytes in an element.">;
def : Function<"is_binary", ["operation"], "operation != lrelu && operation != abs && operation != clz",
               "Whether an element-wise operation has an operand B.">;
def : Function<"reach", ["outputs", "stride_m1", "kernel_m1", "padding"],
               "max((outputs - 1) * (stride_m1 + 1) + kernel_m1 + 1 - padding, 0)",
               "The rows or columns that the windows cover, padding aside.">;
def : Function<"run_bytes", ["type", "layout", "depth"], "size_of(type) * (layout == nhwc ? depth : min(depth, 16))",
               "The bytes of a pixel that lie together.">;
def : Function<"pixel_stride", ["type", "layout", "stride_x"], "layout == nhwc ? stride_x : 16 * size_of(type)",
               "Within a brick, pixels lie side by side.">;
def : Function<"bricks", ["layout", "depth"], "layout == nhwc ? 1 : ceil_div(depth, 16)", "The runs in a pixel.">;
def : Function<"first_table", ["array_size", "scratchpad_bytes"], "scratchpad_bytes / core_count(array_size) - 2048",
               "Look-up tables lie in the last 2 KiB of each core's shared buffer.">;
def : Function<"keeps_tables", ["scratchpad_bytes"], "scratchpad_bytes > 16384",
               "In the smallest shared buffer, an operation that uses no table may overwrite them.">;

//===-- Sizes -------------------------------------------------------------===//

def : StateValue<"ofm_height", "ofm_height_m1 + 1", "Rows of the OFM.">;
def : StateValue<"ofm_width",  "ofm_width_m1 + 1",  "Columns of the OFM.">;
def : StateValue<"ofm_depth",  "ofm_depth_m1 + 1",  "Channels of the OFM.">;
def : StateValue<"ifm_depth",  "ifm_depth_m1 + 1",  "Channels of the IFM.">;

def : StateValue<"ifm2_height", "ifm2_broadcast_height ? 1 : ofm_height", "Rows of IFM2.">;
def : StateValue<"ifm2_width",  "ifm2_broadcast_width ? 1 : ofm_width",   "Columns of IFM2.">;
def : StateValue<"ifm2_depth",  "ifm2_broadcast_depth ? 1 : ofm_depth",   "Channels of IFM2.">;

def : StateValue<"kernel_rows",    "kernel_height_m1 / (kernel_stride_dilation_y_m1 + 1) + 1", "Rows of taps.">;
def : StateValue<"kernel_columns", "kernel_width_m1 / (kernel_stride_dilation_x_m1 + 1) + 1",  "Columns of taps.">;

def : StateValue<"upscaled_rows",
                 "reach(ofm_height, kernel_stride_y_m1, kernel_height_m1, ifm_pad_top + ifm_pad_bottom)",
                 "Rows that the windows cover, once the IFM is upscaled.">;
def : StateValue<"upscaled_columns",
                 "reach(ofm_width, kernel_stride_x_m1, kernel_width_m1, ifm_pad_left + ifm_pad_right)",
                 "Columns that they cover.">;
def : StateValue<"window_rows", "ceil_div(upscaled_rows, ifm_upscale == off ? 1 : 2)",
                 "Rows of the IFM that they come from.">;
def : StateValue<"window_columns", "ceil_div(upscaled_columns, ifm_upscale == off ? 1 : 2)",
                 "Columns of the IFM that they come from.">;

def : StateValue<"table_offset", "256 * (activation_function - table0)", "From the first table to the one in use.">;
def : StateValue<"table_bytes",
                 "activation_function < table0 ? 0 : " #
                 "size_of(ofm_precision_type) == 2 ? 2048 : 256 * size_of(ofm_precision_type)",
                 "A table has 256 elements of the OFM, or for 16 bits, 512 heights with their slopes.">;

def : StateValue<"transfer_runs", "max(dma0_src_region_shape, dma0_dst_region_shape) == d1 ? 1 : dma0_size0",
                 "Runs in each plane of a transfer.">;
def : StateValue<"transfer_planes", "max(dma0_src_region_shape, dma0_dst_region_shape) == d3 ? dma0_size1 : 1",
                 "Planes in a transfer.">;
def : StateValue<"gapped_run_stride", "dma0_len + dma0_skip0", "From one run to the next, under `d2` and `d3`.">;
def : StateValue<"gapped_plane_stride", "dma0_len * dma0_size0 + dma0_skip1", "From one plane to the next, under `d3`.">;

foreach side = ["src", "dst"] in {
  defvar mode = "dma0_" # side # "_region_";
  def : StateValue<side # "_region", mode # "memory == internal ? 8 : " # mode # "region",
                   "The region of a transfer's `" # side # "`.">;
  def : StateValue<side # "_run_stride", mode # "shape == d1 ? dma0_len : gapped_run_stride", "Between its runs.">;
  def : StateValue<side # "_plane_stride",
                   mode # "shape == d3 ? gapped_plane_stride : transfer_runs * " # side # "_run_stride",
                   "Between its planes.">;
}

//===-- Effects -----------------------------------------------------------===//

// `map` starts the names of its state registers. The sizes are formulas. A last brick counts as a whole one.
class TouchesMap<bit writes, string map, string height, string width, string depth, string guard = "1"> {
  defvar type = map # "_precision_type, ";
  defvar layout = map # "_precision_layout, ";
  defvar columns = ["min(" # width # ", " # map # "_width0_m1 + 1)", width # " - " # map # "_width0_m1 - 1"];
  defvar rows = !listconcat(!foreach(side, [0, 1], "min(" # height # ", " # map # "_height" # side # "_m1 + 1)"),
                            !foreach(side, [0, 1], height # " - " # map # "_height" # side # "_m1 - 1"));
  list<StateEffect> Effects = !foreach(tile, !range(4), StateEffect<
    writes, map # "_region", map # "_base" # tile, "run_bytes(" # type # layout # depth # ")", [
      Repeat<columns[!and(tile, 1)], "pixel_stride(" # type # layout # map # "_stride_x)">,
      Repeat<"bricks(" # layout # depth # ")", map # "_stride_c">,
      Repeat<rows[tile], map # "_stride_y">], guard>);
}

class ReadsStream<string stream, string core, string guard>
    : StateEffect<false, stream # "_region", stream # core # "_base", stream # core # "_length", [], guard>;

class TouchesSide<bit writes, string side> : StateEffect<
  writes, side # "_region", "dma0_" # side, "dma0_len",
  [Repeat<"transfer_runs", side # "_run_stride">, Repeat<"transfer_planes", side # "_plane_stride">], "1">;

defvar OutputEffects = !listconcat(TouchesMap<true, "ofm", "ofm_height", "ofm_width", "ofm_depth">.Effects, [
  StateEffect<false, "8", "first_table(array_size, scratchpad_bytes) + table_offset", "table_bytes", [], "1">,
  StateEffect<true, "8", "first_table(array_size, scratchpad_bytes)", "2048", [],
              "!keeps_tables(scratchpad_bytes) && table_bytes == 0">]);

defvar PoolEffects =
  !listconcat(TouchesMap<false, "ifm", "window_rows", "window_columns", "ifm_depth">.Effects, OutputEffects);

defvar ConvolutionEffects = !listconcat([
  ReadsStream<"weight", "", "1">, ReadsStream<"weight", "1", "parallel_mode == dual">,
  ReadsStream<"scale", "", "1">,  ReadsStream<"scale", "1", "parallel_mode == dual">], PoolEffects);

defvar ReadsIfm2 = "is_binary(operation) && !ifm2_broadcast_scalar";

defvar ElementwiseEffects = !listconcat(
  TouchesMap<false, "ifm", "ofm_height", "ofm_width", "ifm_depth">.Effects,
  TouchesMap<false, "ifm2", "ifm2_height", "ifm2_width", "ifm2_depth", ReadsIfm2>.Effects, OutputEffects);

defvar TransferEffects = [TouchesSide<false, "src">, TouchesSide<true, "dst">]<StateEffect>;
