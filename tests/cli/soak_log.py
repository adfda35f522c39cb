"""Makes the log of a soak, in the format of docs/reference/soak.md."""
import json

CARDS = ['0000:01:00.0', '0000:02:00.0']
GiB = 1 << 30
REST = {'temperature': 40, 'temperature_limit': 95, 'hot_from': 85, 'power': 15, 'utilisation': 0,
        'memory_used': 19 * GiB, 'memory_total': 21 * GiB, 'aer_correctable': 7,
        'aer_uncorrectable': 0, 'link_width': 16}
WORK = {'temperature': 68, 'power': 66, 'utilisation': 97}
PHASES = ['idle', 'memory', 'link', 'heat', 'power', 'length']


class SoakLog:
    """A reading may be a function of the second, and None leaves it out."""

    def __init__(self, rest=None, tested=(True, True), **first):
        self.now, self.rest = 0, REST | (rest or {})
        self.lines = [{'type': 'soak', 'format': 1, 'time': '2026-12-31T08:00:00.000Z',
                       'uptime_ms': 500_000, 'boot': '0123456789abcdef', 'host': 'kunpeng',
                       'load': 'server', 'tokens': 3200, 'quick': False,
                       'cards': [{'device': card, 'tested': each, 'serial': f'SN{card[6]}'}
                                 for card, each in zip(CARDS, tested)]} | first]

    def add(self, kind, **fields):
        self.lines.append({'type': kind, 'at_ms': self.now * 1000, **fields})
        return self

    def samples(self, seconds, load=0, host=None, second=None, **readings):
        """second changes the readings of the second card."""
        def now(values, at):
            values = {key: value(at) if callable(value) else value for key, value in values.items()}
            return {key: value for key, value in values.items() if value is not None}

        first = self.rest | (WORK if load else {}) | readings
        for at in range(seconds):
            self.now += 1
            self.add('sample', host=now({'load': load} | (host or {}), at),
                     cards=[now(first, at), now(first | (second or {}), at)])
        return self

    def fans(self, speed):
        return self.add('bmc', age=0, inlet_temperature=24, fans=[
            {'name': f'FAN{n}', 'speed': speed, 'speed_max': 15000, 'unit': 'rpm', 'failed': False}
            for n in range(4)])

    def begin(self, phase):
        self.phase = phase
        return self.add('phase', phase=phase, end='open')

    def end(self, end='done', **fields):
        return self.add('phase', phase=self.phase, end=end, **fields)

    def passes(self, *phases, fans=None, **readings):
        for phase in phases:
            if phase == 'link':
                self.add('phase', phase=phase, end='skipped', why='ascend-dmi is not installed')
                continue
            self.begin(phase)
            if phase == 'idle':
                self.samples(10, **{key: None for key in readings if readings[key] is None})
                if fans:
                    self.fans(fans)
            for _ in range({'idle': 0, 'power': 3}.get(phase, 1)):
                if phase == 'power':
                    self.samples(4, **{key: None for key in readings if readings[key] is None})
                self.add('edge').samples(4 if phase == 'power' else 60, 8, **readings)
            self.end(answers=0 if phase == 'idle' else 100,
                     longest={'memory': 3686, 'length': 3200}.get(phase, 32))
        return self

    def up_to(self, phase, **readings):
        return self.passes(*PHASES[:PHASES.index(phase)], **readings).begin(phase)

    def text(self):
        return '\n'.join(map(json.dumps, self.lines))
