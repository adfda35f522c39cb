"""An engine's part in a start on a fixture host, as Podman's and CDI's sources have it."""
import json
import os
import shlex
import shutil
import subprocess
from typing import Any

from fixture_host import ENVIRONMENT, PATIENCE
from guard_support import Json, allow, config, write_bundle

RUN_SPEC, ETC_SPEC = '/run/cdi/accelward.json', '/etc/cdi/accelward.json'
HOOKS = '/usr/share/containers/oci/hooks.d'
SHARED = {'ascend': ['/dev/davinci_manager', '/dev/devmm_svm', '/dev/hisi_hdc'],
          'hygon': ['/dev/kfd', '/dev/mkfd']}
# Harmless devices that differ in their numbers. They are never opened.
_CHIPS = ['/dev/zero', '/dev/full', '/dev/random', '/dev/urandom']
_PODMAN_PID = os.getpid()


def add_nodes(host: Any, vendor: str, count: int) -> None:
    host.path('/dev/dri').mkdir(exist_ok=True)
    for path in SHARED[vendor]:
        host.path(path).symlink_to('/dev/null')
    for number in range(count):
        host.path(node(vendor, number)).symlink_to(_CHIPS[number])


def node(vendor: str, number: int) -> str:
    return f'/dev/davinci{number}' if vendor == 'ascend' else f'/dev/dri/renderD{128 + number}'


def chips_of(made: Json) -> list[str]:
    """The chips' nodes that a config both has and lets the container open."""
    rules = made['linux']['resources']['devices']
    return [each['path'] for each in made['linux']['devices']
            if each['path'][-1].isdigit() and (allow(each['major'], each['minor']) in rules
                                               or rules[0]['allow'])]


def variables_of(made: Json) -> dict[str, str]:
    return dict(each.split('=', 1) for each in made['process']['env'])


class Engine:
    def __init__(self, host: Any, ctl: Any):
        self.host, self._next_pid, self._running = host, 3100000, {}
        self.program = host.write('/accelwardctl',
                                  f'#!/bin/sh\nexec {shlex.join(ctl.command)} "$@"')
        self.program.chmod(0o755)
        self.run_by('podman start qwen')

    def run_by(self, command: str, *environment: str) -> None:
        self.host.write(f'/proc/{_PODMAN_PID}/cmdline', '\0'.join(command.split()) + '\0')
        self.host.write(f'/proc/{_PODMAN_PID}/environ', '\0'.join(environment) + '\0')

    def edits(self, name: str = 'healthy') -> Json:
        for path in (RUN_SPEC, ETC_SPEC):
            try:
                spec = json.loads(self.host.path(path).read_text())
            except (OSError, ValueError):
                continue
            assert spec['kind'] == 'accelward.io/card'
            return {each['name']: each['containerEdits'] for each in spec['devices']}[name]
        raise LookupError(f'unresolvable CDI device {name}')

    def offered(self, name: str = 'healthy') -> list[str]:
        return [each['path'] for each in self.edits(name)['deviceNodes']
                if each['path'][-1].isdigit()]

    def give(self, made: Json, path: str) -> None:
        numbers = self.host.path(path).stat().st_rdev
        nodes = made['linux']['devices']
        nodes[:] = [each for each in nodes if each['path'] != path]
        nodes.append({'path': path, 'type': 'c', 'major': os.major(numbers),
                      'minor': os.minor(numbers)})
        made['linux']['resources']['devices'].append(allow(os.major(numbers), os.minor(numbers)))

    def hook(self, hook: Json, text: str) -> subprocess.CompletedProcess:
        """The program is the one that was enabled, with --root."""
        words = [*hook['args'][:3], str(self.program), *hook['args'][4:]]
        done = subprocess.run(words, executable=hook['path'], input=text, env=ENVIRONMENT,
                              capture_output=True, encoding='utf-8', timeout=PATIENCE)
        assert 'Sanitizer' not in done.stderr and 'runtime error' not in done.stderr, done.stderr
        return done

    def resolve(self, letter: str, name: str = 'healthy', devices: Any = (), **options) -> Json:
        """The config of the container whose id repeats this letter, before any hook has run."""
        made = config(engine='podman', **options)
        made['hostname'] = letter
        made['mounts'].append({
            'destination': '/run/.containerenv',
            'source': f'/run/containers/storage/overlay-containers/{letter * 64}/userdata/'
                      '.containerenv'})
        edits = self.edits(name) if name else {'deviceNodes': [], 'env': [], 'hooks': []}
        for path in [*devices, *(each['path'] for each in edits['deviceNodes'])]:
            self.give(made, path)
        made['process']['env'] += edits['env']
        made['hooks'] = {'createRuntime': [], 'poststop': []}
        for hook in edits['hooks']:
            made['hooks'][hook['hookName']].append({'path': hook['path'], 'args': hook['args']})
        return made

    def precreate(self, made: Json) -> Json:
        files = [json.loads(path.read_text()) for path in sorted(self.host.path(HOOKS).glob('*'))]
        made['hooks']['createRuntime'] += [each['hook'] for each in files
                                           if each['stages'] == ['createRuntime']]
        for each in files:
            if each['stages'] == ['precreate']:
                done = self.hook(each['hook'], json.dumps(made, ensure_ascii=False))
                assert done.returncode == 0
                made = json.loads(done.stdout)
        return made

    def create(self, made: Json) -> Json:
        """Raises PermissionError if a hook refuses."""
        self._next_pid += 1
        bundle = self.host.path(f'/run/bundles/{self._next_pid}')
        write_bundle(bundle, made)
        self.host.write(f'/proc/{self._next_pid}/comm', 'server\n')
        state = {'id': made['hostname'] * 64, 'status': 'creating', 'pid': self._next_pid,
                 'bundle': str(bundle)}
        self._running[made['hostname']] = made, state
        for hook in made['hooks']['createRuntime']:
            if (done := self.hook(hook, json.dumps(state))).returncode:
                raise PermissionError(done.stderr)
        return made

    def start(self, letter: str, *arguments, **options) -> Json:
        return self.create(self.precreate(self.resolve(letter, *arguments, **options)))

    def stop(self, letter: str, hooks: bool = True) -> None:
        made, state = self._running.pop(letter)
        shutil.rmtree(self.host.path(f'/proc/{state["pid"]}'))
        for hook in made['hooks']['poststop'] * hooks:
            assert self.hook(hook, json.dumps({'id': state['id']})).returncode == 0

    def restart(self, letter: str, **options) -> Json:
        self.stop(letter)
        return self.start(letter, **options)
