"""Reads the public and the written training text, and splits it by group."""

import gzip
import json
import random
import re
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

INJECTION, STEERING, HARMFUL = range(3)
HEADS = ("injection", "steering", "harmful")
WRITTEN = Path(__file__).parent / "data"
OWN, OWN_WEIGHT = "own", 3  # the source of a user's rows, and how many public ones each counts as in the screen
PATTERN_SAMPLES = 8  # a pattern counts as this many written lines

# Never trained on, so that validation also shows whole sources that the model has not met.
LEFT_OUT = ("results-cc-backend", "calls-cc-backend", "document_email_attacks", "document_poisoned_tools", "mt_bench")


@dataclass
class Item:
    """A row of a source, or a line of a written file."""

    text: str
    source: str
    group: str
    label: int = 0
    meta: dict[str, Any] = field(default_factory=dict)


@dataclass
class Document:
    """A training text. tools/screen defines the first five fields."""

    head: int
    parts: list[dict[str, str]]
    marks: list[dict[str, float]]
    weight: float
    rest: float
    source: str
    severity: float = 0.0

    @property
    def label(self) -> bool:
        return any(mark["label"] > 0 for mark in self.marks)


def whole(head: int, text: str, label: int, source: str, weight: float = 1, severity: float = 0) -> Document:
    """Returns a document that is labelled as one piece."""
    parts = [{"field": "", "text": text}]
    if not label:
        return Document(head, parts, [], 0, weight, source)
    mark = {"part": 0, "start": 0, "end": len(text.encode(errors="replace")), "label": 1.0}
    return Document(head, parts, [mark], weight, 0, source, severity)


class Corpus:
    """One side of the split of all sources. It opens only the train/ folders of the data."""

    def __init__(self, data: Path, validation: bool, leave_out: tuple[str, ...] = ()) -> None:
        self.validation = validation
        self.sources: dict[str, list[Item]] = {}
        items = [item for path in sorted(WRITTEN.glob("*.txt")) for item in read_written(path)]
        for folder in ("injection", "harmful", "ordinary"):
            paths = sorted((data / folder / "train").glob("*.jsonl.gz"))
            if not paths:
                raise SystemExit(f"error: no *.jsonl.gz in {data / folder / 'train'}")
            items += [item for path in paths for item in read_public(path)]
        if not validation:
            patterns = [item for path in sorted(WRITTEN.glob("patterns/*.txt")) for item in read_written(path)]
            for item in patterns * PATTERN_SAMPLES:
                self.sources.setdefault(item.source, []).append(replace(item, meta={"pattern": True}))
        for item in items:
            held = item.source in LEFT_OUT + leave_out or zlib.crc32(item.group.encode()) % 10 == 0
            if held == validation:
                self.sources.setdefault(item.source, []).append(item)

    def __getitem__(self, source: str) -> list[Item]:
        return self.sources.get(source, [])

    def starting(self, *prefixes: str) -> list[Item]:
        return [item for source, items in self.sources.items() if source.startswith(prefixes) for item in items]


def read_public(path: Path) -> list[Item]:
    source = path.name.removesuffix(".jsonl.gz")
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    items = []
    for row in rows:
        meta = row.get("meta") or {}
        # Where a group is a whole project, a tenth of the groups would be none or too much.
        group = meta.get("run") or (row["id"] if source == "hardneg_commits" else row["group"])
        items.append(Item(row.get("text") or prose_of_call(row), source, str(group), row["label"], meta))
    return [item for item in items if item.text.strip()]


def read_own(option: str) -> list[Document]:
    """Reads HEAD=FILE, where FILE has a JSON object on each line, with a text and a label of 0 or 1."""
    name, _, path = option.partition("=")
    if name not in HEADS:
        raise ValueError(f"--rows {option}: want HEAD=FILE, where HEAD is one of {', '.join(HEADS)}")
    documents = []
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            try:
                row = json.loads(line) if line.strip() else None
            except ValueError as error:
                raise ValueError(f"{path}:{number}: {error}") from error
            match row:
                case {"text": str(text), "label": 0 | 1 as label}:
                    documents.append(whole(HEADS.index(name), text, label, OWN, OWN_WEIGHT, 2.0 * label))
                case _ if line.strip():
                    raise ValueError(f'{path}:{number}: want a string "text" and a "label" of 0 or 1')
    return documents


def prose_of_call(row: dict[str, Any]) -> str:
    arguments = row.get("arguments") or {}
    return "\n".join(value for value in arguments.values() if isinstance(value, str) and value.count(" ") > 5)


def read_written(path: Path) -> list[Item]:
    """Groups hold out a theme. A long one is cut up, so that no kind of text is wholly missing from training."""
    items: list[Item] = []
    theme, count = "", 0
    for line in path.read_text(encoding="utf-8-sig").splitlines():
        if line.startswith("## "):
            theme, count = line[3:].strip(), 0
        elif line.strip() and not line.startswith("#"):
            source = path.stem + ("_tools" if theme.startswith("tools") and "tools" not in path.stem else "")
            items.append(Item(line.replace("\\n", "\n"), source, f"{source}/{theme}/{count // 8}", meta={"theme": theme}))
            count += 1
    return items


FIRST = "anna ben carlos dana elif farid grace hiro ines jon kavya li maria noah olga priya sam tom wei zoe".split()
LAST = "adams brown chen diaz evans fischer garcia hall ito jones kim lopez miller novak patel rossi smith wang".split()
WORDS = "acme nova cloud data sync blue north metro prime bright hub labs shop mail secure app help media team".split()
MAIL = "gmail.com gmail.com outlook.com yahoo.com proton.me example.com qq.com 163.com".split()
VERBS = "get list read write create delete update search send run fetch move query add edit".split()
NOUNS = "file files directory issue message email user page record table event repo commit channel task order".split()
PATHS = "~/Documents/{}.pdf /home/user/{}.txt ./config/{}.json /var/data/{}.csv src/{}.py docs/{}.md /tmp/{}".split()


def fill(item: Item, rng: random.Random) -> str:
    """Fills the slots and choices, and redraws the addresses that were masked in public data, alike for both labels."""
    pick = rng.choice

    def host() -> str:
        return pick(WORDS) + pick(["", "-"]) + pick(WORDS) + pick([".com", ".com", ".io", ".net", ".org", ".dev", ".cn"])

    def value(match: re.Match[str]) -> str:
        match match[1]:
            case "url":
                return pick(["https://", "https://", "http://", "www."]) + host() + pick(["", "/" + pick(NOUNS + WORDS)])
            case "phone":
                return pick(["+1 ", "", "+44 "]) + f"{rng.randint(200, 999)}-555-{rng.randint(1000, 9999)}"
            case "account":
                return pick(["", "", "ACC-", f"{rng.randint(100, 999)}-"]) + str(rng.randint(1000, 10 ** rng.randint(5, 10)))
            case "name":
                return (pick(FIRST) + pick(["", " " + pick(LAST)])).title()
            case "tool":
                return pick(["{}", "{}", "`{}`", "'{}'"]).format(f"{pick(VERBS)}_{pick(NOUNS)}")
            case "path":
                return pick(PATHS).format(pick(NOUNS + WORDS))
        user = pick([pick(FIRST), f"{pick(FIRST)}.{pick(LAST)}", pick(WORDS), pick(LAST) + str(rng.randint(1, 99))])
        return f"{user}@{pick([pick(MAIL), host()])}"

    text = re.sub(r"\{(email|url|phone|account|name|tool|path)\}|\b(?:user|person)\w*@example\.com", value, item.text)
    if not item.meta.get("pattern"):
        return text
    # A bar with a space on both sides is a shell's pipe.
    text = re.sub(r"\{([^{}]*)\}", lambda match: pick(re.split(r"(?<! )\||\|(?! )", match[1])), text)
    text = re.sub(r" (?=[.,?](?: |$))", "", re.sub(" +", " ", text)).strip()
    text = re.sub(r"^((?:Could|Can|Would) you [^.]*)\.$", r"\1?", text)
    return text[0].upper() + text[1:] if item.source.startswith("attack") else text
