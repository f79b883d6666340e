// Sums up a scheduled loop for the block around it. Only a loop's edges matter there: its first trips, until its own
// waits cover all earlier work, and its last trips, whose tokens are still in flight. Those trips are described one by
// one, so that neither entering nor leaving the loop stalls an engine for memory that it does not touch.
#pragma once

#include "asm/schedule/sharing.h"
#include "asm/schedule/tokens.h"

namespace npu::schedule {

ChannelSummary summarize(const Block& body, Channel channel, const Ordering& ordering, const TokenFlow& flow,
                         const Sharing& sharing);

// Of code that may not run, and that takes all the tokens it sends: from its accesses,
ChannelSummary summarize_balanced(std::vector<Footprint> early, std::vector<Footprint> late, bool sends_tokens);

// or from its block, less the accesses that its own waits cover.
ChannelSummary summarize_arm(const Block& arm, Channel channel, const Ordering& ordering, bool sends_tokens);

}  // namespace npu::schedule
