"""What the tests with a mock API server and those with a real one share."""
import contextlib
import json
import re
import subprocess
import threading

from usable_support import write_usable

HYGON = 'dra.hygon.com'
ADDRESS = 'resource.kubernetes.io/pciBusID'
# What docs/kubernetes.md has an administrator add to publicCustomization.json.
SENDER, LEVELS = 'accelward', {'020019001': 'SeparateNPU', '010019002': 'PreSeparateNPU'}


def hcu(number):
    """Hygon's driver names a device after its address, and gives no attribute for that."""
    return {'name': f'hcu-0000-{number + 1:02x}-00-0', 'attributes': {'type': {'string': 'hcu'}}}


def slice_spec(devices, driver=HYGON, node='n1', pool=None, generation=1):
    return {'driver': driver, 'nodeName': node, 'devices': devices,
            'pool': {'name': pool or node, 'generation': generation, 'resourceSliceCount': 1}}


def taints_of(rules):
    return sorted((rule['spec']['deviceSelector']['device'], rule['spec']['taint']['effect'])
                  for rule in rules)


class Cards:
    """Keeps the list of usable cards current, as a daemon does."""

    def __init__(self, root):
        self.root, self.lock, self.over = root, threading.Lock(), threading.Event()
        self.state = None
        self.thread = threading.Thread(target=self._refresh)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.over.set()
        self.thread.join()

    def _refresh(self):
        while not self.over.wait(1):
            with self.lock:
                if self.state:
                    write_usable(self.root, *self.state)

    def set(self, *chips, mode='contain'):
        with self.lock:
            self.state = list(chips), mode
            write_usable(self.root, *self.state)

    def stop_daemon(self):
        with self.lock:
            write_usable(self.root, *self.state, current=False)
            self.state = None


@contextlib.contextmanager
def running(ctl, log, *options):
    """What accelward-kubernetes.service runs. It is killed, as by a power cut."""
    with open(log, 'a') as output:
        process = ctl.start('kubernetes', *options, stdout=output, stderr=subprocess.STDOUT)
    try:
        yield process
        assert process.poll() in (None, 0), log.read_text()
    finally:
        process.kill()
        process.wait()


class ClusterD:
    """Takes public faults as MindCluster's page on them and ClusterD's source say.

    Where ClusterD would drop a message or a fault, this fails the test.
    """

    def __init__(self):
        self.faults, self.recovered, self.messages = {}, set(), {}

    def read(self, config_map):
        assert config_map['metadata']['labels']['mc-consumer-publicfault'] == 'true'
        message = json.loads(config_map['data']['PublicFault'])
        assert set(message) == {'id', 'timestamp', 'version', 'resource', 'faults'}
        self._check_id_and_time(message['id'], message['timestamp'])
        assert self.messages.setdefault(message['id'], message) == message
        assert (message['version'], message['resource']) == ('1.0', SENDER)
        assert 1 <= len({fault['faultId'] for fault in message['faults']}) == len(
            message['faults']) <= 100
        for fault in message['faults']:
            self._check(fault)
            for place in fault['influence']:
                key = place['nodeName'], fault['faultId']
                if fault['assertion'] == 'recover':
                    # The time is still that of the fault.
                    assert self.faults.pop(key, fault)['faultTime'] == fault['faultTime']
                    self.recovered.add(key)
                else:
                    assert key not in self.recovered, 'a recover may act 5 s late'
                    self.faults.setdefault(key, fault)

    @staticmethod
    def _check_id_and_time(name, time):
        assert re.fullmatch(r'[A-Za-z0-9_.-]{8,128}', name)
        assert type(time) is int and 1735689600000 <= time < 10 ** 13

    def _check(self, fault):
        assert set(fault) - {'faultLocation', 'description'} == {
            'faultId', 'faultType', 'faultCode', 'faultTime', 'assertion', 'influence'}
        self._check_id_and_time(fault['faultId'], fault['faultTime'])
        assert fault['faultType'] == 'NPU' and fault['faultCode'] in LEVELS
        assert fault['assertion'] in ('occur', 'recover')
        assert re.fullmatch(r'[\S ]{0,512}', fault.get('description', ''))
        location = fault.get('faultLocation', {})
        assert len(location) <= 10
        assert all(len(key) <= 16 and len(value.encode()) <= 128 for key, value in location.items())
        assert 1 <= len(fault['influence']) <= 1000
        for place in fault['influence']:
            assert re.fullmatch(r'[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?', place['nodeName'])
            ids = place['deviceIds']
            assert ids and len(set(ids)) == len(ids)
            assert all(type(each) is int and 0 <= each < 32 for each in ids)

    def separated(self, node='n1'):
        return sorted((each, LEVELS[fault['faultCode']])
                      for (name, _), fault in list(self.faults.items()) if name == node
                      for each in fault['influence'][0]['deviceIds'])
