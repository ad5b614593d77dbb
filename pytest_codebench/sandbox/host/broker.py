"""Makes the calls that seccomp.py hands over, in a process that is outside the session. This file is run as text.

The broker takes the command's socket and a copy of the address, and connects them itself. If it only looked and then
let the call go on, another thread could change either in between.
"""

import _socket
import _thread
import errno
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import confinement

RECEIVE, SEND, IS_VALID, ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103
PIDFD_GETFD, TIOCGPTPEER, LONGEST_ADDRESS, LISTENING, GO_ON = 438, 0x5441, 128, "0A", 1


class NotOurs(Exception):
    """The call may go on by itself, since Landlock will check it."""


def number(data: bytes, at: int, size: int = 4) -> int:
    return int.from_bytes(data[at : at + size], sys.byteorder, signed=True)


class Request:
    """A call in which a command is waiting."""

    def __init__(self, notices: int, notice: bytes) -> None:
        self.notices, self.notice, self.id = notices, notice, notice[:8]
        self.thread, self.call = number(notice, 8), number(notice, 16)
        self.opened: list[int] = []

    def argument(self, index: int, size: int = 4) -> int:
        return number(self.notice, 32 + 8 * index, size)

    def keep(self, descriptor: int) -> int:
        """Until the answer. That the call still waits shows that its process id has not become another's."""
        self.opened.append(descriptor)
        confinement.call("ioctl", self.notices, IS_VALID, self.id)
        return descriptor

    def descriptor(self) -> int:
        """Our copy of the first argument."""
        with open(f"/proc/{self.thread}/status", "rb") as status:
            process = int(status.read().partition(b"\nTgid:")[2].split()[0])
        handle = self.keep(os.pidfd_open(process))
        return self.keep(confinement.call("syscall", PIDFD_GETFD, handle, self.argument(0), 0))

    def address(self) -> bytes:
        if not 2 <= (size := self.argument(2)) <= LONGEST_ADDRESS:
            raise OSError(errno.EINVAL, "not an address")
        return self.memory(1, size)

    def memory(self, index: int, size: int) -> bytes:
        return os.pread(self.keep(os.open(f"/proc/{self.thread}/mem", os.O_RDONLY)), size, self.argument(index, 8))

    def shared_name(self, index: int) -> bytes:
        """Of a file right in /dev/shm."""
        try:
            folder, _, name = self.memory(index, 300).partition(b"\0")[0].rpartition(b"/")
        except OSError:
            raise NotOurs from None
        if folder != b"/dev/shm" or name in (b"", b".", b".."):
            raise NotOurs
        return name

    def hand_over(self, descriptor: int, flags: int) -> int:
        """Returns the command's number for it."""
        addition = self.id + confinement.words(4, 0, self.keep(descriptor), 0, flags & os.O_CLOEXEC)
        return confinement.call("ioctl", self.notices, ADD_DESCRIPTOR, addition)

    def answer(self, value: int = 0, error: int = 0, flags: int = 0) -> None:
        for descriptor in self.opened:
            os.close(descriptor)
        response = self.id + confinement.words(8, value) + confinement.words(4, -error, flags)
        confinement.call("ioctl", self.notices, SEND, response, must=False)


class Broker:
    def __init__(self, calls: dict[str, int], network_closed: bool, folders: list[str], shared: str) -> None:
        """Unix sockets in `folders` are the session's, and the folder `shared` stands in for /dev/shm."""
        self.calls = {number: name for name, number in calls.items()}
        self.shared = os.open(shared, os.O_PATH) if shared else -1
        self.network_closed = network_closed
        self.folders = tuple(f"{os.path.realpath(folder)}/" for folder in folders)
        self.listeners: set[int] = set()
        self.abstract_names: set[bytes] = set()

    def accept(self, notices: int) -> None:
        notice = bytearray(80)
        if confinement.call("ioctl", notices, RECEIVE, notice, must=False) == 0:
            request = Request(notices, bytes(notice))
            try:
                _thread.start_new_thread(self.serve, (request,))  # A connection may take its time.
            except RuntimeError:
                request.answer(error=errno.EAGAIN)

    def serve(self, request: Request) -> None:
        try:
            call = self.calls[request.call]
            handlers = {"connect": self.connect, "listen": self.listen, "ioctl": self.terminal}
            value = handlers[call](request) if call in handlers else self.shared_memory(request, call)
        except NotOurs:
            request.answer(flags=GO_ON)
        except Exception as error:
            request.answer(error=getattr(error, "errno", None) or errno.EINVAL)
        else:
            request.answer(value)

    def listen(self, request: Request) -> int:
        descriptor = request.descriptor()
        listener = _socket.socket(fileno=descriptor)
        try:
            name = listener.getsockname()
            if isinstance(name, bytes):
                self.abstract_names.add(name)
            elif isinstance(name, tuple) and self.network_closed and os.fstat(descriptor).st_ino not in self.listeners:
                listener.setsockopt(_socket.SOL_SOCKET, _socket.SO_BINDTODEVICE, b"lo")  # No other host may call it.
        finally:
            listener.detach()
        self.listeners.add(os.fstat(descriptor).st_ino)
        return confinement.call("listen", descriptor, request.argument(1))

    def connect(self, request: Request) -> int:
        descriptor, address = request.descriptor(), request.address()
        family = number(address, 0, 2)
        if family == _socket.AF_UNIX:
            address = address[:2] + self.own_socket(request, address[2:])
        elif family in (_socket.AF_INET, _socket.AF_INET6) and self.network_closed:
            if not is_loopback(address[4:8] if family == _socket.AF_INET else address[8:24]):
                raise OSError(errno.ENETUNREACH, "another host")
            listeners = listeners_on(int.from_bytes(address[2:4]))
            if not listeners or not listeners <= self.listeners:
                raise OSError(errno.ECONNREFUSED, "not the session's port")
        return confinement.call("connect", descriptor, address, len(address))

    def own_socket(self, request: Request, name: bytes) -> bytes:
        """A name for it that cannot be made to lead elsewhere."""
        if name.startswith(b"\0"):
            if name not in self.abstract_names:
                raise OSError(errno.ECONNREFUSED, "not the session's socket")
            return name
        path = os.fsdecode(name.partition(b"\0")[0]).replace("/proc/self/", f"/proc/{request.thread}/", 1)
        found = request.keep(os.open(os.path.join(f"/proc/{request.thread}/cwd", path), os.O_PATH))
        if not os.readlink(pinned := f"/proc/self/fd/{found}").startswith(self.folders):
            raise OSError(errno.ENOENT, "not the session's socket")
        return os.fsencode(pinned)

    def terminal(self, request: Request) -> int:
        """Open the other end of the command's pseudo-terminal. A rule for /dev/pts would open the user's too."""
        flags = request.argument(2)
        peer = confinement.call("ioctl", request.descriptor(), TIOCGPTPEER, flags | os.O_NOCTTY)
        return request.hand_over(peer, flags)

    def shared_memory(self, request: Request, call: str) -> int:
        """open, link and unlink. In their forms that end in "at", a folder comes before each path."""
        first = int(call.endswith("at"))
        name, folder = request.shared_name(first), self.shared
        if call.startswith("open"):
            flags, mode = request.argument(first + 1), request.argument(first + 2) & 0o777
            return request.hand_over(os.open(name, flags | os.O_NOFOLLOW, mode, dir_fd=folder), flags)
        if call.startswith("link"):
            new_name = request.shared_name(2 * first + 1)
            os.link(name, new_name, src_dir_fd=folder, dst_dir_fd=folder, follow_symlinks=False)
        else:
            os.unlink(name, dir_fd=folder)
        return 0


def is_loopback(host: bytes) -> bool:
    host = host.removeprefix(bytes(10) + b"\xff\xff")  # IPv4 within IPv6.
    return not any(host) or host == bytes(15) + b"\1" or (len(host) == 4 and host[0] == 127)


def listeners_on(port: int) -> set[int]:
    """The inodes of all the machine's sockets that listen there. The kernel lists listeners first."""
    inodes = set()
    for path in filter(os.path.exists, ("/proc/net/tcp", "/proc/net/tcp6")):
        with open(path) as table:
            next(table)
            for fields in map(str.split, table):
                if fields[3] != LISTENING:
                    break
                if fields[1].endswith(f":{port:04X}"):
                    inodes.add(int(fields[9]))
    return inodes
