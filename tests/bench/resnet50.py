"""Prints a quantized ResNet-50 as .nir. Only shapes matter to its cycles, so one number fills each layer's weights."""

import itertools

numbers = itertools.count(1)


def convolve(x: str, depth: int, filters: int, taps: int = 1, stride: int = 1, shortcut: str = "") -> str:
    n = next(numbers)
    print(f"constant weights{n}: i8[{filters}, {taps}, {taps}, {depth}] = {n}")
    print(f"constant bias{n}: i32[{filters}] = {n}")
    print(f"constant scale{n}: i32[{filters}] = {[(1 << 30) + n + i for i in range(filters)]}")
    sums = f"contraction({x}, weights{n}, stride={stride}, padding=same, input_zero=-128) + bias{n}"
    value = f"clamp(rescale({sums}, scale{n}, -12) - 128, -128, 127)"
    if shortcut:
        terms = (f"rescale(({term} + 128) << 20, 1 << 30, 0)" for term in (value, shortcut))
        value = f"rescale({' + '.join(terms)}, 1 << 30, -18) - 128"
    print(f"conv{n}: i8 = {value}")
    return f"conv{n}"


def main() -> None:
    print("nir 1\ninput image: i8[1, 224, 224, 3]")
    print(f"pooled: i8 = pooling({convolve('image', 3, 64, 7, 2)}, maximum, 3, stride=2, padding=same)")
    x, depth = "pooled", 64
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            shortcut = x if block > 0 else convolve(x, depth, 4 * width, stride=stride)
            narrow = convolve(convolve(x, depth, width), width, width, 3, stride)
            x, depth = convolve(narrow, width, 4 * width, shortcut=shortcut), 4 * width
    print(f"average: i8 = rescale(pooling({x}, sum, 7), 1402438300, -5)")
    print(f"output {convolve('average', depth, 1000)}")


if __name__ == "__main__":
    main()
