"""Every command and option that the manual names exists."""

import re
import subprocess
from contextlib import nullcontext

import pytest
from typer.main import get_command

from app.cli.main import cli
from tests.docs.pages import PAGES, blocks, calls
from tests.support.running import ROOT

COMMANDS = dict(get_command(cli).commands)
COMMANDS |= {f"token {name}": found for name, found in COMMANDS.pop("token").commands.items()}
OPTIONS = {
    name: {flag for p in command.params for flag in (*p.opts, *p.secondary_opts)} | {"--help"}
    for name, command in COMMANDS.items()
}
OF_OTHER_PROGRAMS = {"--protocol", "--tls-ca-file", "--tls-cert", "--tls-key", "--username"}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def benchmark_options(*files):
    source = "".join(file.read_text() for file in (*files, ROOT / "benchmarks/studies.py"))
    return set(re.findall(r'"(--[\w-]+)"', source))


@each_page
def test_shell_blocks_parse(page, monkeypatch):
    monkeypatch.setattr("models.parallel.running_on", nullcontext)
    for block in blocks(page):
        subprocess.run(["bash", "-n", "-c", block], check=True)
        for words in calls("psacast", block):
            length = 2 if words[0] == "token" else 1
            COMMANDS[" ".join(words[:length])].make_context("psacast", words[length:]).close()


@each_page
def test_commands_and_options_in_the_text_exist(page):
    known = OF_OTHER_PROGRAMS.union(["--version"], *OPTIONS.values())
    known |= benchmark_options(*ROOT.glob("benchmarks/*.py"))
    for code in re.findall(r"(?<!`)`([^`\n]+)`", page.read_text()):
        flags = set(re.findall(r"--[a-z][\w-]*", code))
        if named := re.match(r"psacast (token [a-z]+|[a-z][a-z-]+)", code):
            assert flags <= OPTIONS[named[1]], code
        elif code.startswith("--"):
            assert flags <= known, code


@each_page
def test_benchmarks_and_make_targets_exist(page):
    text = page.read_text()
    for module, rest in re.findall(r"python -m benchmarks\.(\w+)([^`\n]*)", text):
        flags = set(re.findall(r"--[\w-]+", rest))
        assert flags <= benchmark_options(ROOT / f"benchmarks/{module}.py"), module
    for target in re.findall(r"(?:`|^)make ([a-z-]+)(?=`| +#|$)", text, re.M):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_has_help(name):
    assert [p.name for p in COMMANDS[name].params if not p.help] == []
