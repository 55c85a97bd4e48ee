"""The command line, and what belongs to the program that the command starts."""

import json
import re
import shutil
import signal

import pytest
from harness import CUSIM, SOURCES, Outcome, run
from toolkits import BUILD, ROOT

ANSWER = SOURCES / "answer.cu"
PRINT_ENVIRONMENT = ["sh", "-c", "env | grep -v -e ^_= -e ^SHLVL= | sort"]


def test_version():
    assert re.fullmatch(r"cusim \d+\.\d+\.\d+\n", run(CUSIM, "--version").output)


def test_help_lists_commands_that_exist():
    commands = re.findall(r"^  ([a-z]+)  ", run(CUSIM, "--help").output, re.MULTILINE)
    assert {"run", "env", "devices"} <= set(commands)
    for command in commands:
        outcome = run(CUSIM, command, "--help")
        assert (outcome.status, outcome.errors) == (0, "")
        assert outcome.output.startswith(f"Usage: cusim {command}")


def test_the_manual_has_every_option_and_variable():
    names = set(re.findall(r"--[a-z-]+|CUSIM_\w+", run(CUSIM, "run", "--help").output))
    assert "--nvcc-flags" in names
    assert names <= set(re.findall(r"--[a-z-]+|CUSIM_\w+", (ROOT / "docs/usage.md").read_text()))


def test_devices_lists_models_that_run_accepts():
    rows = {line.split()[0]: line for line in run(CUSIM, "devices").output.splitlines()[1:]}
    assert "sm_61" in rows["gtx1080"]
    assert "sm_90" in rows["h100"]
    assert "sm_120" in rows["rtx5090"]
    for model in rows:
        assert run(CUSIM, "run", "--device", model, "printenv", "CUSIM_DEVICE").output == f"{model}\n"


@pytest.mark.parametrize(
    ("arguments", "explanation"),
    [
        ([], "give a command"),
        (["walk"], "'walk' is not a command"),
        ([ANSWER], f"write 'cusim run {ANSWER}'"),
        (["--device", "t4", "run", "true"], "a command must come before --device"),
        (["run"], "needs PROGRAM"),
        (["run", "--"], "needs PROGRAM"),
        (["run", "--fast", "true"], "has no option --fast"),
        (["run", "-xy", "true"], "has no option -xy"),
        (["run", "--threads"], "--threads needs a value"),
        (["run", "--threads", "0", "true"], "--threads is '0', but it must be a whole number from 1"),
        (["run", "--engine=gpu", "true"], "must be auto, interpreter or jit"),
        (["run", "--memory", "lots", "true"], "must be a size"),
        (["run", "--device", "voodoo2", "true"], "h100"),
        (["run", "missing.cu"], "cannot read missing.cu"),
        (["run", "--nvcc-flags", "-O2", "true"], "--nvcc-flags is for a .cu file"),
        (["run", "--nvcc-flags", "-DX=$(true)", ANSWER], "a command"),
        (["inspect", ROOT], "Name a file in that folder"),
        (["check", "--json", "absent/report", "true"], "Check the path and its folder"),
        (["check", "--json", "--", "true"], "--json needs a value"),
        (["profile", "--json", "--csv", "table", "true"], "--json needs a value"),
        (["check", "--json", "absent/first.cu", "true"], "is a source file's name"),
        (["chekc"], "Did you mean check?"),
        (["run", "--devcie", "t4", "true"], "Did you mean --device?"),
        (["run", "--sarif", "out", "true"], "'cusim check' has it"),
        (["run", "-O3", ANSWER], "go in --nvcc-flags"),
        (["inspect", "--json=1", ANSWER], "takes no value"),
        (["env", "true"], "has no use for 'true'"),
        (["devices", "--threads", "1"], "has no option --threads"),
    ],
)
def test_usage_errors(arguments, explanation):
    outcome = run(CUSIM, *arguments, variables={"CUSIM_QUIET": "1"})
    assert (outcome.status, outcome.output) == (2, "")
    assert explanation in outcome.message


def test_a_bad_variable_is_refused_unless_a_flag_replaces_it():
    outcome = run(CUSIM, "run", "true", variables={"CUSIM_ENGINE": "gpu"})
    assert outcome.status == 2
    assert "CUSIM_ENGINE is 'gpu'" in outcome.message
    assert run(CUSIM, "run", "--engine", "jit", "true", variables={"CUSIM_ENGINE": "gpu"}).status == 0


def test_a_size_that_lacks_its_unit_is_pointed_out():
    assert "--memory 8G" in run(CUSIM, "run", "--memory", "8", "true").message


def test_a_bad_folder_for_temporary_files_is_named(tmp_path):
    assert "Set TMPDIR" in run(CUSIM, "run", ANSWER, variables={"TMPDIR": str(tmp_path / "absent")}).message


def test_a_switch_can_be_turned_off():
    assert "libcusim_redirect" in run(CUSIM, "env").output
    assert "libcusim_redirect" not in run(CUSIM, "env", "--redirect=0").output


@pytest.mark.parametrize("command", ["trace", "check", "profile"])
def test_a_program_that_is_taken_for_the_report_is_kept(command, tmp_path):
    (tmp_path / "app").write_text("kept")
    assert run(CUSIM, command, "--json", "./app", "1024", folder=tmp_path).status == 127
    assert run(CUSIM, command, "--json", "new", "1024", folder=tmp_path).status == 127
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("app", "kept")]


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
@pytest.mark.parametrize("report", ["trace --timeline", "check --json", "profile --json"])
def test_a_report_on_standard_output_overwrites_nothing(report, name, tmp_path):
    run("sh", "-c", f'{{ echo before; "$0" {report} {name} echo during; echo after; }} > log', CUSIM, folder=tmp_path)
    before, during, *text, after = (tmp_path / "log").read_text().splitlines()
    assert (before, during, json.loads("".join(text))["version"], after) == ("before", "during", 1, "after")


def test_a_device_file_is_found_after_the_program_changes_folder(tmp_path):
    (tmp_path / "mine").write_text("like = a100\n")
    outcome = run(CUSIM, "run", "--device", "mine", "printenv", "CUSIM_DEVICE", folder=tmp_path)
    assert outcome.output == f"{tmp_path}/mine\n"


def test_streams_and_status_are_the_programs():
    outcome = run(CUSIM, "run", "--", "sh", "-c", "tr a-z A-Z; echo oops >&2; exit 7", text="input\n")
    assert outcome == Outcome(7, "INPUT\n", "oops\n")


def test_options_after_the_program_are_its_own():
    assert run(CUSIM, "run", "printf", "[%s]", "--help", "--", "a b", "").output == "[--help][--][a b][]"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGSEGV, signal.SIGKILL])
def test_a_signal_that_ends_the_program_ends_the_command(number, tmp_path):
    assert run(CUSIM, "run", "sh", "-c", f"kill -{number} $$", folder=tmp_path) == Outcome(-number, "", "")


def test_the_program_is_the_process_that_was_started():
    before, after = run("sh", "-c", 'echo $$; exec "$0" run sh -c "echo \\$\\$"', CUSIM).output.split()
    assert before == after


def test_programs_that_cannot_start(tmp_path):
    (tmp_path / "text").touch()
    (tmp_path / "my test.py").touch()
    (tmp_path / "local").touch(0o755)
    for name, status, explanation in [
        ("./absent", 127, "No such"),
        ("./text", 126, "denied"),
        ("local", 127, "./local"),
        (".", 126, "is a folder"),
        ("my test.py", 127, "python3 'my test.py'"),
    ]:
        outcome = run(CUSIM, "run", name, folder=tmp_path)
        assert outcome.status == status
        assert explanation in outcome.message


def test_env_gives_what_run_gives_whatever_the_values_hold():
    variables = {"LD_LIBRARY_PATH": "/it's here:/$(not) `a` \\command"}
    script = 'eval "$("$0" env --device t4)" && exec "$@"'
    evaluated = run("sh", "-c", script, CUSIM, *PRINT_ENVIRONMENT, variables=variables)
    assert evaluated == run(CUSIM, "run", "--device", "t4", *PRINT_ENVIRONMENT, variables=variables)
    assert f"LD_LIBRARY_PATH={BUILD}/lib/cusim:{variables['LD_LIBRARY_PATH']}\n" in evaluated.output


def test_nesting_changes_nothing():
    assert run(CUSIM, "run", CUSIM, "run", *PRINT_ENVIRONMENT) == run(CUSIM, "run", *PRINT_ENVIRONMENT)


def test_the_command_may_be_linked_to_but_not_copied(tmp_path):
    (tmp_path / "link").symlink_to(CUSIM)
    shutil.copy(CUSIM, tmp_path / "copy")
    assert run(tmp_path / "link", "run", "true").status == 0
    assert "do not copy it" in run(tmp_path / "copy", "run", "true").message


def test_a_source_is_built_for_the_model_and_leaves_nothing(tmp_path):
    shutil.copy(ANSWER, tmp_path / "-it's mine.cu")
    flags = ["--device", "a100", "--nvcc-flags", "-O2 '-DANSWER=3 * 5'"]
    outcome = run(
        CUSIM, "run", *flags, "--", "-it's mine.cu", "-x", folder=tmp_path, variables={"TMPDIR": str(tmp_path)}
    )
    assert outcome == Outcome(0, "15 on sm_80\n-x\n", "")
    assert [path.name for path in tmp_path.iterdir()] == ["-it's mine.cu"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_build_that_is_killed_leaves_nothing(number, tmp_path):
    """The host's compiler kills the job. The sweeper holds the output's pipe, so run() waits for it."""
    (tmp_path / "files").mkdir()
    (tmp_path / "g++").write_text(f'#!/bin/sh\ntouch "$TMPDIR/part" && kill -{number} 0\n')
    (tmp_path / "g++").chmod(0o755)
    variables = {"TMPDIR": str(tmp_path / "files"), "NVCC_CCBIN": str(tmp_path / "g++")}
    assert run(CUSIM, "run", ANSWER, variables=variables).status == -number
    assert not list((tmp_path / "files").iterdir())


def test_a_target_among_the_flags_replaces_the_models():
    assert run(CUSIM, "run", "--nvcc-flags", "-arch=sm_75", ANSWER) == Outcome(0, "42 on sm_75\n", "")


def test_a_source_that_does_not_build(tmp_path):
    (tmp_path / "broken.cu").write_text("int main() { return undeclared; }\n")
    outcome = run(CUSIM, "run", "broken.cu", folder=tmp_path)
    assert (outcome.status, outcome.output) == (1, "")
    assert '"undeclared" is undefined' in outcome.errors
    assert "could not build broken.cu" in outcome.message


def test_a_name_that_nvcc_would_hand_to_a_shell_is_refused(tmp_path):
    shutil.copy(ANSWER, tmp_path / "costs$5.cu")
    outcome = run(CUSIM, "run", "costs$5.cu", folder=tmp_path)
    assert outcome.status == 2
    assert "Rename" in outcome.message


def test_a_model_too_old_for_this_nvcc():
    outcome = run(CUSIM, "run", "--device", "gtx1080", ANSWER)
    assert outcome.status == 1
    assert "cuda-nvcc=12.9" in outcome.message


def test_the_demo():
    outcome = run(CUSIM, "run", ROOT / "examples/mandelbrot.cu")
    assert (outcome.status, outcome.errors) == (0, "")
    assert outcome.output.splitlines()[-1].startswith("PASSED")
