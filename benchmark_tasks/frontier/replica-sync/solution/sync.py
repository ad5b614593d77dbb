"""Which method suits which kind of change. If a sparse code fails, the buoy asks for everything."""

import hashlib
from typing import NamedTuple

import codes
import erasures
import polynomials
import propagation

EVERYTHING, POLISH = b"\0", b"\1"
CHECK_BYTES, SKETCH_BYTES, DOUBTS = 3, 6, 24


class Design(NamedTuple):
    chance: float
    """That a number has changed."""
    checks: float
    """For each of the station's numbers, in the first message."""
    degrees: dict
    """The share of numbers that are in so many checks."""
    noise: float = 1e-6


DESIGNS = {
    "drifted": Design(0.05, 0.318, {2: 0.28, 3: 0.44, 6: 0.15, 18: 0.13}),
    "removed": Design(0.06, 0.388, {2: 0.25, 3: 0.45, 6: 0.17, 20: 0.13}),
    "mostly_removed": Design(0.08, 0.535, {3: 0.82, 10: 0.18}, noise=0.005),
}


def checksum(bits):
    return hashlib.sha256(bytes(bits)).digest()[:CHECK_BYTES]


def code_for(kind, numbers, length):
    degrees = DESIGNS[kind].degrees
    if kind == "drifted":
        return codes.by_place(len(numbers), 8 * length, degrees)
    return codes.by_hash(numbers, 8 * length, degrees)


def bits_of(kind, numbers):
    """A drift flips a record's lowest bit. A removal turns a number's presence from 1 to 0."""
    return [number & 1 if kind == "drifted" else 1 for number in numbers]


def second_bits(records):
    """The places of the records whose second bit is set, which tells a step up from a step down."""
    return {place for place, record in enumerate(records) if record & 2}


def station(kind, numbers):
    if kind == "halved":
        yield from erasures.station(numbers, (yield b""))
    if kind not in DESIGNS:
        yield from polynomials.station(numbers)
    ordered = sorted(numbers)
    bits, code = bits_of(kind, ordered), code_for(kind, ordered, int(len(numbers) * DESIGNS[kind].checks / 8) + 1)
    opening = checksum(bits) if kind == "drifted" else b""
    if kind == "removed":
        opening = erasures.sketch(numbers, SKETCH_BYTES).to_bytes(SKETCH_BYTES)
    request = yield from propagation.station(bits, code, opening)
    if request == EVERYTHING:
        yield b"".join(number.to_bytes(8) for number in numbers)
    elif kind == "drifted":
        yield from erasures.station(second_bits(ordered), request)
    else:
        yield from polynomials.station(numbers)


def decoder_for(kind, numbers, message):
    code, design = code_for(kind, numbers, len(message)), DESIGNS[kind]
    return propagation.Decoder(bits_of(kind, numbers), code, message, design.chance, design.noise)


def follow_drifts(records, opening):
    def conclude(beliefs):
        guess = [record + (belief < 0) for record, belief in zip(records, beliefs, strict=True)]
        return guess if checksum(bits_of("drifted", guess)) == opening[:CHECK_BYTES] else None

    guess = yield from decoder_for("drifted", records, opening[CHECK_BYTES:]).decode(conclude)
    if guess is None:
        return None
    moved = [place for place, record in enumerate(records) if guess[place] != record]
    set_there = yield from erasures.buoy(second_bits(guess).difference(moved), moved)
    for place in moved:
        if bool(guess[place] & 2) != (place in set_there):
            guess[place] -= 2
    return set(guess)


def follow_removals(numbers, opening):
    """Two numbers may have the very same checks. So half of the opening sketch settles doubts, and half is a check."""

    def conclude(beliefs):
        by_doubt = sorted(zip(beliefs, numbers, strict=True), key=lambda pair: abs(pair[0]))
        certain = {number for belief, number in by_doubt[DOUBTS:] if belief > 0}
        found = erasures.present(certain, [number for _, number in by_doubt[:DOUBTS]], opening[:SKETCH_BYTES])
        return None if found is None else certain | found

    return (yield from decoder_for("removed", numbers, opening[SKETCH_BYTES:]).decode(conclude))


def follow_mostly_removals(numbers, opening):
    """Each added number spoils its checks, like noise. Polynomials then find it, and the decoder's few mistakes."""

    def conclude(beliefs):
        # To keep a number wrongly costs a third of what it costs to drop one wrongly.
        return {number for number, belief in zip(numbers, beliefs, strict=True) if belief > -0.5}

    kept = yield from decoder_for("mostly_removed", numbers, opening).decode(conclude)
    return None if kept is None else (yield from polynomials.buoy(kept, (yield POLISH)))


def buoy(kind, numbers):
    opening = yield
    if kind == "halved":
        return (yield from erasures.buoy([], list(numbers)))
    if kind not in DESIGNS:
        return (yield from polynomials.buoy(numbers, opening))
    follow = {"drifted": follow_drifts, "removed": follow_removals, "mostly_removed": follow_mostly_removals}[kind]
    result = yield from follow(sorted(numbers), opening)
    if result is not None:
        return result
    message = yield EVERYTHING
    return {int.from_bytes(message[start : start + 8]) for start in range(0, len(message), 8)}
