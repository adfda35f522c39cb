"""doctor, over hosts with and without gaps."""
import os

import fixture_host
from published import DCU, NPU, load_module, row


def findings(ctl, check):
    return [found for found in ctl.json('doctor')['findings'] if found['check'] == check]


def test_a_bare_host_gets_a_fix_for_each_gap(ctl, host):
    host.add_card(NPU, aer=False, iommu='identity')
    found = ctl.json('doctor')['findings']
    gaps = {item['check']: item for item in found if item['result'] == 'gap'}
    assert set(gaps) >= {'daemon', 'module', 'aer', 'iommu', 'watchdog', 'pstore', 'kdump',
                         'vendor_library'}
    assert all(item.get('fix') for item in found if item['result'] == 'gap')
    assert 'pcie_ports=native' in gaps['aer']['fix']
    assert 'passthrough' in gaps['iommu']['text']
    assert ctl('doctor').stdout.count(' fix: ') >= len(gaps)


def test_a_host_that_is_set_up_has_no_gap_of_its_own(ctl, host, published):
    host.add_card(NPU)
    load_module(host, NPU)
    host.write('/sys/module/pstore/parameters/backend', 'erst\n')
    host.write('/sys/kernel/kexec_crash_loaded', '1\n')
    text = ctl('doctor').stdout
    for check in ('config', 'module', 'aer', 'iommu', 'watchdog', 'pstore', 'kdump', 'link'):
        assert row(text, check).startswith(f'{check} ok ')


def test_a_narrow_link_names_its_port(ctl, host, published):
    host.add_card(NPU)
    published.cards[NPU]['link']['width'] = 4
    published.write()
    [link] = findings(ctl, 'link')
    assert (link['result'], link['device']) == ('gap', NPU)
    assert link['text'] == 'x4 at port 0000:00:01.0, where both ends can do x16'
    del published.cards[NPU]['link']['width_max']
    published.write()
    assert findings(ctl, 'link')[0]['result'] == 'unknown'


def test_the_daemons_gaps_become_findings(ctl, published):
    published.status['probes'] = [
        {'name': 'kfd', 'vendor': 'hygon', 'device': DCU, 'state': 'ok', 'gaps': ['a new layout']},
        {'name': 'dcmi', 'vendor': 'ascend', 'state': 'stuck', 'gaps': []}]
    published.write()
    assert [(found['text'], found.get('device')) for found in findings(ctl, 'reader')] == [
        ('a new layout', DCU), ('the dcmi reader is stuck', None)]


def test_a_bad_config_gets_its_line(ctl, host):
    host.write('/etc/accelward.conf', '[policy]\nmode = contian\n')
    assert findings(ctl, 'config')[0]['text'].startswith('/etc/accelward.conf:2: ')


def test_lockdown_changes_the_fix_for_the_module(ctl, host):
    host.write('/sys/kernel/security/lockdown', 'none [integrity] confidentiality\n')
    assert 'mokutil' in findings(ctl, 'module')[0]['fix']


def test_files_that_hang_are_findings_and_not_a_hang(ctl, host):
    host.write('/etc/accelward.conf', '[cards]\nhelper_deadline = 1s\n')
    card = host.path(host.add_card(DCU, fixture_host.DCU))
    (card.parent / 'config').unlink()
    os.mkfifo(card.parent / 'config')
    os.mkfifo(card / 'mem_info_vram_used')
    found = ctl.json('doctor')['findings']
    assert [item['result'] for item in found if item['check'] == 'link'] == ['unknown']
    assert any('did not answer' in item['text'] for item in found)
