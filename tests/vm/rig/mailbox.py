"""The host's end of the shared memory that guest/agent.c serves."""
import mmap
import struct
import time
from pathlib import Path
from typing import Callable, NamedTuple

from .host import RigError

SIZE = 2 << 20
CHUNK = 1 << 19
READ, WRITE, RUN, SPAWN = range(4)
_IDLE, _ASKED, _TAKEN, _ANSWERED = range(4)
_HEADER = struct.Struct("<IIiII12x")


class Answer(NamedTuple):
    number: int
    offset: int
    data: bytes


class Mailbox:
    def __init__(self, path: Path):
        with open(path, "w+b") as file:
            file.truncate(SIZE)
            self._memory = mmap.mmap(file.fileno(), SIZE)

    def ask(self, operation: int, subject: str, check: Callable[[], None], timeout: float, *,
            number: int = 0, offset: int = 0, payload: bytes = b"") -> Answer:
        """While it waits it calls check(), which raises if no answer can come."""
        if self._memory[0] == _TAKEN:
            raise RigError("the guest is still stuck in an earlier request")
        data = subject.encode() + b"\0" + payload
        request = _HEADER.pack(_IDLE, operation, number, offset, len(data)) + data
        self._memory[:len(request)] = request
        self._memory[0] = _ASKED
        started = time.monotonic()
        while self._memory[0] != _ANSWERED:
            waited = time.monotonic() - started
            check()
            if waited > timeout:
                raise RigError(f"the guest gave no answer in {timeout:.0f} s to: {subject}")
            time.sleep(min(0.002 + waited / 10, 0.05))
        _, _, number, offset, length = _HEADER.unpack_from(self._memory)
        return Answer(number, offset, self._memory[_HEADER.size:_HEADER.size + length])

    def withdraw(self) -> None:
        """Keep a request from before a reset away from the next boot."""
        self._memory[0] = _IDLE
