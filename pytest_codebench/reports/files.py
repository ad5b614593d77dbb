"""The reports that every run leaves in its folder."""

import os
import sys

from ..core.storage import write_atomically
from ..runs.folder import Run
from ..runs.gates import GateResult
from ..runs.summary import summarize
from . import dashboard, markdown, sheet


def write_reports(run: Run, gate: GateResult | None = None) -> None:
    summary = summarize(run)
    text = markdown.render(run, gate, summary)
    reports = {
        "summary.json": summary.model_dump_json(indent=1) + "\n",
        "results.csv": sheet.render(run),
        "report.md": text,
    }
    for name, content in reports.items():
        write_atomically(run.path / name, content.encode(errors="replace"))
    dashboard.write(run.path / "report.html", run, gate, summary)
    add_to_step_summary(text)


def add_to_step_summary(text: str) -> None:
    """Show Markdown on the page of a GitHub Actions job."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(path, "a", encoding="utf-8", errors="replace") as file:
                file.write(f"\n{text}")
        except OSError as error:
            print(f"Warning: cannot add to GITHUB_STEP_SUMMARY: {error}", file=sys.stderr)
