"""A made-up host whose cards can fail, and be swapped between boots."""
import shutil
import uuid

from fixture_host import DCU, wait_for

FIRST, SECOND = '0000:01:00.0', '0000:02:00.0'


class Rack:
    """Two DCUs in slots 1 and 2, and a daemon in each boot."""

    def __init__(self, host, daemon, ctl):
        self.host, self.daemon, self.ctl, self.process = host, daemon, ctl, None
        host.write('/etc/accelward.conf', '[cards]\npoll_card = on\n[faults]\nrecovery_time = 1s\n')
        self.folders = {device: self.insert(device) for device in (FIRST, SECOND)}

    def insert(self, device):
        self.host.write(f'/sys/bus/pci/slots/{int(device[5:7])}/address', device[:-2] + '\n')
        return self.host.add_card(device, DCU)

    def stop(self):
        if self.process:
            self.process.terminate()
            assert self.process.wait() == 0

    def boot(self, *serials):
        self.stop()
        shutil.rmtree(self.host.path('/run/accelward'), ignore_errors=True)
        self.host.write('/proc/sys/kernel/random/boot_id', f'{uuid.uuid4()}\n')
        for folder, serial in zip(self.folders.values(), serials):
            self.host.write(f'{folder}/config', b'\x94\x1d\xb7\x62\x06'.ljust(256, b'\0'))
            self.host.write(f'{folder}/serial_number', serial)
            self.host.write(f'{folder}/vbios_version', 'read\n')
        self.process = self.daemon()
        wait_for(lambda: all(card['versions'].get('firmware') for card in self.status()),
                 'the serial numbers')

    def status(self):
        return self.ctl.json('status')['cards']

    def incidents(self, kind):
        return [each for each in self.ctl.json('incidents')['incidents'] if each['kind'] == kind]

    def fail(self, device):
        before = len(self.incidents('card_lost'))
        self.host.write(f'{self.folders[device]}/config', b'\xff' * 256)
        return wait_for(lambda: self.incidents('card_lost')[before:], 'the dropout')[0]

    def settled(self):
        """With the daemon stopped, all that it had to say is said and stored."""
        self.stop()
        return self.incidents('card_swapped')

    def card(self, name):
        [card] = self.ctl.json('cards', name)['cards']
        return card
