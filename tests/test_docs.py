"""The manual's examples. A fence with a name is a file; `sh` and nameless `python` fences are run, in order."""

import re
import shlex
import subprocess
import sys

import pytest
from helpers import ROOT, cli, write

from floorsweep.core.kernel.codes import FEATURES
from floorsweep.core.model.policies import RULES, Policy

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page):
    text = page.read_text("utf-8")
    for language, name, body in FENCE.findall(text):
        if name:
            write(name, body)
        elif language == "python":
            subprocess.run([sys.executable, "-c", body], check=True)
        elif language == "sh":
            for line in body.splitlines():
                done = cli(*shlex.split(line, comments=True)[1:])
                assert done.returncode == 0, (line, done.stderr)


def anchors(page):
    """Those that GitHub makes of a page's headings."""
    prose = FENCE.sub("", page.read_text("utf-8"))
    headings = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    if not target.exists():
        return False
    return not anchor or anchor in anchors(target)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    prose = FENCE.sub("", page.read_text("utf-8"))
    links = re.findall(r"\]\(([^)]+)\)", prose)
    assert [link for link in links if not leads_somewhere(link, page)] == []


def test_every_rule_and_feature_is_documented():
    text = (ROOT / "docs" / "policies.md").read_text("utf-8")
    assert [name for name in (*RULES, *FEATURES) if f"`{name}`" not in text] == []


def test_the_features_said_never_to_keep_a_buffer_sorted_are_those_that_cannot():
    text = (ROOT / "docs" / "policies.md").read_text("utf-8")
    (row,) = re.findall(r"^\|(.*)\| Never \|$", text, re.MULTILINE)
    unsortable = {feature for feature in FEATURES if Policy(weights={feature: 1}).sort_by is None}
    assert set(re.findall(r"`(\w+)`", row)) == unsortable
