"""Commands that act take a DCU's number only if hy-smi gives it to the same card."""
import copy

import pytest

from published import DCU
from test_fence import converse

OTHER = '0001:04:00.0'
DONE = {'ok': True, 'message': 'Done.'}


@pytest.fixture
def two_dcus(published):
    """status calls DCU dcu1, and OTHER dcu0."""
    other = {**copy.deepcopy(published.cards[DCU]), 'device': OTHER, 'names': ['dcu0']}
    published.status['cards'].append(other)
    published.write()


def hy_smi(host, *devices, first=':', mode=0o755):
    lines = ''.join(f'HCU[{i}]\\t: PCI Bus: {device}\\n' for i, device in enumerate(devices))
    host.write('/opt/hyhal/bin/hy-smi',
               f'#!/bin/sh\n{first}\n[ "$*" = --showbus ] && printf "{lines}"\n').chmod(mode)


def refusal(ctl, *arguments):
    text = ' '.join(ctl(*arguments, status=2).stderr.split())
    assert f'{DCU} (dcu1)' in text and f'{OTHER} (dcu0)' in text
    return text


@pytest.mark.parametrize('verb', ['fence', 'clear', 'reset'])
def test_a_number_that_hy_smi_gives_to_another_card_is_refused(ctl, host, two_dcus, verb):
    hy_smi(host, DCU, OTHER)
    for name in 'dcu1', 'HCU1', '0':
        assert 'in hy-smi' in refusal(ctl, verb, name)
    assert f'dcu1 is {DCU} here, and {OTHER} in hy-smi' in refusal(ctl, verb, 'dcu1')


@pytest.mark.parametrize('verb', ['fence', 'clear', 'reset'])
def test_a_number_that_hy_smi_confirms_is_taken(ctl, host, two_dcus, verb):
    hy_smi(host, OTHER, DCU)
    assert converse(ctl, host, DONE, verb, 'dcu1')[0]['device'] == DCU


def test_a_number_that_cannot_be_confirmed_is_refused(ctl, host, two_dcus):
    assert 'hy-smi was not found' in refusal(ctl, 'fence', 'dcu1')
    hy_smi(host, OTHER)
    assert 'does not show' in refusal(ctl, 'fence', 'dcu1')
    hy_smi(host, OTHER, DCU, mode=0o777)
    assert 'others than root can change' in refusal(ctl, 'fence', 'dcu1')
    host.write('/etc/accelward.conf', '[cards]\nhelper_deadline = 500ms\n')
    hy_smi(host, OTHER, DCU, first='sleep 60')
    assert 'did not answer' in refusal(ctl, 'fence', 'dcu1')


def test_an_address_needs_no_tool(ctl, host, two_dcus):
    assert converse(ctl, host, DONE, 'fence', DCU)[0]['device'] == DCU


def test_the_only_dcu_needs_no_tool(ctl, host, published):
    assert converse(ctl, host, DONE, 'fence', 'dcu1')[0]['device'] == DCU


def test_a_command_that_only_reads_takes_the_name(ctl, two_dcus):
    assert DCU in ctl('status', 'dcu1').stdout
