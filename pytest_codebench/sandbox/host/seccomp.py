"""A seccomp filter for what Landlock cannot say. Calls that take an address are handed to broker.py."""

import errno
import os
import platform
import socket
import struct
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from .confinement import AT_FDCWD, PR_SET_DUMPABLE

_MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_NUMBERS: dict[str, tuple[int, int | None]] = {  # On each of those.
    "connect": (42, 203),
    "io_uring_setup": (425, 425),
    "ioctl": (16, 29),
    "link": (86, None),
    "linkat": (265, 37),
    "listen": (50, 201),
    "open": (2, None),
    "openat": (257, 56),
    "prctl": (157, 167),
    "seccomp": (317, 277),
    "sendmmsg": (307, 269),
    "sendmsg": (46, 211),
    "sendto": (44, 206),
    "socket": (41, 198),
    "socketpair": (53, 199),
    "unlink": (87, None),
    "unlinkat": (263, 35),
}
_ALLOW, _ASK_BROKER, _RETURN_ERRNO = 0x7FFF0000, 0x7FC00000, 0x50000
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_AT, _MACHINE_AT, _ARGUMENTS_AT, _FIRST_X32_CALL = 0, 4, 16, 1 << 30
_AF_NETLINK, _FAST_OPEN, _NEW_LISTENER, _TIOCGPTPEER, _SOCKET_KIND = 16, 1 << 29, 8, 0x5441, 0xF


class _Is(NamedTuple):
    argument: int
    value: int
    mask: int = 0xFFFFFFFF


_BY_PATH = _Is(0, AT_FDCWD & 0xFFFFFFFF)


class _Rule(NamedTuple):
    """The first rule that matches a call decides."""

    call: str
    action: int
    conditions: tuple[_Is, ...] = ()


class Filter(NamedTuple):
    network: bool
    """Close all of the network but TCP, which the broker keeps to the session's own listeners."""
    sockets: bool
    """Close other programs' unix sockets: without a broker, by refusing to make any."""
    brokered: bool
    shared_memory: bool = False
    """Have the broker keep the session's named semaphores and shared memory, since it has no /dev/shm."""


def is_supported() -> bool:
    return platform.machine() in _MACHINES and struct.calcsize("P") == 8


def call_numbers() -> dict[str, int]:
    column = list(_MACHINES).index(platform.machine())
    return {name: number for name, numbers in _NUMBERS.items() if (number := numbers[column])}


def _rules(wanted: Filter) -> Iterator[_Rule]:
    refuse = _RETURN_ERRNO | errno.EPROTONOSUPPORT
    unix = _Is(0, socket.AF_UNIX)
    if wanted.network or wanted.sockets:
        yield _Rule("io_uring_setup", _RETURN_ERRNO | errno.ENOSYS)  # Its operations pass no filter.
    if wanted.sockets:  # A datagram names its receiver where no filter can see it.
        for call in ("socket", "socketpair") if wanted.brokered else ("socketpair",):
            for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):
                yield _Rule(call, _ALLOW, (unix, _Is(1, kind, _SOCKET_KIND)))
        yield _Rule("socket", refuse, (unix,))
        yield _Rule("socketpair", refuse)
    if wanted.network:
        yield _Rule("socket", _ALLOW, (unix,))
        yield _Rule("socket", _ALLOW, (_Is(0, _AF_NETLINK), _Is(2, 0)))  # For listing the interfaces.
        for family in (socket.AF_INET, socket.AF_INET6):
            for protocol in (0, socket.IPPROTO_TCP):
                yield _Rule(
                    "socket", _ALLOW, (_Is(0, family), _Is(1, socket.SOCK_STREAM, _SOCKET_KIND), _Is(2, protocol))
                )
        yield _Rule("socket", refuse)
        for call, flags in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3)):  # These would connect by themselves.
            yield _Rule(call, _RETURN_ERRNO | errno.EOPNOTSUPP, (_Is(flags, _FAST_OPEN, _FAST_OPEN),))
    if wanted.brokered:
        yield from _broker_rules(wanted)


def _broker_rules(wanted: Filter) -> Iterator[_Rule]:
    if wanted.network or wanted.sockets:
        yield _Rule("connect", _ASK_BROKER)
        yield _Rule("listen", _ASK_BROKER)
    if wanted.shared_memory:  # Only such calls as sem_open and shm_open make, since each costs a round trip.
        for flag in (os.O_EXCL, os.O_NOFOLLOW):
            yield _Rule("open", _ASK_BROKER, (_Is(1, flag, flag),))
            yield _Rule("openat", _ASK_BROKER, (_BY_PATH, _Is(2, flag, flag)))
        yield from (_Rule(call, _ASK_BROKER) for call in ("link", "unlink"))
        yield from (_Rule(call, _ASK_BROKER, (_BY_PATH,)) for call in ("linkat", "unlinkat"))
    yield _Rule("ioctl", _ASK_BROKER, (_Is(1, _TIOCGPTPEER),))
    # The broker could not serve a program that forbids tracing, so that only seems to succeed.
    yield _Rule("prctl", _RETURN_ERRNO, (_Is(0, PR_SET_DUMPABLE), _Is(1, 0)))
    # A command that had killed the broker could take its place.
    yield _Rule("seccomp", _RETURN_ERRNO | errno.EBUSY, (_Is(1, _NEW_LISTENER, _NEW_LISTENER),))


@cache
def compiled(wanted: Filter) -> bytes:
    """As classic BPF. A step is an operation, the steps to skip if it is true and if it is false, and an operand."""
    unknown = (_RETURN, 0, 0, _RETURN_ERRNO | errno.ENOSYS)  # For 32-bit calls, which have other numbers.
    steps = [(_LOAD, 0, 0, _MACHINE_AT), (_IF_EQUAL, 1, 0, _MACHINES[platform.machine()]), unknown]
    steps += [(_LOAD, 0, 0, _NUMBER_AT), (_IF_AT_LEAST, 0, 1, _FIRST_X32_CALL), unknown]
    numbers = call_numbers()
    for rule in (rule for rule in _rules(wanted) if rule.call in numbers):
        block = [(_RETURN, 0, 0, rule.action)]
        for argument, value, mask in rule.conditions:
            load = (_LOAD, 0, 0, _ARGUMENTS_AT + 8 * argument)
            block = [load, (_AND, 0, 0, mask), (_IF_EQUAL, 0, len(block), value), *block]
        steps += [(_LOAD, 0, 0, _NUMBER_AT), (_IF_EQUAL, 0, len(block), numbers[rule.call]), *block]
    return b"".join(struct.pack("HBBI", *step) for step in [*steps, (_RETURN, 0, 0, _ALLOW)])
