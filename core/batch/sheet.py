"""The contact sheet: one page that holds its own pictures, runs no script, fetches nothing and names no folder."""

import os
import re
import shlex
import subprocess
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from html import escape
from pathlib import Path
from urllib.parse import quote

from ..errors import DOUBTFUL
from .plan import Plan
from .shot import Outcome, Shot

HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<style>
body { margin: 0; padding: 24px; background: #1c1c1e; color: #e6e6e6; font: 14px/1.45 system-ui, sans-serif }
body { overflow-wrap: anywhere }
h1 { margin: 0; font-size: 22px }
h2 { margin: 0; font-size: 16px }
a { color: inherit }
p, ul, details { margin: 6px 0 0; color: #b8b8bc }
ul { padding: 0; list-style: none }
pre { margin: 6px 0 0; font-size: 12px; white-space: pre-wrap }
summary { cursor: pointer }
main { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(620px, 100%), 1fr)); gap: 16px }
main { margin-top: 20px }
section { padding: 12px 14px; background: #29292c; border-radius: 6px; border-left: 4px solid var(--status) }
header { display: flex; flex-wrap: wrap; gap: 0 12px; align-items: baseline }
header span { color: #b8b8bc }
header b { margin-left: auto }
b { color: var(--status) }
img { display: block; width: 100%; margin-top: 10px; border-radius: 3px }
.done { --status: #6cc785 }
.failed { --status: #ff8078 }
.blocked, .pending { --status: #e5b650 }
</style>
"""
FOLDERS = re.compile(r'(?<![\w.…])(?:…|[A-Za-z]:)?[\\/]+(?:(?:(?![:;] )[^\\/\n"])+[\\/]+)+')
"""The folders at the start of an absolute path, on any system."""
JOIN = subprocess.list2cmdline if os.name == "nt" else shlex.join
LEGEND = "In the drawn mouths, white teeth were seen, grey ones are inferred, and blue ones are restored."


def sheet(plan: Plan, outcomes: Mapping[str, Outcome], tally: str) -> Iterator[str]:
    """Yield the page in pieces. What needs attention is listed first."""
    title = escape(plan.file.name)
    yield f"{HEAD}<title>{title} · Cuspid</title>\n<h1>{title}</h1>\n<p>{escape(tally)}</p>\n<ul>"
    for i, (name, outcome) in enumerate(outcomes.items()):
        if outcome.status == "failed":
            line = without_folders(outcome.messages[-1], plan.shots[name])
            yield f'<li class="failed"><b><a href="#{i}">{escape(name)}</a></b> {escape(line)}</li>'
        for doubt in (line for line in outcome.messages if line.startswith(DOUBTFUL)):
            yield f'<li class="pending"><b><a href="#{i}">{escape(name)}</a></b> {escape(doubt)}</li>'
    yield "</ul>\n<main>\n"
    for i, (name, outcome) in enumerate(outcomes.items()):
        yield f'<section id="{i}" class="{escape(outcome.status)}">'
        yield from _card(plan.shots[name], outcome, plan.results)
        yield "</section>\n"
    yield f"</main>\n<p>{LEGEND}</p>\n</html>\n"


def _card(shot: Shot, outcome: Outcome, results: Path) -> Iterator[str]:
    name, picture = escape(shot.name), b""
    if outcome.status == "done":
        if shot.output_path.is_relative_to(results):
            link = shot.output_path.relative_to(results).as_posix()
            name = f'<a href="./{quote(os.fsencode(link))}">{name}</a>'
        with suppress(OSError):
            picture = shot.state(".jpg").read_bytes()
    about = shot.command + (f", after {', '.join(shot.needs)}" if shot.needs else "")
    about += "" if outcome.seconds is None else f" · {outcome.seconds:.1f} s on {outcome.host}"
    status = "done, unchanged" if outcome.skipped else outcome.status
    yield f"<header><h2>{name}</h2><span>{escape(about)}</span><b>{escape(status)}</b></header>"
    if picture:
        yield f'<img alt="{escape(shot.name)}" src="data:image/jpeg;base64,{b64encode(picture).decode()}">'
    yield "<ul>" + "".join(f"<li>{escape(without_folders(line, shot))}</li>" for line in outcome.messages) + "</ul>"
    command = JOIN(["cuspid", *(without_folders(word, shot) for word in shot.arguments)])
    title = "Command and log" if outcome.log else "Command"
    details = f"{command}\n\n{without_folders(outcome.log, shot)}".strip()
    yield f"<details><summary>{title}</summary><pre>{escape(details)}</pre></details>"


def without_folders(text: str, shot: Shot) -> str:
    """Return a text with "…" for the folders of each absolute path, which often name a patient."""
    paths = [Path(shot.folder, given) for given in (".", shot.results, shot.output, *shot.inputs)]
    folders = {path if path.is_dir() or not path.suffix else path.parent for path in paths}
    spellings = {spell(each) for each in folders for spell in (str, Path.as_posix, os.path.abspath, os.path.realpath)}
    for folder in sorted((each for each in spellings if Path(each).name), key=len, reverse=True):
        text = text.replace(folder, "…")
    return FOLDERS.sub("…/", text)
