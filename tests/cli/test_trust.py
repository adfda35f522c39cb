"""No code that another user can change is run: not a library, what it loads, or a tool."""
import subprocess

import pytest

from fixture_host import wait_for

CARD = '0000:01:00.0'
LIBRARIES = '/usr/local/Ascend/driver/lib64'


def build(path, *options, code=''):
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(['gcc', '-o', path, '-xc', '-', '-xnone', '-Wl,--no-as-needed', *options],
                   input=code, text=True, check=True)
    return path


def payload(path, mark):
    return build(path, '-shared', '-fPIC', f'-Wl,-soname,{path.name}', code='#include <fcntl.h>\n'
                 f'__attribute__((constructor)) void run(void) {{ creat("{mark}", 0600); }}')


def findings(ctl, check, *options):
    return [each for each in ctl.json('doctor', *options)['findings'] if each['check'] == check]


@pytest.mark.parametrize('folder, rpath, opened', [
    (f'{LIBRARIES}/common', None, f'{LIBRARIES}/common/libneeded.so'),
    (f'{LIBRARIES}/common', None, '/usr/local/Ascend'),
    ('/usr/local/lib64', '$ORIGIN/../lib64', '/usr/local/lib64/libneeded.so'),
    ('/usr/local/lib64', '$ORIGIN/../home/build:$ORIGIN/../lib64', '/usr/local/home'),
    ('/usr/local/lib64', '$ORIGIN/../lib64', '/usr/local/dcmi/libdcmi.so')])
def test_dcmi_is_refused_for_anything_that_it_could_load(host, ctl, daemon, tmp_path, folder, rpath,
                                                         opened):
    host.add_card(CARD)
    host.path('/usr/local/home').mkdir(parents=True)
    needed = payload(host.path(f'{folder}/libneeded.so'), tmp_path / 'ran')
    build(host.path('/usr/local/dcmi/libdcmi.so'), '-shared', needed,
          *([f'-Wl,-rpath,{rpath}'] if rpath else []))
    host.path(opened).chmod(0o775)
    [finding] = findings(ctl, 'vendor_library')
    assert finding['result'] == 'gap' and 'not covered' in finding['fix']
    assert opened.rpartition('/')[2] in finding['text'] and 'others than root' in finding['text']
    daemon()
    wait_for(lambda: "library is not used" in ctl('check', status=None).stdout, 'a gap')
    assert not (tmp_path / 'ran').exists()

    host.path(opened).chmod(0o755)
    assert findings(ctl, 'vendor_library')[0]['result'] == 'ok' and (tmp_path / 'ran').exists()


@pytest.mark.parametrize('rpath, name', [
    ('$ORIGIN/../$LIB', 'libneeded.so'), ('/usr/${PLATFORM}', 'libneeded.so'),
    ('$ORIGIN', 'lib$PLATFORM.so')])
def test_a_name_that_only_the_loader_can_expand_is_refused(host, ctl, tmp_path, rpath, name):
    host.add_card(CARD)
    needed = payload(host.path(f'{LIBRARIES}/common/{name}'), tmp_path / 'ran')
    build(host.path('/usr/local/dcmi/libdcmi.so'), '-shared', needed, f'-Wl,-rpath,{rpath}')
    [finding] = findings(ctl, 'vendor_library')
    assert finding['result'] == 'gap' and 'only the loader can expand' in finding['text']
    assert not (tmp_path / 'ran').exists()


def test_a_library_that_dcmi_may_load_as_it_runs_counts_too(host, ctl, monkeypatch):
    host.add_card(CARD)
    host.add_dcmi(monkeypatch)
    host.write(f'{LIBRARIES}/driver/libdrvdsmi_host.so').chmod(0o666)
    assert 'libdrvdsmi_host.so: others than root' in findings(ctl, 'vendor_library')[0]['text']


def test_doctor_runs_no_tool_that_others_can_change(host, ctl, tmp_path):
    host.add_card(CARD)
    tool = host.write('/usr/local/bin/npu-smi', f'#!/bin/sh\ntouch {tmp_path}/ran\n')
    tool.chmod(0o775)
    [finding] = findings(ctl, 'vendor_tool', '--cross-check')
    assert finding['result'] == 'gap' and 'npu-smi: others than root' in finding['text']
    assert not (tmp_path / 'ran').exists()
    tool.chmod(0o755)
    assert findings(ctl, 'vendor_tool', '--cross-check')[0]['result'] == 'ok'
    assert (tmp_path / 'ran').exists()


def test_a_hook_is_refused_for_its_library(host, ctl, daemon, tmp_path):
    needed = payload(host.path('/opt/libneeded.so'), tmp_path / 'ran')
    program = build(host.path('/opt/program'), needed, '-Wl,-rpath,$ORIGIN', code='int main() {}')
    host.add_hook('by-env', '', first=f'#!/usr/bin/env {program}\n')
    host.path('/etc/accelward.hooks/linked').symlink_to(program)
    needed.chmod(0o775)
    daemon()
    assert ctl('drill', status=2).stdout.count('libneeded.so: others than root') == 2
    assert not (tmp_path / 'ran').exists()
    needed.chmod(0o755)
    ctl('drill')
