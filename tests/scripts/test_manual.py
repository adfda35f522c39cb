"""The installed man pages and completions, against what the programs say of themselves."""
import json
import os
import re

import pytest

from installing import BUILD, ROOT, make, output

CTL, DAEMON = BUILD / "accelwardctl", BUILD / "accelwardd"
ENGLISH = "env", "LC_ALL=C"
# Types a line and a tab into a real zsh, and prints what its completion system was offered.
ZSH = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D; PS1=; bindkey -e"
zpty -w shell 'compadd() { (( ${@[(I)-[ODA]]} )) && { builtin compadd "$@"; return }
    local -a all; builtin compadd -O all "$@"; print -l "" "OFFER:"${^all}; builtin compadd "$@" }'
zpty -w shell 'comppostfuncs=(finish); finish() { exit }'
zpty -w -n shell "$2"$'\t'
while zpty -r shell line; do print -r -- $line; done
"""
BASH = r"""
. "$1"
COMP_LINE=$2 COMP_POINT=${#2}
compopt() { echo "$2"; }
_accelward "${2%% *}" "${2##*[ :]}"
printf '%s\n' "${COMPREPLY[@]}"
"""


@pytest.fixture(scope="module")
def usr(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    assert make("install", f"DESTDIR={root}", "MODULE=no").returncode == 0
    return root / "usr"


@pytest.fixture(scope="module")
def helps():
    listing = output(*ENGLISH, CTL, "--help").partition("Commands:\n")[2].partition("\n\n")[0]
    return {line.split()[0]: output(*ENGLISH, CTL, line.split()[0], "--help")
            for line in listing.splitlines()}


def complete(usr, line, shell="bash"):
    options = {"timeout": 120, "env": {**os.environ, "TERM": "dumb",
                                       "PATH": f"{usr}/bin:{usr}/sbin:{os.environ['PATH']}"}}
    if shell == "zsh":
        return set(re.findall(r"^OFFER:([\w.:-]+)", output(
            "zsh", "-fc", ZSH, "-", usr / "share/zsh/vendor-completions", line, **options), re.M))
    script = usr / "share/bash-completion/completions" / line.split()[0]
    return set(output("bash", "-c", BASH, "-", script, line, **options).split())


def page(usr, name):
    path = usr / f"share/man/man{name[-1]}/{name}.gz"
    assert output("mandoc", "-Tlint", "-Wwarning", path) == ""
    return " ".join(re.sub(".\b", "", output("mandoc", "-Tutf8", "-Owidth=999", path)).split())


def test_the_man_pages_hold_every_line_of_the_help_and_every_setting(usr, helps):
    config = (ROOT / "packaging/accelward.conf").read_text().partition("\n[")[2]
    for name, text in {
        "accelwardctl.1": "\n".join(helps.values()).replace("Usage: accelwardctl ", ""),
        "accelwardd.8": output(*ENGLISH, DAEMON, "--help").replace("Usage: ", ""),
        "accelward.conf.5": re.sub("^#", "", config, flags=re.MULTILINE),
    }.items():
        shown = page(usr, name)
        lines = [" ".join(line.split()) for line in text.splitlines()
                 if line not in ("Options:", "Examples:")]
        assert [line for line in lines if line not in shown] == []


def test_bash_offers_every_command_and_each_ones_options(usr, helps):
    assert complete(usr, "accelwardctl ") == set(helps) > {"status", "fence"}
    for command, text in helps.items():
        described = re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE)
        assert complete(usr, f"accelwardctl {command} -") == {
            "--help", *described, *re.findall(r"--[\w-]+", text.splitlines()[0])}
    assert complete(usr, "accelwardd --c") == {"--config", "--check-config", "--clean-up"}


@pytest.mark.parametrize("line, expected", [
    ("accelwardctl diagnose ", {"default"}),
    ("accelwardctl bundle -o ", {"default"}),
    ("accelwardd --config ", {"default"}),
    ("accelwardctl status --root ", {"dirnames"}),
    ("accelwardctl incidents --last ", set()),
    ("accelwardctl --root / ex", {"explain"}),
])
def test_bash_knows_what_an_argument_is(usr, line, expected):
    assert complete(usr, line) == expected


def test_both_shells_offer_the_hosts_cards(usr, tmp_path):
    for card in ("0000:01:00.0", "0000:02:00.0"):
        (tmp_path / "sys/kernel/accelward/cards" / card).mkdir(parents=True)
    status = output("sh", "-c", '"$0" --root "$1" status --json 2>/dev/null || :', CTL, tmp_path)
    cards = {card["device"] for card in json.loads(status)["cards"]}
    assert len(cards) == 2
    line = f"accelwardctl --root {tmp_path} "
    assert complete(usr, line + "fence ") == complete(usr, line + "fence ", "zsh") == cards
    assert complete(usr, line + "incidents --card 0000:02") == {"02:00.0"}


def test_cards_offers_the_serial_numbers_on_record(usr, tmp_path):
    (tmp_path / "var/lib/accelward").mkdir(parents=True)
    (tmp_path / "var/lib/accelward/cards.json").write_text(json.dumps({"format": 1, "entries": [
        {"entry": "placed", "time": "2025-03-01T08:00:00.000Z", "device": "0000:01:00.0",
         "serial": serial} for serial in ("SN1", "SN2", "$(reboot)")]}))
    assert complete(usr, f"accelwardctl --root {tmp_path} cards ") == {"SN1", "SN2"}


def test_zsh_offers_commands_and_options(usr, helps):
    assert complete(usr, "accelwardctl ", "zsh") == set(helps)
    assert complete(usr, "accelwardctl doctor --c", "zsh") == {"--cross-check"}
