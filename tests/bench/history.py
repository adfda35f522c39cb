"""Usage: history.py BUILD MIB. The commands that read a history of that size, beside Python's json.

The records are those that release 0.1.0 stored, over and over with new ids. Exits 1 if
`incidents -n 5` takes 10 MB.
"""
import json
import sys
import tarfile
import tempfile
from pathlib import Path

from diagnose import MIB, measure

RELEASED = Path(__file__).resolve().parents[1] / 'cli/released/0.1.0/state.tar.gz'
STATE = 'var/lib/accelward'
PEER = """
import json, sys
last = {}
for path in sys.argv[1:]:
    for line in open(path, 'rb'):
        last[json.loads(line)['id']] = line
print([json.loads(last[each])['summary'] for each in sorted(last)[-5:]])
"""


def released(name):
    with tarfile.open(RELEASED) as archive:
        [member] = [each for each in archive if each.name.endswith(f'{STATE}/{name}')]
        return [json.loads(line) for line in archive.extractfile(member)]


def lines(records, first_id):
    moved = ({key: value + first_id if key in ('id', 'cause') else value
              for key, value in record.items()} for record in records)
    return ''.join(json.dumps(each, separators=(',', ':'), ensure_ascii=False) + '\n'
                   for each in moved).encode()


def write_history(state, mib):
    """In two generations. Returns how many incidents it has."""
    incidents, commands = released('incidents.jsonl'), released('commands.jsonl')
    count = 0
    for generation in '.1', '':
        with (open(state / f'incidents.jsonl{generation}', 'wb') as history,
              open(state / f'commands.jsonl{generation}', 'wb') as command_lines):
            while history.tell() < mib * MIB / 2:
                history.write(lines(incidents, count))
                command_lines.write(lines(commands, count))
                count += max(each['id'] for each in incidents)
    return count


def main():
    build, mib = Path(sys.argv[1]), int(sys.argv[2])
    with tempfile.TemporaryDirectory(dir=build / 'bench') as name:
        root = Path(name)
        state = root / STATE
        state.mkdir(parents=True)
        print(f'{mib} MiB, {write_history(state, mib)} incidents')
        print(f'{"":18} peak MB  CPU s  wall s  CPU to peer')
        peer = measure([sys.executable, '-c', PEER, state / 'incidents.jsonl.1',
                        state / 'incidents.jsonl'], root)
        costs = {"Python's json": peer}
        # With no daemon, status and top exit 2. Each bundle needs a new name.
        script = 'rm -f "$0/b.tar"; "$@" || [ "$4" = status ] || [ "$4" = top ] || exit 2'
        for command in ('incidents -n 5', 'explain', 'status', 'top --once', 'bundle', 'incidents',
                        'incidents --json'):
            output = ['-o', root / 'b.tar'] if command == 'bundle' else []
            costs[command] = measure(['sh', '-c', script, root, build / 'accelwardctl', '--root',
                                      root, *command.split(), *output], root)
    for command, cost in costs.items():
        print(f'{command:18} {cost.mib * MIB / 1e6:7.1f} {cost.cpu:6.2f} {cost.wall:7.2f} '
              f'{cost.cpu / peer.cpu:12.2f}')
    return costs['incidents -n 5'].mib * MIB >= 10e6


if __name__ == '__main__':
    sys.exit(main())
