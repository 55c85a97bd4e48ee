"""The command side of `cusim lift`: what it chooses, and what it writes. lifter_test.py is about the lifting."""

import re

import pytest
from binaries import inspect, tree
from harness import CUSIM, run

ALL = {"_Z4tileILi100EEvPf4Pairc", "stack", "_Z7dynamicPd", "_Z5largePi5Large", "_Z7nothingv"}


def entries(ptx):
    return set(re.findall(r"\.entry (\w+)", ptx))


def assert_assembles(path, *flags):
    outcome = run("ptxas", "-arch=sm_120", *flags, path, "-o", "/dev/null")
    assert outcome.status == 0, outcome.errors


@pytest.mark.parametrize("name", ["kernels.ptx", "lines.cubin", "mixed.fatbin", "kernels.o", "shared.so"])
def test_original_ptx_is_given_back(files, tmp_path, name):
    outcome = run(CUSIM, "lift", files / name, "-o", tmp_path / "out.ptx")
    assert (outcome.status, outcome.output) == (0, "")
    assert "original PTX" in outcome.message
    assert entries((tmp_path / "out.ptx").read_text()) == ALL
    assert_assembles(tmp_path / "out.ptx")


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output_may_be_named_and_loses_nothing(files, tmp_path, name):
    run("sh", "-c", f'echo before > log; "$0" lift "$1" -o {name} >> log', CUSIM, files / "kernels.o", folder=tmp_path)
    assert (tmp_path / "log").read_text() == "before\n" + run(CUSIM, "lift", files / "kernels.o").output
    assert ".entry" in (tmp_path / "log").read_text()


def test_without_a_path_it_goes_to_standard_output(files):
    assert run(CUSIM, "lift", files / "kernels.ptx").output == (files / "kernels.ptx").read_text()


@pytest.mark.parametrize(
    ("name", "output", "expected"),
    [
        ("library.a", [], "library.lifted/callee.ptx library.lifted/caller.ptx library.lifted/kernels.ptx"),
        ("linked", ["-o", "out"], "out/linked.ptx out/linked~2.ptx"),
        ("kernels.o", ["-o", "out/"], "out/kernels.ptx"),
        ("library.a", ["--kernel", "^fill", "-o", "out"], "out"),
    ],
)
def test_several_modules_go_to_a_folder(files, tmp_path, name, output, expected):
    assert run(CUSIM, "lift", files / name, *output, folder=tmp_path).status == 0
    assert sorted(path for path, contents in tree(tmp_path).items() if contents) == expected.split()
    for path in expected.split():
        assert_assembles(tmp_path / path, "-c")


@pytest.mark.parametrize("name", ["kernels.ptx", "lines.cubin", "sm_90.cubin"])
def test_kernels_are_chosen_by_either_name(files, tmp_path, name, nvdisasm):
    pattern = r"tile<100>|^_Z7nothing"
    outcome = run(CUSIM, "lift", files / name, "--kernel", pattern, "-o", tmp_path / "out.ptx", variables=nvdisasm)
    assert outcome.status == 0
    assert entries((tmp_path / "out.ptx").read_text()) == {"_Z4tileILi100EEvPf4Pairc", "_Z7nothingv"}
    assert_assembles(tmp_path / "out.ptx")


def test_a_kernel_that_another_names_is_kept(tmp_path):
    (tmp_path / "k.ptx").write_text(""".version 8.0\n.target sm_75\n.address_size 64
        .entry child() {} // }
        .visible .entry other() { ret; }
        .entry parent() { .reg .b64 a; mov.u64 a, child; }""")
    assert entries(run(CUSIM, "lift", tmp_path / "k.ptx", "--kernel", "parent").output) == {"child", "parent"}


@pytest.mark.parametrize(
    ("name", "target", "origin"),
    [
        ("cubins.fatbin", None, "lifted from the sm_90"),
        ("cubins.fatbin", "sm_89", "lifted from the sm_75"),
        ("cubins.fatbin", "sm_120", "lifted from the sm_90"),
        ("kernels.o", "sm_75", "lifted from the sm_80"),
        ("lines.cubin", "sm_80", "original PTX for compute_75"),
    ],
)
def test_the_target_chooses_the_image(files, tmp_path, name, target, origin, nvdisasm):
    options = ["--kernel", "tile", "-o", tmp_path / "out.ptx", *(["--target", target] if target else [])]
    assert origin in run(CUSIM, "lift", files / name, *options, variables=nvdisasm).message
    (image,) = inspect(tmp_path / "out.ptx")["images"]
    if target and "lifted" in origin:
        assert f"sm_{image['architecture']}" == target


def test_ptx_of_only_some_units_is_not_taken_for_the_whole(files, tmp_path, nvdisasm):
    script = """nvcc -cubin -rdc=true -arch=sm_90 -lineinfo "$0/caller.cu"
        nvcc -cubin -rdc=true -arch=sm_90 "$0/callee.cu"
        nvlink -arch=sm_90 caller.cubin callee.cubin -o linked.cubin"""
    assert run("sh", "-ec", script, files, folder=tmp_path).status == 0
    assert inspect(tmp_path / "linked.cubin")["images"][0]["carries_ptx"]
    assert "lifted from" in run(CUSIM, "lift", tmp_path / "linked.cubin", variables=nvdisasm).message


def test_a_partial_module_replaces_nothing(tmp_path, nvdisasm):
    (tmp_path / "k.ptx").write_text(""".version 8.0\n.target sm_90\n.address_size 64
        .visible .entry good() { ret; }
        .visible .entry bad() { pmevent 1; }""")
    assert run("ptxas", "-arch=sm_90", "k.ptx", "-o", "k.cubin", folder=tmp_path).status == 0
    (tmp_path / "old.ptx").write_text("mine")
    for output, written in [("new.ptx", "new.ptx"), ("old.ptx", "old.partial.ptx")]:
        outcome = run(CUSIM, "lift", "k.cubin", "-o", output, folder=tmp_path, variables=nvdisasm)
        assert outcome.status == 1
        assert "cannot lift the kernel bad" in outcome.errors
        assert entries((tmp_path / written).read_text()) == {"good"}
    assert (tmp_path / "old.ptx").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["cut.cubin"], 1, "cut short"),
        (["old.cubin"], 1, "sm_61"),
        (["lto.o"], 1, "no linked machine code"),
        (["kernels.ptx", "--kernel", "absent"], 1, "no kernel of kernels.ptx matches 'absent'"),
        (["kernels.ptx", "--target", "sm_61"], 1, "no PTX that sm_61 runs"),
        (["kernels.ptx", "--kernel", "("], 2, "not a regular expression"),
        (["kernels.ptx", "--target", "hopper"], 2, "such as sm_90"),
        (["kernels.ptx", "--stack", "4k"], 2, "a number of bytes"),
        (["library.a"], 2, "out.ptx is a file"),
        (["out.ptx"], 2, "is the input"),
    ],
)
def test_a_failure_leaves_the_output_as_it_was(files, tmp_path, arguments, status, cause):
    for name in ("lto.o", "kernels.ptx", "library.a"):
        (tmp_path / name).write_bytes((files / name).read_bytes())
    cubin = (files / "sm_75.cubin").read_bytes()
    (tmp_path / "cut.cubin").write_bytes(cubin[:-100])
    (tmp_path / "old.cubin").write_bytes(cubin[:49] + bytes([61]) + cubin[50:])
    (tmp_path / "out.ptx").write_bytes((files / "lines.ptx").read_bytes())
    before = tree(tmp_path)
    outcome = run(CUSIM, "lift", *arguments, "-o", "out.ptx", folder=tmp_path)
    assert (outcome.status, tree(tmp_path)) == (status, before)
    assert cause in outcome.message


def test_an_output_keeps_its_link_and_its_mode(files, tmp_path):
    (tmp_path / "real.ptx").write_text("old")
    (tmp_path / "real.ptx").chmod(0o640)
    (tmp_path / "link.ptx").symlink_to("real.ptx")
    assert run(CUSIM, "lift", files / "kernels.ptx", "-o", tmp_path / "link.ptx").status == 0
    assert (tmp_path / "link.ptx").is_symlink()
    assert (tmp_path / "real.ptx").stat().st_mode & 0o777 == 0o640
    assert entries((tmp_path / "real.ptx").read_text()) == ALL
    assert entries(run(CUSIM, "lift", files / "kernels.ptx", "-o", "/dev/stdout").output) == ALL
