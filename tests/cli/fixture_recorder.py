"""Writes recorder files as docs/reference/flight-recorder.md says, with none of our own code."""
import struct
import zlib

RUN, STOP, HOST, CARD, PLACE, PROCESS, EVENT, WITNESS, WITNESS_EVENT, REVIEW, BMC = range(1, 12)
ABSENT, WORKS, INPUT_LOST = 1, 2, 4
AER, LINK_DOWN, DEVICE_OOM, OVERHEAT = 0, 2, 5, 15
CORRECTABLE, FATAL = 1, 3
BAD_TLP = 1 << 6
DEVICE, PORT, NONE = 0x100, 0x08, -1
TOTAL_MIB = 21504
BOOT_ID = '1f' * 16
END_S = 1_740_000_000


def message(english):
    return f'\x1c{english}\x1d'


def field(value):
    if isinstance(value, str):
        return field(len(value.encode())) + value.encode()
    rest, encoded = 2 * value if value >= 0 else -2 * value - 1, b''
    while rest > 127:
        rest, encoded = rest >> 7, encoded + bytes([rest & 127 | 128])
    return encoded + bytes([rest])


class Recording:
    """One boot with one Ascend card and one job. It ends at END_S after `seconds` samples."""

    def __init__(self, seconds=180, aer_blind=False, comm='mindie'):
        self.records, self.now, self.errors, self.comm = [], 1000, 0, comm
        self.seconds, self.boot_wall = seconds, END_S - seconds - self.now
        self.add(RUN, BOOT_ID, 'taishan', '4.19.90', 120, aer_blind)
        self.add(PLACE, DEVICE, 1, PORT, 1, 1, 'Ascend 310P', '4', 'devdrv', 'SN77', '', '', '')

    def add(self, kind, *fields):
        payload = b''.join(map(field, fields))
        body = struct.pack('<BBHIQQQQ', 1, kind, 48 + len(payload), 1, len(self.records) + 1,
                           int(BOOT_ID[:16], 16), self.now * 1000,
                           (self.boot_wall + self.now) * 1000) + payload
        self.records.append(b'\xfaAWR' + struct.pack('<I', zlib.crc32(body)) + body)

    def second(self, percent=92, celsius=60, watts=45, errors=0, free_mib=200_000, width=16,
               step=1, mhz=None, link_errors=None, mcu_code=None):
        """None is a reading that is not known. A step of a minute is an idle host's.

        Without any of the last three, the card's record ends where release 0.1.0 ends it.
        """
        def known(value, unit):
            return -1 if value is None else int(value * unit)

        self.now += step
        self.errors += errors
        used = known(percent, TOTAL_MIB / 100)
        readings = [used, known(celsius, 1000), known(watts, 1000), 50, TOTAL_MIB] + [-1] * 5
        later = [known(value, 1) for value in (mhz, mhz and 1080, None, link_errors, mcu_code)]
        self.add(CARD, DEVICE, 0, 0, self.errors, 0, 0, 0, width, 16, 160, 160, 1, *readings,
                 1, 4121, 0, max(used - 1024, 1), self.comm, *later * (max(later) >= 0))
        self.add(PROCESS, 4121, 0, self.comm, 'root', '', '3f2a9c1b' * 8, *[''] * 6)
        self.add(HOST, step > 1, 262_144, free_mib, 350, 5, 0, 0, 0)
        if errors:
            self.event(AER, 'a correctable error', CORRECTABLE, BAD_TLP, count=errors)
        return self

    def run(self, **readings):
        """All its seconds. A reading is a value, or a function of the share of them gone by."""
        for second in range(1, self.seconds + 1):
            self.second(**{name: value(second / self.seconds) if callable(value) else value
                           for name, value in readings.items()})
        return self

    def event(self, kind, meaning, severity=0, status=0, count=1, device=DEVICE):
        self.add(EVENT, kind, 3, 0, 0, count, 0, device, NONE, -1, 1, severity, status, 0, 0, 0,
                 0, -1, 0, 0, '', '', 'test', meaning, '', '')
        return self

    def bmc(self, rpm=4000, supply=WORKS):
        fans = [field for n in (1, 2) for field in (f'FAN{n}', 0, 0, rpm, 15000)]
        self.add(BMC, 0, 24, 240, 2, *fans, 2, 'PS1', supply, 'PS2', ABSENT)
        return self

    def stop(self):
        self.add(STOP)
        return self

    def __bytes__(self):
        return b''.join(self.records)
