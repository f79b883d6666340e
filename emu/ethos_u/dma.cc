// The DMA engine. A transfer of no bytes touches nothing.
#include "emu/ethos_u/machine.h"

namespace npu::ethos_u {

void execute(Machine& m, const NPU_OP_DMA_START& /*op*/) {
  const Registers& r = m.registers;
  const auto range = [&](int64_t run_stride, int64_t plane_stride) {
    return isa::StridedRange{r.dma0_len, {{{r.transfer_runs, run_stride}, {r.transfer_planes, plane_stride}}}};
  };
  const Request to{r.dst_region, r.dma0_dst, range(r.dst_run_stride, r.dst_plane_stride)};
  const Request from{r.src_region, r.dma0_src, range(r.src_run_stride, r.src_plane_stride)};
  if (!to.range.empty()) m.memory.move(to, from);
}

}  // namespace npu::ethos_u
