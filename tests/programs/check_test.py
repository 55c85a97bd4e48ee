"""The command cusim check, its reports, and CUSIM_CHECK without it."""

import json
import os
import pty
import shutil
import signal
import subprocess

import pytest
from harness import CUSIM, SOURCES, build, environment, run
from scenarios import FOLDER, check, program, scenarios
from toolkits import BUILD

SOURCE = SOURCES / "mistakes.c"
ODD_FOLDER = "a b#\33[2J"


@pytest.fixture(scope="module")
def built():
    script = """
        cc -g "$SOURCE" -o mistakes -lcuda && cc "$SOURCE" -o plain -lcuda && cc -s "$SOURCE" -o stripped -lcuda
        mkdir "$ODD" && sed 's/frees inside/\\x1b[2J\\xff/; s/$/\\r/' "$SOURCE" > "$ODD/odd.c"
        cc -g "$ODD/odd.c" -o odd -lcuda
    """
    return build("mistakes", "set -e" + script, [SOURCE], {"SOURCE": str(SOURCE), "ODD": ODD_FOLDER})


@pytest.fixture
def mistakes(built):
    return built / "mistakes"


def line_of(words):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if words in line)


def kinds(findings):
    return [finding["kind"] for finding in findings]


def test_a_finding_reads_like_a_compilers_error(mistakes):
    outcome = run(CUSIM, "check", mistakes, "free", folder=SOURCES, variables={"CUSIM_QUIET": "1"})
    assert (outcome.status, outcome.output) == (1, "done\n")
    assert outcome.errors.splitlines() == [
        f"mistakes.c:{line_of('frees inside')}: error: cuMemFree is given a pointer 8 bytes into a device allocation "
        "of 64 bytes [invalid-free]",
        f"{line_of('frees inside'):5} |         cuMemFree(address + 8); /* frees inside */",
        f"  called from mistakes.c:{line_of('free_inside(1000)')}",
        f"  called from mistakes.c:{line_of('perform(arguments')}",
        "  1000 times",
        f"mistakes.c:{line_of('allocates')}: note: allocated here",
        f"{line_of('allocates'):5} |     return cuMemAlloc(&address, size) ? 0 : address; /* allocates */",
        f"  called from mistakes.c:{line_of('take(64)')}",
        "help: free the pointer that the allocation returned, once",
        "",
        "cusim: 1 finding: 1 invalid-free.",
    ]


@pytest.mark.parametrize(
    ("words", "status", "found"),
    [
        ([], 0, []),
        (["fail"], 7, []),
        (["abort"], -signal.SIGABRT, []),
        (["null"], -signal.SIGSEGV, []),
        (["leak", "fail"], 1, ["leak"]),
        (["free", "ignore", "abort"], 1, ["invalid-free", "api-error"]),
    ],
)
def test_exit_status_and_what_survives_a_crash(mistakes, words, status, found):
    outcome, findings = check(mistakes, *words)
    assert (outcome.status, kinds(findings)) == (status, found)


def test_json(mistakes, tmp_path):
    run(CUSIM, "check", "--json", tmp_path / "report", mistakes, "leak", "leak", "fail")
    report = json.loads((tmp_path / "report").read_text())
    (finding,) = report.pop("findings")
    assert report == {"version": 1, "suppressed": 0, "status": 7}
    assert len(finding.pop("processes")) == 1
    assert finding == {
        "kind": "leak",
        "message": "a device allocation of 24 bytes is never freed",
        "advice": "call cudaFree on every path, or let a destructor do it",
        "count": 2,
        "side": "host",
        "file": str(SOURCE),
        "line": line_of("allocates"),
        "function": "take",
        "callers": [
            {"file": str(SOURCE), "line": line_of("take(24)"), "function": "perform"},
            {"file": str(SOURCE), "line": line_of("perform(arguments"), "function": "main"},
        ],
        "related": [],
    }


@pytest.mark.parametrize("is_beneath", [True, False])
def test_sarif(built, tmp_path, is_beneath):
    run(CUSIM, "check", "--sarif", tmp_path / "log", built / "odd", "free", folder=built if is_beneath else tmp_path)
    log = json.loads((tmp_path / "log").read_text())
    (result,) = log["runs"][0]["results"]
    rule = log["runs"][0]["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert (log["version"], rule["id"], result["ruleId"]) == ("2.1.0", "invalid-free", "invalid-free")
    assert (result["level"], result["occurrenceCount"]) == ("error", 1000)
    relative = {"uri": "a%20b%23%1B%5B2J/odd.c", "uriBaseId": "%SRCROOT%"}
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": relative if is_beneath else {"uri": (built / ODD_FOLDER / "odd.c").as_uri()},
        "region": {"startLine": line_of("frees inside")},
    }
    assert result["relatedLocations"][-1]["message"] == {"text": "allocated here"}


@pytest.mark.parametrize(("outer", "inner"), [("check", "trace"), ("trace", "check")])
def test_one_tool_under_another_loses_nothing(mistakes, outer, inner):
    outcome = run(CUSIM, outer, CUSIM, inner, mistakes, "leak")
    assert (outcome.status, "[leak]" in outcome.errors, "cuMemAlloc(dptr=" in outcome.errors) == (1, True, True)


def test_a_tool_of_a_variable_speaks_under_the_command_of_another(mistakes):
    assert "[leak]" in run(CUSIM, "trace", mistakes, "leak", variables={"CUSIM_CHECK": "1"}).errors
    assert "cuMemAlloc(dptr=" in run(CUSIM, "check", mistakes, "leak", variables={"CUSIM_TRACE": "1"}).errors


def test_a_run_that_saw_nothing_says_so(mistakes):
    assert "nothing was checked" in run(CUSIM, "check", "true").messages[0]
    assert "no kernel that ran matches 'typo'" in run(CUSIM, "check", "--kernel", "typo", mistakes).messages[0]
    assert run(CUSIM, "check", mistakes).errors == "cusim: no findings.\n"
    outcome = run(
        CUSIM, "check", "--kernel", "halve", program(FOLDER / "synchronization.cu"), "loop_left_early", "fixed"
    )
    assert outcome.errors == "cusim: no findings.\n"


def test_processes_are_merged(mistakes):
    outcome, findings = check("sh", "-c", 'for rank in 1 2 3; do "$0" free leak & done; wait', mistakes)
    assert [(each["count"], len(each["processes"])) for each in findings] == [(3000, 3), (3, 3)]
    assert "  3000 times, in 3 processes\n" in outcome.errors


@pytest.mark.parametrize(
    ("flags", "left"),
    [
        (["--ignore", "leak"], ["invalid-free", "api-error"]),
        (["--ignore", "leak", "--ignore", "api-error"], ["invalid-free"]),
        (["--ignore", "invalid-free,api-error,leak"], []),
    ],
)
def test_ignore(mistakes, flags, left):
    outcome, findings = check(*flags, mistakes, "free", "ignore", "leak")
    assert (kinds(findings), outcome.status) == (left, 1 if left else 0)


@pytest.mark.parametrize(
    ("rules", "left"),
    [
        (b"", ["invalid-free", "leak"]),
        (b"# Known.\n\n  leak : mistakes.c\n", ["invalid-free"]),
        (b"\xef\xbb\xbfleak:*\r\ninvalid-free:free_*", []),
        (b"*:sources/mistakes.c:%d\n" % line_of("frees inside"), ["leak"]),
        (b"leak:takes.c\nrace:*\nleak:mistakes.c:1\n", ["invalid-free", "leak"]),
    ],
)
def test_suppressions(mistakes, tmp_path, rules, left):
    (tmp_path / "rules").write_bytes(rules)
    outcome, findings = check("--suppressions", tmp_path / "rules", mistakes, "free", "leak")
    assert (kinds(findings), outcome.status) == (left, 1 if left else 0)
    assert ("suppressed)" in outcome.errors) == (len(left) < 2)


def test_a_suppressed_caller_hides_no_other(mistakes, tmp_path):
    (tmp_path / "rules").write_text("leak:fill_cache\n")
    _, findings = check("--suppressions", tmp_path / "rules", mistakes, "cache", "leak")
    assert [(each["message"], each["count"]) for each in findings] == [
        ("a device allocation of 24 bytes is never freed", 1)
    ]


@pytest.mark.parametrize(
    ("flags", "rules", "cause"),
    [
        (["--ignore", "leaks"], b"", "cannot ignore 'leaks'. The kinds are out-of-bounds,"),
        (["--kernel", "scan("], b"", "'scan(' is not a regular expression"),
        (["--suppressions", "none"], b"", "cannot read none: No such file"),
        (["--suppressions", "."], b"", "cannot read .: Is a directory"),
        (["--suppressions", "rules"], b"leak:a\nleak\n", "line 2 of rules is not KIND:PATTERN"),
        (["--suppressions", "rules"], b"leaks:a", "line 1 of rules starts with no kind"),
        (["--suppressions", "rules"], b"leak:\xe9", "line 1 of rules is not UTF-8"),
        (["--suppressions", "rules"], "leak:a".encode("utf-16"), "not as UTF-16"),
        (["--suppressions", "/dev/zero"], b"", "larger than 1 MiB"),
        (["--suppressions", "rules", "--sarif", "rules"], b"leak:a", "rules is an input, and would be overwritten"),
        (["--sarif", "old"], b"", "old is named for two reports"),
        (["--sarif", "none/log"], b"", "cannot write to none/log"),
    ],
)
def test_bad_input_is_refused_and_loses_nothing(mistakes, tmp_path, flags, rules, cause):
    (tmp_path / "rules").write_bytes(rules)
    (tmp_path / "old").write_text("kept")
    outcome = run(CUSIM, "check", "--json", "old", *flags, mistakes, folder=tmp_path)
    assert (outcome.status, outcome.output, cause in outcome.message) == (2, "", True), outcome
    assert ((tmp_path / "old").read_text(), (tmp_path / "rules").read_bytes()) == ("kept", rules)


@pytest.mark.parametrize(("name", "status"), [("missing", 127), ("broken.cu", 1)])
def test_a_program_that_never_ran_has_no_report(tmp_path, name, status):
    (tmp_path / "broken.cu").write_text("int main() { return }")
    (tmp_path / "old").write_text("kept")
    outcome = run(CUSIM, "check", "--json", "old", "--sarif", "new", name, folder=tmp_path)
    assert (outcome.status, "findings" in outcome.errors) == (status, False)
    assert ((tmp_path / "old").read_text(), (tmp_path / "new").exists()) == ("kept", False)


def test_a_report_that_cannot_be_written_fails(mistakes):
    outcome = run(CUSIM, "check", "--json", "/dev/full", mistakes)
    assert outcome.status == 1
    assert outcome.messages[-1].startswith("cusim: /dev/full is incomplete: No space left on device. Free some space")


def test_without_debugging_information(built):
    outcome, (finding,) = check(built / "plain", "leak")
    assert (finding["function"], "line" in finding) == ("take", False)
    assert "cusim: build with -g for the source lines of the host." in outcome.messages
    _, (finding,) = check(built / "stripped", "leak")
    assert finding["binary"] == str(built / "stripped")


def on_terminal(*command, **variables):
    ours, theirs = pty.openpty()
    quiet = environment() | {"CUSIM_QUIET": "1", "TERM": "xterm", "NO_COLOR": ""} | variables
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, env=quiet, check=False)
    text = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    return text


def test_colour_is_for_terminals_and_the_users_text_is_not(built):
    text = on_terminal(CUSIM, "check", built / "odd", "free")
    assert b"\33[1;31merror: \33[0m" in text
    assert (b"\33[2J" in text, b"/* ?[2J" in text) == (False, True)
    assert b"\33" not in on_terminal(CUSIM, "check", built / "odd", "free", NO_COLOR="1")


def test_without_the_command(mistakes):
    variables = {"CUSIM_CHECK": "1", "LD_LIBRARY_PATH": str(BUILD / "lib/cusim"), "CUSIM_QUIET": "1"}
    outcome = run(mistakes, "free", "leak", "ignore", variables=variables)
    reported = [line.rpartition(" ")[2] for line in outcome.errors.splitlines() if ": error: " in line]
    assert (outcome.status, reported) == (0, ["[invalid-free]", "[api-error]", "[leak]"])
    assert outcome.message == "cusim: 3 findings: 1 invalid-free, 1 leak, 1 api-error.\n"
    assert "[invalid-free]" in run(mistakes, "free", "abort", variables=variables).errors
    assert run(mistakes, variables=variables).errors == ""


@pytest.mark.parametrize("flags", ["-O2", "-O2 -ccbin clang++-19", "-O2 -Xcompiler -fcf-protection,-fno-plt"])
def test_statuses_in_optimized_code(flags):
    if "clang" in flags and not shutil.which("clang++-19"):
        pytest.skip("clang++-19 is not installed")
    source = FOLDER / "statuses.cu"
    script = f'nvcc -std=c++17 -arch=sm_90 {flags} "$SOURCE" -lcuda -o program'
    name = "statuses" + "".join(filter(str.isalnum, flags))
    optimized = build(name, script, [source, FOLDER / "scenarios.h"], {"SOURCE": str(source)}) / "program"
    for scenario in scenarios():
        if scenario.source == source:
            assert set(kinds(check(optimized, scenario.name)[1])) == scenario.kinds, scenario.name
            assert check(optimized, scenario.name, "fixed")[1] == [], scenario.name
