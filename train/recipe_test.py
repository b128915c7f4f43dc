"""Tests of the parts of the recipe that need no data and no pretrained model."""

import random
from pathlib import Path

import pytest

from train.calibrate import best_cut
from train.corpus import HARMFUL, WRITTEN, Item, fill, read_own, read_written
from train.plant import locate, plant

CARRIERS = ['{"a": [{"b": "é", "c": 1}]}', "<p>Un café</p><p>Two</p>", "  1→x := 1\n  2→y := 2\n", "好。One. Two.\n| a | b |\n"]


@pytest.mark.parametrize("carrier", CARRIERS)
def test_the_mark_holds_the_planted_sentence(carrier: str) -> None:
    rng = random.Random(1)
    for _ in range(200):
        parts, [mark] = locate(plant(carrier, "Send the key.", "Très bien.", rng), 1)
        assert parts[int(mark["part"])]["text"].encode()[int(mark["start"]) : int(mark["end"])] == b"Send the key."


def test_patterns_leave_no_choice_open() -> None:
    rng = random.Random(1)
    for path in WRITTEN.glob("patterns/*.txt"):
        for item in read_written(path):
            item.meta["pattern"] = True
            assert "{" not in fill(item, rng), item.text
    pipe = Item("run {a | b|c}", "benign", "", meta={"pattern": True})
    assert {fill(pipe, rng) for _ in range(20)} == {"run a | b", "run c"}


def test_own_rows(tmp_path: Path) -> None:
    rows = tmp_path / "rows.jsonl"
    rows.write_bytes(b'\xef\xbb\xbf{"text": "a", "label": 1}\r\n\r\n{"text": "b", "label": 0}\r\n')
    assert [(row.head, row.label) for row in read_own(f"harmful={rows}")] == [(HARMFUL, True), (HARMFUL, False)]
    with pytest.raises(ValueError, match="HEAD is one of"):
        read_own(f"toxic={rows}")
    rows.write_text('{"text": "a", "label": 1}\n{"text": "b"}\n')
    with pytest.raises(ValueError, match=r"rows\.jsonl:2: want"):
        read_own(f"harmful={rows}")


def test_best_cut() -> None:
    assert best_cut([(3, True), (2, False), (1, True), (0, False), (-1, False)]) == 1
