def short_hash(number):
    return (number % 65521).to_bytes(2)


def pieces(message, size):
    return [message[start : start + size] for start in range(0, len(message), size)]


def station(kind, numbers):
    wanted = set(pieces((yield b"".join(map(short_hash, numbers))), 2))
    yield b"".join(number.to_bytes(8) for number in numbers if short_hash(number) in wanted)


def buoy(kind, numbers):
    theirs = set(pieces((yield), 2))
    message = yield b"".join(theirs.difference(map(short_hash, numbers)))
    return {number for number in numbers if short_hash(number) in theirs} | {*map(int.from_bytes, pieces(message, 8))}
