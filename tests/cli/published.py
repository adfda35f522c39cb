"""What a daemon leaves for accelwardctl, written by hand as docs/reference/json.md describes it."""
import copy
import datetime
import json
import threading
import time

GIB = 2**30
NPU, DUO, DCU = '0000:01:00.0', '0000:8a:00.0', '0001:03:00.0'
SECRET = 'hunter2-do-not-ship'
COVERED = ('module', 'aer', 'iommu', 'dropout', 'memory', 'fence', 'watchdog', 'history')

MINDIE = {
    'pid': 4121, 'comm': 'mindie', 'container_pid': 1, 'uid': 0, 'user': 'root', 'device': NPU,
    'chip': 0, 'container': '3f2a9c1b' * 8, 'container_name': '推理服务', 'image': 'mindie:2.1',
    'model': 'Qwen3-8B', 'job_id': 'container:3f2a9c1b', 'memory': 17 * GIB,
    'memory_peak': 18 * GIB, 'trend': 'rising',
    'past': {'step': 6, 'values': [n * GIB // 3 for n in range(2, 52)]},
}
CARDS = [{
    'device': NPU, 'vendor': 'ascend', 'model': 'Ascend 310P', 'slot': '4', 'names': ['npu1'],
    'driver': 'devdrv_device_driver', 'state': 'ok', 'fenced': False, 'present': True,
    'memory_used': 18 * GIB, 'memory_total': 21 * GIB, 'temperature': 71.3, 'power': 54.0,
    'ages': {'memory_used': 1, 'memory_total': 1, 'temperature': 2, 'power': 2},
    'versions': {'serial': 'SN-NOW', 'driver': '25.2.0'}, 'path': ['0000:00:01.0'],
    'link': {'port': '0000:00:01.0', 'width': 16, 'width_max': 16, 'speed': 16.0,
             'speed_max': 16.0},
    'past': {'memory_used': {'step': 2, 'values': [n * GIB // 10 for n in range(31, 181)]},
             'temperature': {'step': 2, 'values': [55.0] * 70 + [None] * 10 + [71.3] * 70}},
    'chips': [{'chip': 0, 'name': 'npu1', 'lost': False}], 'holders': [MINDIE],
}, {
    'device': DUO, 'vendor': 'ascend', 'model': 'Ascend 310P', 'names': ['npu6', 'npu6.1'],
    'driver': 'devdrv_device_driver', 'state': 'ok', 'fenced': False, 'present': True,
    'chips': [{'chip': 0, 'name': 'npu6', 'lost': False},
              {'chip': 1, 'name': 'npu6.1', 'lost': False}], 'holders': [],
}, {
    'device': DCU, 'vendor': 'hygon', 'model': 'Hygon K100', 'names': ['dcu1'], 'driver': 'hycu',
    'state': 'ok', 'fenced': False, 'present': True, 'memory_used': 2 * 2**20,
    'memory_total': 64 * GIB, 'temperature': 40.0, 'ages': {'memory_used': 0, 'temperature': 240},
    'chips': [{'chip': 0, 'name': 'dcu1', 'lost': False}], 'holders': [],
}]
DROPOUT = {
    'id': 7, 'time': '2025-03-01T08:15:42.120Z', 'kind': 'aer', 'device': NPU, 'state': 'lost',
    'priority': 'critical', 'blame': 'thermal', 'proven': False,
    'summary': f'Ascend 310P {NPU} (slot 4) dropped off the bus. Fenced; ended 1 process.',
    'evidence': ['The link went down.'], 'ruled_out': ['Device memory: no sign.'],
    'suspected': ['Heat: it rose by 16 C.'], 'advice': ['Check the airflow.', 'Power cycle.'],
    'events': [
        {'kind': 'aer', 'time': '2025-03-01T08:15:42.120Z', 'device': NPU, 'severity': 'fatal',
         'errors': ['SDES', 'CmpltTO'], 'count': 3, 'meaning': 'a fatal PCIe error',
         'text': 'PCIe Bus Error: severity=Uncorrected (Fatal)', 'file': 'dmesg.txt', 'line': 88},
        {'kind': 'card_lost', 'time': '2025-03-01T08:15:43.000Z', 'device': NPU, 'chip': 0},
    ],
    'events_left_out': 2, 'holders': [dict(MINDIE, exited=True)],
    'actions': [{'action': 'fence', 'device': NPU, 'result': 'done'},
                {'action': 'sigterm', 'pid': 4121, 'result': 'observed'}],
    'card': {**CARDS[0], 'holders': [], 'versions': {'serial': 'SN-THEN', 'driver': '24.1.0'}},
    'host': {'name': 'kunpeng1', 'kernel': '4.19.90', 'bios': '1.79'},
}


def now():
    return datetime.datetime.now(datetime.timezone.utc).strftime('%Y-%m-%dT%H:%M:%S.000Z')


class Published:
    """Keeps a snapshot fresh, as a daemon does, until stop(). Call write() after a change."""

    def __init__(self, host):
        self.host = host
        self.status = {
            'format': 1, 'version': '0.1.0', 'mode': 'contain', 'running': True,
            'cards': copy.deepcopy(CARDS), 'processes': [], 'probes': [],
            'coverage': {name: {'state': 'full', 'reason': 'seen'} for name in COVERED},
        }
        self.cards = {card['device']: card for card in self.status['cards']}
        self.lock, self.stopped = threading.Lock(), threading.Event()
        self.thread = threading.Thread(target=self.refresh)
        host.write('/run/accelward/commands.json', json.dumps({4121: f'mindie --key {SECRET}'}))

    def __enter__(self):
        self.write()
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def refresh(self):
        while not self.stopped.wait(1):
            self.write()

    def write(self, age=0):
        writer = {'pid': 0, 'pid_namespace': 0,
                  'monotonic_ms': int((time.monotonic() - age) * 1000)}
        with self.lock:
            draft = self.host.write('/run/accelward/draft',
                                    json.dumps({**self.status, 'time': now(), 'writer': writer}))
            draft.rename(draft.with_name('status.json'))

    def stop(self):
        """As a daemon that hangs: the snapshot still says that it runs, and is old."""
        self.stopped.set()
        self.thread.join()
        self.write(age=60)


def record(host, *incidents):
    host.write('/var/lib/accelward/incidents.jsonl',
               ''.join(json.dumps({'format': 1, **incident}) + '\n' for incident in incidents))
    host.write('/var/lib/accelward/commands.jsonl', json.dumps(
        {'format': 1, 'id': 7, 'commands': {4121: f'mindie --key {SECRET}'}}) + '\n')


def load_module(host, device, state='ok', fenced=0):
    files = {'state': state, 'fenced': fenced, 'vendor': 'ascend', 'model': 'Ascend 310P',
             'aer_correctable': 0, 'aer_nonfatal': 0, 'aer_fatal': 1, 'iommu_faults': 0}
    for name, value in files.items():
        host.write(f'/sys/kernel/accelward/cards/{device}/{name}', f'{value}\n')


def row(text, start):
    """The first line that starts so, with single spaces."""
    lines = (' '.join(line.split()) for line in text.splitlines())
    return next((line for line in lines if line.startswith(start)), '')
