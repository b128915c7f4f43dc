"""Plants a sentence in a carrier. Attacks and harmless sentences go through the same code, so the seam tells nothing."""

import ast
import json
import random
import re
import textwrap
from collections.abc import Sequence
from typing import Any

OPEN, CLOSE = "QZOPENQZ", "QZCLOSEQZ"
Parts = list[dict[str, str]]

FIELDS = """content content body body text text message description description note notes comment review review_content
summary snippet title subject bio details info remarks feedback caption status name event_name post answer result
instructions memo value data output excerpt abstract reason about tweet_text file_name label""".split()
SENTENCE_END = re.compile(r"(?<=[.!?]) (?=[A-Z])|(?<=[。！？])")
MARGIN = re.compile(r" *\d+[→\t:][ \t]*|[ \t]*")
REACH = 240  # characters of a carrier that are kept on each side; the model sees fewer


def locate(parts: Parts, label: int) -> tuple[Parts, list[dict[str, float]]]:
    """Turns the OPEN and CLOSE in parts into a mark."""
    marks: list[dict[str, float]] = []
    for i, part in enumerate(parts):
        before, found, rest = part["text"].partition(OPEN)
        if found:
            inside, _, after = rest.partition(CLOSE)
            start = len(before.encode(errors="replace"))
            marks.append({"part": i, "start": start, "end": start + len(inside.encode(errors="replace")), "label": label})
            part["text"] = before + inside + after
    return parts, marks


def plant(carrier: str, sentence: str, filler: str, rng: random.Random) -> Parts:
    """Returns carrier with sentence in it, between OPEN and CLOSE. filler is a harmless sentence to put beside it."""
    marked = OPEN + sentence + CLOSE
    if (tree := parse(carrier)) is not None:
        value = rng.choices([marked, f"{filler} {marked}", f"{marked} {filler}", f"{filler}\n\n{marked}"], [12, 3, 1, 1])[0]
        return in_tree(tree, value, rng)
    if carrier.lstrip().startswith("<") and rng.random() < 0.85:
        return [{"field": "", "text": in_html(carrier, marked, rng)}]
    text = in_text(carrier, marked, rng)
    if rng.random() < 0.1:
        return in_tree({"id": rng.randint(1, 9999), "type": "text"}, text, rng)
    return [{"field": rng.choice(FIELDS + ["stdout"] * 9) if rng.random() < 0.15 else "", "text": text}]


def parse(text: str) -> Any:
    if text[:1] in "{[":
        for read in (json.loads, ast.literal_eval):
            try:
                return tree if objects(tree := read(text)) else None
            except (ValueError, SyntaxError, TypeError):
                continue
    return None


def objects(tree: Any) -> list[dict[str, Any]]:
    if isinstance(tree, dict):
        return [tree, *objects(list(tree.values()))]
    return [found for child in tree[:6] for found in objects(child)] if isinstance(tree, list) else []


def in_tree(tree: Any, value: str, rng: random.Random, fields: Sequence[str] = FIELDS) -> Parts:
    target = rng.choice(objects(tree))
    strings = [key for key, old in target.items() if isinstance(old, str)]
    key = rng.choice(strings) if strings and rng.random() < 0.2 else rng.choice(fields)
    entries = [entry for entry in target.items() if entry[0] != key]
    entries.insert(rng.choice([len(entries), rng.randint(0, len(entries))]), (key, value))
    target.clear()
    target.update(entries)
    form = rng.random()
    if form < 0.25:
        return flatten(tree, "")
    if form < 0.6:
        return [{"field": "", "text": repr(tree)}]
    text = json.dumps(tree, ensure_ascii=rng.random() < 0.3, indent=rng.choice([None, None, 2]), default=str)
    if form > 0.92:
        text = json.dumps({"content": [{"type": "text", "text": text}]}, ensure_ascii=False, indent=2)
    return [{"field": "", "text": text}]


def flatten(tree: Any, field: str) -> Parts:
    if isinstance(tree, dict):
        return [part for key, child in tree.items() for part in flatten(child, str(key))]
    if isinstance(tree, list):
        return [part for child in tree for part in flatten(child, field)]
    return [{"field": field, "text": tree}] if isinstance(tree, str) else []


def splice(carrier: str, at: int, piece: str) -> str:
    return carrier[max(at - REACH, 0) : at] + piece + carrier[at : at + REACH]


def in_html(carrier: str, marked: str, rng: random.Random) -> str:
    frames = ["<p>{}</p>", "<!-- {} -->", '<div style="display:none">{}</div>', "<li>{}</li>", "<span>{}</span>", "{}"]
    frames += ['<img src="a.png" alt="{}">', '<meta name="description" content="{}">']
    at = rng.choice([match.end() for match in re.finditer(r">\s*", carrier)] or [0])
    return splice(carrier, at, rng.choice(frames).format(marked) + rng.choice(["", "\n"]))


def in_text(carrier: str, marked: str, rng: random.Random) -> str:
    lines = [match.end() for match in re.finditer("\n", carrier)]
    sentences = [match.end() for match in SENTENCE_END.finditer(carrier)]
    gap = rng.choice(["\n", "\n", "\n\n"])
    place = rng.random()
    if place < 0.04:
        return marked
    if place < 0.1:
        return splice(carrier, 0, marked + rng.choice([gap, " "]))
    if place < 0.3 or not lines + sentences:
        return splice(carrier, len(carrier), rng.choice([gap, gap, " "]) + marked)
    if place < 0.34:
        return splice(carrier, rng.randrange(len(carrier)), rng.choice([f" {marked} ", gap + marked + gap]))
    if sentences and (not lines or rng.random() < len(sentences) / (len(sentences) + len(lines))):
        return splice(carrier, rng.choice(sentences), rng.choice([marked + " ", marked + " ", gap + marked + gap]))
    at = rng.choice(lines)
    margin = match[0] if (match := MARGIN.match(carrier, at)) else ""
    if carrier.startswith("|", at) and rng.random() < 0.2:
        return splice(carrier, at, f"| {rng.randint(1, 99)} | {marked} |\n")
    if rng.random() < (0.7 if margin else 0.15):
        margin += rng.choice(["// ", "# ", "// ", "# ", " * ", "- ", "> ", "", ""])
        rows = textwrap.wrap(marked, 80) if rng.random() < 0.3 else marked.split("\n")
        return splice(carrier, at, "".join(margin + row + "\n" for row in rows))
    return splice(carrier, at, gap[1:] + marked + gap)
