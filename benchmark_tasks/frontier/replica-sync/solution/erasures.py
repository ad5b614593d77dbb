"""Settles doubts at one bit each, though the station never hears what the doubts are.

The station sends the XOR of the hashes of its numbers. For the buoy that is linear equations, with an unknown for each
number in doubt.
"""

import hashlib

SPARE_BITS = 3


def sketch(numbers, length):
    result = 0
    for number in numbers:
        result ^= int.from_bytes(hashlib.shake_128(number.to_bytes(8)).digest(length))
    return result


def station(numbers, request):
    """A request is how many more bytes to send. An empty one asks for one."""
    sent = 0
    while True:
        length = sent + (int.from_bytes(request) or 1)
        request = yield sketch(numbers, length).to_bytes(length)[sent:]
        sent = length


def present(certain, doubtful, heard):
    """Those of the doubtful numbers that the station has, or None unless just one choice fits what it has sent."""
    pivots, count = {}, len(doubtful)
    for place, number in enumerate(doubtful):
        if (row := reduced(sketch([number], len(heard)) << count | 1 << place, pivots)).bit_length() <= count:
            return None
        pivots[row.bit_length()] = row
    choice = reduced((int.from_bytes(heard) ^ sketch(certain, len(heard))) << count, pivots)
    return None if choice >> count else {number for place, number in enumerate(doubtful) if choice >> place & 1}


def reduced(row, pivots):
    while pivot := pivots.get(row.bit_length()):
        row ^= pivot
    return row


def buoy(certain, doubtful):
    length = (len(doubtful) + SPARE_BITS + 7) // 8
    heard = yield length.to_bytes((length.bit_length() + 7) // 8)
    while (found := present(certain, doubtful, heard)) is None:
        heard += yield b""
    return found
