"""Where Vela's own work is known not to be exact, by the names of the models' folders. docs/ethos-u.md says why."""

import re

# Results may be one step away.
ROUNDS_OTHERWISE = re.compile(
    r"ds_cnn|seanet_leaky_relu11|(softmax|log)\.i16|(multiply|leaky_relu|relu\w*|elu|logistic|tanh)\."
    r"|fully_connected\.(u8|i16)|batch_matmul"
)

# Results may be anything, never written, or written out of bounds.
GOES_WRONG = re.compile(
    r"(add|subtract|multiply|negate|abs)\.i32|(rsqrt|prelu)\.i16|(transpose|depthwise_convolution)\.u8"
    r"|(exp|sum|reduce_m(in|ax)|mirror_pad|grouped_convolution|resource_variable|strided_slice_with_ellipsis)\."
)


def is_listed(name: str) -> bool:
    return bool(GOES_WRONG.match(name) or ROUNDS_OTHERWISE.match(name))


def is_known(name: str, report: str) -> bool:
    """`report` is what npu-check or npu-run printed."""
    if GOES_WRONG.match(name):
        return bool(re.search("DIFFERS|nothing has written|which has only", report))
    return bool(ROUNDS_OTHERWISE.match(name) and re.search(r"by at most 1\b(?!\.)", report))
