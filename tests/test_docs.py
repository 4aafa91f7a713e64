"""The manual's examples. A fence with a name is a file; `sh` and nameless `python` fences are run, in order."""

import re
import shlex
import subprocess
import sys

import pytest
from helpers import ROOT, cli, write

from floorsweep.core.model.policies import FEATURES, RULES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    for language, name, body in re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if name:
            write(name, body)
        elif language == "python":
            subprocess.run([sys.executable, "-c", body], check=True)
        for line in body.splitlines() if language == "sh" else ():
            done = cli(*shlex.split(line, comments=True)[1:])
            assert done.returncode == 0, (line, done.stderr)
    assert [link for link in re.findall(r"\]\(([^)#]+)", text) if not (page.parent / link).exists()] == []


def test_every_rule_and_feature_is_documented():
    text = (ROOT / "docs" / "policies.md").read_text("utf-8")
    assert [name for name in (*RULES, *FEATURES) if f"`{name}`" not in text] == []
