"""A BMC that can stall and restart, for QEMU's ipmi-bmc-extern. It has a watchdog and no more."""
import contextlib
import re
import select
import socket
import threading
import time
from pathlib import Path

END_OF_MESSAGE, END_OF_COMMAND, ESCAPE = b"\xa0", b"\xa1", b"\xaa"
RESET_HOST = b"\x04"
APPLICATION = 0x06
GET_ID, RESET_TIMER, SET_TIMER, GET_TIMER, GET_FLAGS = 0x01, 0x22, 0x24, 0x25, 0x31
OK, NOT_SET, NO_SUCH_COMMAND = b"\x00", b"\x80", b"\xc1"
TIMER_COMMANDS = RESET_TIMER, SET_TIMER, GET_TIMER
DO_NOT_STOP = RUNS = 0x40


def extern_devices(path: Path) -> list[str]:
    # Without reconnect, QEMU 7.2 connects before the device is whole, and crashes.
    return ["-chardev", f"socket,id=bmc,path={path},reconnect=1",
            "-device", "ipmi-bmc-extern,id=bmc,chardev=bmc", "-device", "isa-ipmi-kcs,bmc=bmc"]


def unescape(frame: bytes) -> bytes:
    """A message: its sequence number, function, command, data and checksum."""
    return re.sub(ESCAPE + b"(.)", lambda match: bytes([match[1][0] & ~0x10]), frame,
                  flags=re.DOTALL)


def answer_to(message: bytes, data: bytes) -> bytes:
    sequence, function, command = message[:3]
    body = bytes([sequence, function | 4, command]) + data
    body += bytes([-sum(body) & 0xff])
    return re.sub(b"[\xa0\xa1\xaa]", lambda match: ESCAPE + bytes([match[0][0] | 0x10]),
                  body) + END_OF_MESSAGE


class Timer:
    """A BMC's watchdog."""
    settings = b""
    expires = None

    def lose_the_timer(self) -> None:
        self.settings, self.expires = b"", None

    def answer_for_timer(self, command: int, data: bytes) -> bytes:
        if command == GET_TIMER:
            state = bytearray(self.settings.ljust(8, b"\0"))
            state[0] = state[0] & ~RUNS | RUNS * bool(expires := self.expires)
            if expires:
                state[6:] = max(int((expires - time.monotonic()) * 10), 0).to_bytes(2, "little")
            return OK + state
        if command == SET_TIMER:
            self.settings = data
            if not (self.expires and data[0] & DO_NOT_STOP):
                self.expires = None
                return OK
        if not self.settings:
            return NOT_SET
        self.expires = time.monotonic() + int.from_bytes(self.settings[4:6], "little") / 10
        return OK

    def reset_if_expired(self, line: socket.socket) -> None:
        if (expires := self.expires) and time.monotonic() > expires:
            if self.settings[1] & 7:
                line.sendall(RESET_HOST + END_OF_COMMAND)
            self.expires = None


class Bmc(Timer, threading.Thread):
    def __init__(self, path: Path):
        super().__init__(daemon=True)
        self.qemu = extern_devices(path)
        self.silent = False
        self.ignored = 0
        self._listener = socket.create_server(str(path), family=socket.AF_UNIX)
        self.start()

    def _answer(self, command: int, data: bytes) -> bytes:
        if command == GET_ID:
            return OK + bytes([0x20, 0, 1, 0, 2]) + bytes(6)
        if command == GET_FLAGS:
            return OK + bytes(1)
        return self.answer_for_timer(command, data) if command in TIMER_COMMANDS \
            else NO_SUCH_COMMAND

    def _reply(self, frame: bytes) -> bytes:
        message = unescape(frame)
        return answer_to(message, self._answer(message[2], message[3:-1])
                         if message[1] >> 2 == APPLICATION else NO_SUCH_COMMAND)

    def run(self) -> None:
        unread = b""
        with self._listener, self._listener.accept()[0] as line, \
                contextlib.suppress(ConnectionError):
            while True:
                self.reset_if_expired(line)
                if not select.select([line], [], [], 0.05)[0]:
                    continue
                if not (data := line.recv(4096)):
                    return
                *frames, unread = (unread + data).split(END_OF_MESSAGE)
                for frame in frames:
                    if self.silent:
                        self.ignored += 1
                    else:
                        line.sendall(self._reply(frame.rpartition(END_OF_COMMAND)[2]))
