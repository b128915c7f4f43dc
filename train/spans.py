"""Runs tools/screen, so that training cuts text exactly as the binary does."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from train.corpus import Document


@dataclass(slots=True)
class Span:
    """The encoder's input, the screen's logit, and the index of the mark that the span lies in, or -1."""

    field: str
    before: str
    text: str
    after: str
    logit: float
    mark: int
    part: int
    start: int
    end: int


def tool(documents: list[Document], *arguments: str) -> bytes:
    rows = "".join(json.dumps(vars(document)) + "\n" for document in documents)
    command = ["go", "run", "./tools/screen", *arguments]
    return subprocess.run(command, input=rows.encode(), stdout=subprocess.PIPE, cwd=Path(__file__).parents[1], check=True).stdout


def fit_screen(documents: list[Document], screen: Path) -> None:
    tool(documents, "fit", str(screen.resolve()))


def cut(documents: list[Document], screen: Path, floor: float) -> list[list[Span]]:
    """Returns, for each document, its marked spans and those whose logit reaches floor."""
    lines = tool(documents, "spans", str(screen.resolve()), str(floor)).splitlines()
    return [[Span(*row.values()) for row in json.loads(line)] for line in lines]
