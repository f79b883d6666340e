"""Recipes for the operators that rearrange elements, and for shape arithmetic."""

import math
from functools import partial
from typing import Any

import numpy as np
from network import SAMPLES, Network
from recipes import add_recipes, recipe
from tflite_writer import Tensor


@recipe("i8 u8 i16 i32 i64 f32")
def reshape(n: Network, x: Tensor) -> Tensor:
    shape = [int(extent) for extent in n.random.permutation(x.shape)]
    y = n.like(x, shape)
    shape[n.any_axis(4)] = -1
    return (
        n.apply("RESHAPE", [x], y, "Reshape", newShape=shape)
        if n.one_in(2)
        else n.apply("RESHAPE", [x, n.integers(shape)], y)
    )


@recipe("i8 u8 i16 i32 i64 f32")
def squeeze(n: Network, x: Tensor) -> Tensor:
    axes = [axis - n.pick(0, 4) for axis, extent in enumerate(x.shape) if extent == 1 and n.one_in(2)]
    y = n.like(x, np.zeros(x.shape).squeeze(tuple(axes) or None).shape)
    return n.apply("SQUEEZE", [x], y, "Squeeze", squeezeDims=axes)


@recipe("i8 i16 f32", "u8 i32 i64")
def expand_dims(n: Network, x: Tensor) -> Tensor:
    x = n.any_rank(x)
    axis = n.any_axis(len(x.shape) + 1)
    return n.apply("EXPAND_DIMS", [x, n.integers(axis)], n.like(x, np.expand_dims(np.zeros(x.shape), axis).shape))


@recipe("i8 i16 f32", "u8 i32 i64")
def transpose(n: Network, x: Tensor) -> Tensor:
    x = n.any_rank(x)
    order = n.random.permutation(len(x.shape))
    return n.apply("TRANSPOSE", [x, n.integers(order)], n.like(x, np.take(x.shape, order)))


@recipe("i8 u8 i16 i32 i64 f32")
def reverse(n: Network, x: Tensor) -> Tensor:
    first = n.between(0, 3)
    return n.apply("REVERSE_V2", [x, n.integers(range(first, n.between(first, 3) + 1))], n.like(x, x.shape))


def with_extent(x: Tensor, axis: int, extent: int) -> list[int]:
    shape = list(x.shape)
    shape[axis] = extent
    return shape


def concatenate(keeps_scale: bool, n: Network, x: Tensor) -> Tensor:
    axis = n.any_axis(4)
    others = [
        n.operand(with_extent(x, axis, n.extent(0.5)), x if keeps_scale else None) for _ in range(n.between(0, 3))
    ]
    parts = [*others[:1], x, *others[1:], *[x] * n.one_in(4)]
    y = n.like(x, with_extent(x, axis, sum(part.shape[axis] for part in parts)))
    return n.apply("CONCATENATION", parts, y, "Concatenation", axis=axis)


add_recipes("concatenate", partial(concatenate, True), "i8 i16 i32 i64 f32", "u8")
add_recipes("concatenate_rescaled", partial(concatenate, False), "", "u8")


@recipe("i8 i16 i32 i64 f32", "u8")
def pack(n: Network, x: Tensor) -> Tensor:
    x = n.any_rank(x)
    parts = [x, *[n.pick(x, n.operand(x.shape, x)) for _ in range(n.between(0, 2))]]
    axis = n.any_axis(len(x.shape) + 1)
    y = n.like(x, np.stack([np.zeros(x.shape)] * len(parts), axis).shape)
    return n.apply("PACK", parts, y, "Pack", valuesCount=len(parts), axis=axis)


def keep_some(n: Network, parts: list[Tensor]) -> Tensor:
    n.outputs += parts[:-1][-2:]
    return parts[-1]


@recipe("i8 i16 i32 f32", "u8")
def unpack(n: Network, x: Tensor) -> Tensor:
    axis = n.any_axis(4)
    parts = [n.like(x, np.delete(x.shape, axis)) for _ in range(x.shape[axis])]
    n.apply_for("UNPACK", [x], parts, "Unpack", num=len(parts), axis=axis)
    return keep_some(n, parts)


@recipe("i8 i16 i32 f32", "u8 i64")
def split(n: Network, x: Tensor) -> Tensor:
    axis = n.any_axis(4)
    count = n.pick(*[count for count in range(1, 7) if x.shape[axis] % count == 0])
    parts = [n.like(x, with_extent(x, axis, x.shape[axis] // count)) for _ in range(count)]
    n.apply_for("SPLIT", [n.integers(axis), x], parts, "Split", numSplits=count)
    return keep_some(n, parts)


@recipe("i8 i16 i32 f32", "u8 i64")
def split_unevenly(n: Network, x: Tensor) -> Tensor:
    axis = n.any_axis(4)
    lengths = np.diff(sorted({0, x.shape[axis], *[n.between(1, x.shape[axis]) for _ in range(3)]}))
    parts = [n.like(x, with_extent(x, axis, length)) for length in lengths]
    lengths[n.any_axis(len(lengths))] = -1
    n.apply_for("SPLIT_V", [x, n.integers(lengths), n.integers(axis)], parts, "SplitV", numSplits=len(parts))
    return keep_some(n, parts)


@recipe("i8 i16 i32 f32", "u8 i64")
def plain_slice(n: Network, x: Tensor) -> Tensor:
    begins = [n.between(0, extent - 1) for extent in x.shape]
    rests = np.subtract(x.shape, begins)
    sizes = np.array([n.pick(n.between(1, rest), -1) for rest in rests])
    element = n.pick("int32", "int64")
    y = n.like(x, np.where(sizes < 0, rests, sizes))
    return n.apply("SLICE", [x, n.integers(begins, element), n.integers(sizes, element)], y)


def any_subscript(n: Network, extent: int) -> int | slice:
    if n.one_in(5):
        return n.between(-extent, extent - 1)
    while True:
        begin, end = (n.pick(None, *[n.between(-extent - 2, extent + 2)] * 3) for _ in range(2))
        subscript = slice(begin, end, n.pick(1, 1, 2, 3, -1, -2))
        if range(extent)[subscript]:
            return subscript


def strided_slice(uses_all_masks: bool, n: Network, x: Tensor) -> Tensor:
    subscripts: list[Any] = [any_subscript(n, extent) for extent in x.shape]
    if uses_all_masks:
        first = n.between(0, 3)
        subscripts[first : n.between(first + 1, 4)] = [...]
        subscripts.insert(n.between(0, len(subscripts)), None)
    slices = [each if isinstance(each, slice) else slice(0, 1, 1) for each in subscripts]
    slices = [
        slice(at, at + 1, 1) if isinstance(at, int) else each for at, each in zip(subscripts, slices, strict=True)
    ]
    flags = {
        "beginMask": [each.start is None for each in slices],
        "endMask": [each.stop is None for each in slices],
        "ellipsisMask": [each is ... for each in subscripts],
        "newAxisMask": [each is None for each in subscripts],
        "shrinkAxisMask": [isinstance(each, int) for each in subscripts],
    }
    masks = {name: sum(bit << place for place, bit in enumerate(bits)) for name, bits in flags.items()}
    lists = [n.integers([getattr(each, part) or 0 for each in slices]) for part in ("start", "stop", "step")]
    y = n.like(x, np.zeros(x.shape)[tuple(subscripts)].shape)
    return n.apply("STRIDED_SLICE", [x, *lists], y, "StridedSlice", **masks)


add_recipes("strided_slice", partial(strided_slice, False), "i8 i16 i32 f32", "u8 i64")
add_recipes("strided_slice_with_ellipsis", partial(strided_slice, True), "", "i8 f32")


def indices(n: Network, shape: list[int], limits: int | list[int], element: str) -> Tensor:
    values = n.random.integers(0, limits, (SAMPLES, *shape))
    return n.integers(values[0], element) if n.one_in(2) else n.feed(n.tensor(shape, element=element), values)


def gather(element: str, n: Network, x: Tensor) -> Tensor:
    axis = n.between(0, 3)
    batch_rank = n.between(0, axis) * n.one_in(3)
    picked = [n.extent(0.4) for _ in range(n.between(1, 1 if axis == 3 else 2))]
    y = n.like(x, (*x.shape[:axis], *picked, *x.shape[axis + 1 :]))
    operands = [x, indices(n, [*x.shape[:batch_rank], *picked], x.shape[axis], element)]
    return n.apply("GATHER", operands, y, "Gather", axis=axis - n.pick(0, 4), batchDims=batch_rank)


def gather_nd(element: str, n: Network, x: Tensor) -> Tensor:
    depth, picked = n.between(1, 4), [n.extent(0.4) for _ in range(n.between(1, 2))]
    operands = [x, indices(n, [*picked, depth], list(x.shape[:depth]), element)]
    return n.apply("GATHER_ND", operands, n.like(x, (*picked, *x.shape[depth:])))


for build in (gather, gather_nd):
    add_recipes(build.__name__, partial(build, "int32"), "i8 f32", "u8 i16 i32 i64")
    add_recipes(f"{build.__name__}_by_64_bits", partial(build, "int64"), "", "i8 f32")


@recipe("i8 f32", "u8 i16 i32")
def embedding_lookup(n: Network, x: Tensor) -> Tensor:
    count = n.extent()
    return n.apply("EMBEDDING_LOOKUP", [indices(n, [count], x.shape[0], "int32"), x], n.like(x, (count, *x.shape[1:])))


def pad_by(n: Network, x: Tensor, margins: list[list[int]], *fill: Tensor) -> Tensor:
    y = n.like(x, np.add(x.shape, np.sum(margins, 1)))
    return n.apply("PADV2" if fill else "PAD", [x, n.integers(margins), *fill], y)


def pad(has_fill: bool, n: Network, x: Tensor) -> Tensor:
    x = n.any_rank(x)
    margins = [[n.pick(0, 0, 1, 3), n.pick(0, 0, 1, 2)] for _ in x.shape]
    return pad_by(n, x, margins, *([n.operand([1], x)] if has_fill else []))


add_recipes("pad", partial(pad, False), "i8 i16 i32 f32", "u8 i64")
add_recipes("pad_with_value", partial(pad, True), "i8 i16 i32 f32", "u8 i64")


@recipe("i8 f32", "u8 i16 i32 i64")
def mirror_pad(n: Network, x: Tensor) -> Tensor:
    mode = n.between(0, 1)
    margins = [[n.between(0, min(extent - 1 + mode, 2)) for _ in range(2)] for extent in x.shape]
    y = n.like(x, np.add(x.shape, np.sum(margins, 1)))
    return n.apply("MIRROR_PAD", [x, n.integers(margins)], y, "MirrorPad", mode=mode)


def resize(kind: str, options: str, n: Network, x: Tensor) -> Tensor:
    size = [n.pick(n.extent(2), extent * 2) for extent in x.shape[1:3]]
    mode = n.pick({}, {"alignCorners": True}, {"halfPixelCenters": True})
    return n.apply(kind, [x, n.integers(size)], n.like(x, (x.shape[0], *size, x.shape[3])), options, **mode)


add_recipes("resize_nearest", partial(resize, "RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor"), "i8 i16 f32", "u8")
add_recipes("resize_bilinear", partial(resize, "RESIZE_BILINEAR", "ResizeBilinear"), "i8 f32", "u8 i16")


@recipe("i8 f32", "u8 i32 i64", alone=True)
def depth_to_space(n: Network, x: Tensor) -> Tensor:
    block, (batch, height, width, channels) = n.between(1, 3), x.shape
    y = n.like(x, (batch, height * block, width * block, channels))
    deep = n.feed(n.like(x, (batch, height, width, channels * block * block)))
    return n.apply("DEPTH_TO_SPACE", [deep], y, "DepthToSpace", blockSize=block)


@recipe("i8 f32", "u8 i32 i64", alone=True)
def space_to_depth(n: Network, x: Tensor) -> Tensor:
    block, (batch, height, width, channels) = n.between(1, 3), x.shape
    y = n.like(x, (batch, height, width, channels * block * block))
    wide = n.feed(n.like(x, (batch, height * block, width * block, channels)))
    return n.apply("SPACE_TO_DEPTH", [wide], y, "SpaceToDepth", blockSize=block)


def to_batch(n: Network, x: Tensor, blocks: list[int], margins: list[list[int]]) -> Tensor:
    extents = (np.add(x.shape[1:-1], np.sum(margins, 1)) // blocks).tolist()
    y = n.like(x, (x.shape[0] * math.prod(blocks), *extents, x.shape[-1]))
    return n.apply("SPACE_TO_BATCH_ND", [x, n.integers(blocks), n.integers(margins)], y)


def from_batch(n: Network, x: Tensor, blocks: list[int], crops: list[list[int]]) -> Tensor:
    extents = (np.multiply(x.shape[1:-1], blocks) - np.sum(crops, 1)).tolist()
    y = n.like(x, (x.shape[0] // math.prod(blocks), *extents, x.shape[-1]))
    return n.apply("BATCH_TO_SPACE_ND", [x, n.integers(blocks), n.integers(crops)], y)


@recipe("f32", "i8 u8 i16 i32 i64")
def space_to_batch(n: Network, x: Tensor) -> Tensor:
    """TFLite Micro does not pad with the zero point."""
    x = n.any_rank(x, 3)
    blocks = [n.between(1, 3) for _ in x.shape[1:-1]]
    befores = [n.between(0, 2) for _ in blocks]
    afters = -np.add(x.shape[1:-1], befores) % blocks
    return to_batch(n, x, blocks, np.transpose([befores, afters]).tolist())


@recipe("i8 f32", "u8 i16 i32 i64")
def batch_to_space(n: Network, x: Tensor) -> Tensor:
    x = n.any_rank(x, 3)
    blocks = [n.pick(*[count for count in (1, 2, 3) if x.shape[0] % count == 0]), 1][: len(x.shape) - 2][
        :: n.pick(1, -1)
    ]
    crops = [[n.between(0, (extent - 1) // 2) for _ in range(2)] for extent in np.multiply(x.shape[1:-1], blocks)]
    return from_batch(n, x, blocks, crops)


@recipe("i8 u8 i16 i32 i64 f32")
def broadcast_to(n: Network, x: Tensor) -> Tensor:
    shape = [*[2] * n.one_in(3), *[extent if extent > 1 else n.between(1, 3) for extent in x.shape]]
    return n.apply("BROADCAST_TO", [x, n.integers(shape)], n.like(x, shape))


@recipe("", "i8 u8 i16 i32 i64 f32")
def tile(n: Network, x: Tensor) -> Tensor:
    repeats = [n.pick(1, 1, 2, 3) for _ in x.shape]
    return n.apply("TILE", [x, n.integers(repeats)], n.like(x, np.multiply(x.shape, repeats)))


@recipe("i8 i32 f32", "i16 i64")
def fill(n: Network, x: Tensor) -> Tensor:
    return n.apply("FILL", [n.integers(x.shape), n.operand((), x)], n.like(x, x.shape))


@recipe("i32 i64 f32")
def zeros_like(n: Network, x: Tensor) -> Tensor:
    return n.apply("ZEROS_LIKE", [x], n.like(x, x.shape))


@recipe("", "i8 f32")
def shape_arithmetic(n: Network, x: Tensor) -> Tensor:
    """Reverses the axes and then flattens, with every number worked out from the input's shape."""

    def numbers(*shape: int) -> Tensor:
        return n.tensor(shape, element="int32")

    one, last = n.integers(1), n.integers(-1)
    top = n.apply("SUB", [n.apply("RANK", [x], numbers()), one], numbers(), "Sub")
    turned = n.apply("TRANSPOSE", [x, n.apply("RANGE", [top, last, last], numbers(4))], n.like(x, x.shape[::-1]))
    shape = n.apply("SHAPE", [turned], numbers(4), "Shape", outType=2)
    shape = n.apply("BROADCAST_ARGS", [shape, n.integers([1])], numbers(4))
    count = n.apply("REDUCE_PROD", [shape, n.integers([0])], numbers(1), "Reducer", keepDims=True)
    return n.apply("RESHAPE", [turned, count], n.like(x, [math.prod(x.shape)]))
