"""The list of usable cards, written by hand as docs/reference/json.md describes it."""
import json
import os
import time
from pathlib import Path

USABLE = 'run/accelward/usable.json'


def npu(number, usable='yes', **fields):
    """The only chip of an Ascend card, whose ids are all `number`."""
    return _chip(number, usable, vendor='ascend', model='Ascend 310P', name=f'npu{number}',
                 physical_id=number, nodes=[f'/dev/davinci{number}']) | fields


def dcu(number, usable='yes', **fields):
    return _chip(number, usable, vendor='hygon', model='Hygon K100', name=f'dcu{number}',
                 nodes=[f'/dev/dri/renderD{128 + number}', f'/dev/dri/card{number + 1}']) | fields


def _chip(number, usable, **fields):
    out = {'why': 'lost', 'reason': 'it dropped off the bus', 'incident': 3}
    return {'device': f'0000:{number + 1:02x}:00.0', 'chip': 0, 'serial': f'SN{number}',
            'usable': usable, 'index': number, 'jobs': [], **fields,
            **(out if usable == 'no' else {})}


def write_usable(root, chips, mode='contain', current=True):
    """As a daemon would have just now. It is current for 10 s, so write it again to keep it so."""
    writer = {'pid': os.getpid(), 'pid_namespace': os.stat('/proc/self/ns/pid').st_ino,
              'monotonic_ms': int(time.monotonic() * 1000)}
    path = Path(root) / USABLE
    path.parent.mkdir(parents=True, exist_ok=True)
    new = path.with_suffix('.new')
    new.write_text(json.dumps({'format': 1, 'mode': mode, 'chips': chips,
                               **({'writer': writer} if current else {})}))
    new.chmod(0o644)
    new.replace(path)
