"""What all commands share: help, and errors in the command line."""
import re

import pytest


def test_every_command_has_help_with_examples(ctl):
    listed = ctl('--help').stdout.split('Commands:\n')[1].split('\n\n')[0]
    names = re.findall(r'^  (\w+)', listed, re.M)
    assert names[:4] == ['status', 'top', 'incidents', 'explain']
    for name in names:
        text = ctl(name, '--help').stdout
        assert text.startswith(f'Usage: accelwardctl {name} ')
        assert re.search(rf'^  .*accelwardctl {name}', text, re.M)
        assert '--json' in text


def test_version(ctl):
    assert re.fullmatch(r'accelwardctl \d+\.\d+\.\d+\n', ctl('--version').stdout)


@pytest.mark.parametrize('arguments, message', [
    (['stauts'], 'did you mean status?'),
    (['status', '--jsno'], 'unknown option "--jsno"'),
    (['status', '-x'], 'unknown option "-x"'),
    (['explain', '1', '2'], 'unexpected argument "2"'),
    (['explain', 'last'], '"last" is not an incident\'s number'),
    (['incidents', '--last'], 'a value must follow "--last"'),
    (['incidents', '-n', '0'], 'from 1 up'),
    (['top', '-d', '0.5'], 'whole seconds'),
    (['fence'], 'name the card to fence'),
    (['status', '--root', '/no/such/tree'], '/no/such/tree: No such file'),
    (['\x1b[2J'], 'unknown command "?[2J"'),
])
def test_a_mistake_is_named(ctl, arguments, message):
    result = ctl(*arguments, status=2)
    assert message in result.stderr
    assert result.stdout == ''


def test_output_that_cannot_be_written_is_an_error(ctl):
    with open('/dev/full', 'w') as full:
        assert 'cannot write' in ctl('incidents', '--json', stdout=full, status=2).stderr
