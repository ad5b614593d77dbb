def station(kind, numbers):
    yield b"".join(number.to_bytes(8) for number in numbers)


def buoy(kind, numbers):
    message = yield
    return {int.from_bytes(message[start : start + 8]) for start in range(0, len(message), 8)}
