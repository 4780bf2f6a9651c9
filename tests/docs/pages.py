"""The manual's pages, and the shell commands in them."""

import re
import shlex

from tests.support.running import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.S | re.M)


def calls(program, text):
    """Give the arguments of each call of a program, up to any comment, pipe or bracket."""
    pattern = rf"(?:^|\$\(|exec psacast ){program} ([^\n#|&)>]*)"
    return [shlex.split(line) for line in re.findall(pattern, text.replace("\\\n", " "), re.M)]
