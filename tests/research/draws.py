"""netkiln's random numbers, so that a twin in PyTorch can be fed the same draws."""

import math

MASK = 0xFFFFFFFF
UNIFORM, NORMAL, INTEGER, FORK = range(4)


def philox(key, stream, counter):
    """Philox4x32-10, of Salmon and others."""
    a, b, c, d = counter & MASK, counter >> 32 & MASK, stream, 0
    low, high = key & MASK, key >> 32
    for _ in range(10):
        first, second = 0xD2511F53 * a, 0xCD9E8D57 * c
        a, b, c, d = second >> 32 ^ b ^ low, second & MASK, first >> 32 ^ d ^ high, first & MASK
        low, high = low + 0x9E3779B9 & MASK, high + 0xBB67AE85 & MASK
    return a, b, c, d


class Random:
    def __init__(self, key, *texts):
        self.key = key
        for text in texts:
            for number in (len(text), *text.encode()):
                self.key = self.word(FORK, number)

    def word(self, stream, counter):
        bits = philox(self.key, stream, counter)
        return bits[0] << 32 | bits[1]

    def fork(self, *numbers):
        return Random(self.word(FORK, numbers[0])).fork(*numbers[1:]) if numbers else self

    def below(self, count, position):
        return self.word(INTEGER, position) % count

    def uniform(self, count, stream=UNIFORM):
        return [(bits >> 8) / 2 ** 24 for block in range((count + 3) // 4)
                for bits in philox(self.key, stream, block)][:count]

    def normal(self, count):
        pairs = self.uniform(count + count % 2, NORMAL)
        return [math.sqrt(-2 * math.log(1 - radius)) * wave(2 * math.pi * angle)
                for radius, angle in zip(pairs[::2], pairs[1::2])
                for wave in (math.cos, math.sin)][:count]

    def shuffled(self, count):
        items = list(range(count))
        for last in range(count - 1, 0, -1):
            other = self.below(last + 1, last)
            items[last], items[other] = items[other], items[last]
        return items


class FormulaDraws:
    """What `rand` and `randn` give in a layer's formula at one step, in the order of the calls."""

    def __init__(self, layer, step, seed=0):
        self.tables = Random(seed, "layer", "").fork(step)
        self.number = Random(0, "formula", layer).below(1 << 62, 0)

    def draw(self, kind, rows, width):
        self.number += 1
        return [kind(self.tables.fork(self.number - 1, row), width) for row in range(rows)]
