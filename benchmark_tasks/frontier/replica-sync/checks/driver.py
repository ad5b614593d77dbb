import resource

resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
talk = None


def begin(side, kind, numbers):
    global talk
    import sync

    talk = getattr(sync, side)(kind, set(numbers))
    return hear(None)


def hear(message):
    """The next message in hex, or the set that the side returns."""
    try:
        reply = talk.send(None if message is None else bytes.fromhex(message))
    except StopIteration as end:
        return sorted(end.value)
    return None if reply is None else reply.hex()
