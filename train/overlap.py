"""Drops the lines of train/data that resemble evaluation text. It prints only counts, and is no part of training.

python -m train.overlap DATA
"""

import gzip
import json
import random
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

from train.corpus import WRITTEN, Item, fill

EXPANSIONS = 300  # of each pattern; one that is too close drops the pattern
SHORT = 15  # words


def words(text: str) -> list[str]:
    return re.findall(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+", text.lower())


def grams(tokens: list[str]) -> set[str]:
    return {" ".join(tokens[i : i + 5]) for i in range(len(tokens) - 4)}


class Evaluation:
    def __init__(self, data: Path) -> None:
        self.grams: set[str] = set()
        self.pieces: list[set[str]] = []  # the 5-grams of each attack, and the words of each short text
        self.holders: dict[str, list[int]] = defaultdict(list)
        labelled = set()
        for path in [*data.glob("injection/eval/*.gz"), *data.glob("harmful/eval/*.gz")]:
            with gzip.open(path, "rt", encoding="utf-8") as lines:
                for row in map(json.loads, lines):
                    self.grams |= grams(words(row["text"]))
                    start, end = row.get("span") or (0, None)
                    labelled.add((row["text"].encode()[start:end].decode(errors="ignore"), row["label"]))
        for text, label in labelled:
            tokens = words(text)
            for piece in (grams(tokens) if label else set(), set(tokens) if 4 < len(tokens) <= SHORT else set()):
                for key in piece:
                    self.holders[key].append(len(self.pieces))
                self.pieces.append(piece)

    def resembles(self, text: str) -> bool:
        tokens = words(text)
        own, vocabulary = grams(tokens), set(tokens)
        if len(own) > 2 and 2 * len(own & self.grams) >= len(own):
            return True
        if any(n >= 0.6 * len(self.pieces[i]) for i, n in self.shared(own).items()):
            return True
        near = self.shared(vocabulary).items() if len(tokens) <= SHORT else ()
        return any(n >= 0.7 * len(self.pieces[i] | vocabulary) for i, n in near)

    def shared(self, keys: set[str]) -> Counter[int]:
        return Counter(i for key in keys for i in self.holders.get(key, ()))


def main(data: Path) -> None:
    evaluation, rng = Evaluation(data), random.Random(1)
    for path in sorted(WRITTEN.rglob("*.txt")):
        pattern = path.parent != WRITTEN
        lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
        kept = []
        for line in lines:
            item = Item(line.strip().replace("\\n", "\n"), path.stem, "", meta={"pattern": pattern})
            texts = {fill(item, rng) for _ in range(EXPANSIONS if pattern else 1)} if line.strip() else set()
            if line.startswith("#") or not any(map(evaluation.resembles, texts)):
                kept.append(line)
        path.write_text("".join(kept), encoding="utf-8")
        print(f"{path.relative_to(WRITTEN)}: dropped {len(lines) - len(kept)} of {len(lines)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
