"""Every alert has its runbook entry and its catalog text, in both languages."""
import pathlib
import re
import tarfile

import pytest

from exposition import Metrics
from published import DROPOUT, record

ROOT = pathlib.Path(__file__).resolve().parents[2]
CHINESE = re.compile('[\u4e00-\u9fff]')
RUNBOOKS = ['docs/runbook.md', 'docs/runbook.zh_CN.md']


def read(name):
    return (ROOT / name).read_text(encoding='utf-8')


@pytest.fixture
def kinds(ctl):
    """Those that can alert, as the program itself lists them."""
    found = {labels['kind'] for labels, _ in Metrics(ctl('metrics').stdout).all('alerts_total')}
    assert 'card_lost' in found
    return found


@pytest.mark.parametrize('page', RUNBOOKS)
def test_the_runbook_has_each_kind_and_each_rule(kinds, page):
    assert set(re.findall(r'^### (\w+)\n\n[^#]', read(page), re.M)) == kinds
    assert set(re.findall(r'`(Accelward\w+)`', read(page))) == set(
        re.findall(r'alert: (\w+)', read('packaging/fleet/prometheus-rules.yml')))


def test_the_rules_name_real_kinds(kinds):
    named = re.findall(r'kind=~?"(.*?)"', read('packaging/fleet/prometheus-rules.yml'))
    assert named and set('|'.join(named).split('|')) <= kinds


def test_the_chinese_catalog_has_the_same_entries(kinds):
    def entries(name):
        found = re.findall(r'^# (\w+)\n-- (\w{32})\nSubject: (.*)\n((?:[^#\n].*\n|\n)+)',
                           read(name), re.M)
        assert len(found) == read(name).count('\n-- ')
        return found

    def outline(found):
        return sorted((kind, key, re.findall('@.*?@', text)) for kind, key, _, text in found)

    chinese = entries('packaging/accelward.zh_CN.catalog')
    assert outline(chinese) == outline(entries('packaging/accelward.catalog'))
    assert {kind for kind, *_ in chinese} == kinds
    assert all(CHINESE.search(subject) for _, _, subject, _ in chinese)


def test_the_chinese_summary_has_a_word_for_each_kind_and_action(ctl, host, kinds, tmp_path):
    actions = re.findall(r'\bACTION_([A-Z]+),', read('daemon/model/incident.h'))
    record(host, dict(DROPOUT, events=[{'kind': kind} for kind in kinds], holders=[],
                      actions=[{'action': action.lower()} for action in actions]))
    ctl('bundle', '-o', tmp_path / 'out.tar')
    with tarfile.open(tmp_path / 'out.tar') as archive:
        [text] = [archive.extractfile(member).read().decode() for member in archive
                  if member.name.endswith('summary.zh_CN.txt')]
    assert 'FENCE' in actions and text.count('\n- ') > len(kinds) + len(actions)
    assert re.findall(r'^- ([a-z_]+)$', text, re.M) == []


@pytest.mark.parametrize('page', ['README.md', 'README.zh_CN.md', *RUNBOOKS, 'docs/fleet.md',
                                  'docs/first-day.md'])
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r'\]\((?!http)([^)#]*)#?([^)]*)\)', read(page)):
        target = (ROOT / page).parent / name if name else ROOT / page
        headings = re.findall(r'^#+ (.*)', read(target), re.M)
        assert anchor in ['', *(re.sub(r'[^\w -]', '', heading).lower().replace(' ', '-')
                                for heading in headings)], f'{name}#{anchor}'


@pytest.mark.parametrize('page', ['README.md', 'README.zh_CN.md'])
def test_the_readme_lists_every_page(page):
    for file in ROOT.glob('docs/*.md'):
        assert f'(docs/{file.name})' in read(page) or '.zh_CN.' in file.name
