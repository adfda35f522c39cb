"""What CentOS 7's gcc 4.8, jansson 2.10 and systemd 219 lack, and the link for its glibc 2.17."""
import os
import re

import pytest

from installing import BUILD, ROOT, output, run

AFTER_GCC_4_8 = r"""\b(_Generic|_Atomic|_Thread_local|__auto_type|__has_\w+|stdatomic\.h|threads\.h
    |__builtin_\w+_overflow\w*|__VA_OPT__)\b
    |__attribute__\(\(\s*(fallthrough|nonstring|returns_nonnull|no_sanitize\b|access\b)"""
AFTER_JANSSON_2_10 = r"""\bjson_(v?sprintf|object_\w+_foreach\w*|object_iter_key_len
    |object_(get|set|del)n\w*|object_update_(recursive|\w*new))\b
    |\bjansson_version|\bjson_pack\(\s*"[^"]*[soO]\*"""
# glibc 2.17 has these as macros, which a compound literal's commas give too many arguments.
LITERAL_IN_A_MACRO = r"\bstr(c?spn|pbrk|sep|chr|n?cmp|n?dup)\([^;]*\(char\[\]\)\{"

KNOWN_TO_SYSTEMD_219 = """After Also Before CapabilityBoundingSet DefaultDependencies Description
    Documentation ExecReload ExecStart ExecStartPre ExecStop ExecStopPost GuessMainPID
    IOSchedulingClass IOSchedulingPriority IgnoreOnIsolate KillMode LimitCORE LimitMEMLOCK
    LimitNOFILE Nice NoNewPrivileges NotifyAccess OOMScoreAdjust Restart RestartSec
    RestrictAddressFamilies SendSIGKILL Slice StartLimitBurst StartLimitInterval SyslogIdentifier
    SystemCallArchitectures TimeoutStopSec Type UMask WantedBy Wants WatchdogSec
    RemainAfterExit RequiredBy StopWhenUnneeded ConditionPathExists Environment""".split()
# It logs each of these and goes on. The daemon works the same without them.
IGNORED_BY_SYSTEMD_219 = "LockPersonality OOMPolicy RestrictNamespaces".split()


def uses(pattern):
    return [f"{path.relative_to(ROOT)}: {match[0]}" for top in ("daemon", "include")
            for path in (ROOT / top).rglob("*.[ch]")
            for match in re.finditer(pattern, path.read_text(), re.VERBOSE)]


def test_the_sources_keep_to_gcc_4_8_and_jansson_2_10():
    assert uses(AFTER_GCC_4_8) + uses(AFTER_JANSSON_2_10) == []


def test_the_sources_keep_to_the_macros_of_glibc_2_17():
    assert uses(LITERAL_IN_A_MACRO) == []


@pytest.mark.parametrize("service, kind", [("accelward", "notify"),
                                           ("accelward-watchdog", "forking"),
                                           ("accelward-reboot", "simple"),
                                           ("accelward-kubernetes", "simple"),
                                           ("accelward-uncordon", "simple"),
                                           ("accelward-sleep", "oneshot")])
def test_systemd_219_knows_or_safely_ignores_each_setting(service, kind):
    unit = (ROOT / f"packaging/{service}.service").read_text()
    settings = re.findall(r"^(\w+)=(.*)", unit, re.MULTILINE)
    assert {name for name, _ in settings} <= {*KNOWN_TO_SYSTEMD_219, *IGNORED_BY_SYSTEMD_219}
    assert dict(settings).get("Type", "simple") == kind
    # It wants a full path, and knows no + or ! before it.
    assert all(re.match("-?/", value) for name, value in settings if name.startswith("Exec"))
    # Later releases have them under [Unit], and still take them here.
    assert "StartLimit" not in unit.partition("[Service]")[0]


def link(folder, source, flags=""):
    (folder / "x.c").write_text(source)
    for path in (folder / "x.c", ROOT / "packaging/install/glibc217.c"):
        output("gcc", "-w", "-c", path, "-o", folder / f"{path.stem}.o")
    return run(ROOT / "scripts/link-portable", folder / "program", *folder.glob("*.o"),
               env={**os.environ, "CC": "gcc", "LDFLAGS": "", "AW_LDFLAGS": flags})


def test_the_link_names_each_call_that_is_too_new_and_each_other_library(tmp_path):
    done = link(tmp_path, "int main() { getrandom(); getpid(); udev_new(); }",
                "-Wl,--no-as-needed -ludev")
    assert done.returncode == 1
    assert sorted(re.findall(r"needs (\S+),", done.stdout)) == [
        "getrandom@GLIBC_2.25", "libudev.so.1"]


@pytest.mark.parametrize("library, prefix", [("libsystemd.so", "sd"), ("libudev.so", "udev")])
def test_systemd_219_has_each_function_that_is_loaded_on_demand(library, prefix):
    path = output("gcc", f"-print-file-name={library}").strip()
    since = dict(re.findall(r"(\w+)@@LIB[A-Z]+_(\d+)", output("readelf", "-W", "--dyn-syms", path)))
    names = [use.rpartition("(")[2] for use in uses(rf"\bX\({prefix}_\w+")]
    assert names and [name for name in names if int(since[name]) > 219] == []


def test_a_linked_program_gets_old_functions_that_work(tmp_path):
    done = link(tmp_path, """
        #include <fcntl.h>
        #include <sys/stat.h>
        static int calls;
        __attribute__((constructor)) static void before(void) { calls++; }
        int main(int argc, char **argv) {
            struct stat a, b, c, d;
            stat(argv[1], &a), lstat(argv[1], &b), fstat(open(argv[1], 0), &c);
            fstatat(AT_FDCWD, argv[1], &d, 0);
            printf("%d %ld %ld %ld %ld %d", calls, a.st_size, b.st_size, c.st_size, d.st_size,
                   (int)__isoc23_strtol("42", 0, 10));
        }""")
    assert done.returncode == 0, done.stdout
    size = (BUILD / "accelwardd").stat().st_size
    assert output(tmp_path / "program", BUILD / "accelwardd") == \
        f"1 {size} {size} {size} {size} 42"
