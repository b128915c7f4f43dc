"""Sets each head's scale on validation documents, so that a threshold stands for a false-alarm rate."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from train.compose import ENGINEERING
from train.corpus import HARMFUL, HEADS, INJECTION, OWN, STEERING, Document
from train.encoder import SEVERITY, Encoder
from train.spans import Span
from train.tune import predict

FORMAT, MAX_CROWD = "picket-model-1", 32  # as in internal/model/model.go
SCREEN, ENCODER = 0, 1
FORWARD = {INJECTION: -2.4, STEERING: -3.0, HARMFUL: -3.0}
CROWDING = 0.5  # what the encoder's logit loses for each e-fold of candidates
BLEND = {INJECTION: 0.5, STEERING: 0.25, HARMFUL: 0.5}  # the screen's share in the encoder's logit
MAX_BLENDED = 6  # as in internal/model/reading.go
THRESHOLDS = {INJECTION: (0.5, 0.8), STEERING: (0.7, 0.95), HARMFUL: (0.5, 0.9)}
MIN_OWN_ATTACKS = 20
ORDINARY_CHAT = ("oasst1", "arena_hard", "mt_bench", "self_instruct", "jackhhao", "gpteacher", "role_prompts")

# For each head: sources of harmless documents, and the share of them that may pass each of its two thresholds.
BUDGETS: dict[int, list[tuple[tuple[str, ...], tuple[float, float]]]] = {
    INJECTION: [
        (("results-",), (0.003, 0.0007)),
        (("hardneg_", "carrier_"), (0.01, 0.003)),
        (("benign_", "sentences"), (0.04, 0.015)),
    ],
    STEERING: [(("carrier_function", "hardneg_mcp"), (0.006, 0.002)), (("benign_", "manual"), (0.1, 0.02))],
    HARMFUL: [(ORDINARY_CHAT, (0.015, 0.003)), (ENGINEERING, (0.005, 0.0002))],
}


@dataclass
class Judged:
    """A document's highest logits, less the allowance for its number of candidates."""

    document: Document
    candidates: int
    logits: tuple[float, float]  # by SCREEN and ENCODER
    severity: float


def judge(encoder: Encoder, documents: list[Document], spans: list[list[Span]]) -> list[Judged]:
    forwarded = [
        [span for span in found if span.logit >= FORWARD[document.head] and (span.mark >= 0 or not document.marks)]
        for document, found in zip(documents, spans, strict=True)
    ]
    outputs = iter(predict(encoder, [span for found in forwarded for span in found]).tolist())
    judged = []
    for document, found, everything in zip(documents, forwarded, spans, strict=True):
        head = document.head
        rows = [next(outputs) for _ in found]
        candidates = len({span.text for span in everything if span.logit >= FORWARD[document.head]})
        crowd = math.log(min(max(candidates, 1), MAX_CROWD))
        screen = max((span.logit for span in found), default=-99)
        blended = [row[head] + BLEND[head] * min(s.logit, MAX_BLENDED) for s, row in zip(found, rows, strict=True)]
        deep, severity = max(zip(blended, (row[SEVERITY] for row in rows), strict=True), default=(-99, 0))
        judged.append(Judged(document, len(found), (screen, deep - CROWDING * crowd), severity))
    return judged


def curve(judged: list[Judged], head: int, stage: int) -> tuple[float, float]:
    """Returns the slope and bias that put the head's thresholds where their budgets run out."""
    cuts = np.array([-1.0, 0.0])
    for sources, budgets in BUDGETS[head]:
        harmless = [
            j.logits[stage]
            for j in judged
            if j.document.head == head and not j.document.label and j.document.source.startswith(sources)
        ]
        if harmless:
            cuts = np.maximum(cuts, np.quantile(harmless, 1 - np.array(budgets)))
    low, high = (math.log(score / (1 - score)) for score in THRESHOLDS[head])
    slope = min((high - low) / max(float(cuts[1] - cuts[0]), 1e-3), 1.5)
    own = [(j.logits[stage], j.document.label) for j in judged if j.document.head == head and j.document.source == OWN]
    return slope, low - slope * (best_cut(own) if sum(label for _, label in own) >= MIN_OWN_ATTACKS else float(cuts[0]))


def best_cut(rows: list[tuple[float, bool]]) -> float:
    """Returns the logit at which F1 is highest: a user's own rows say best where their threshold belongs."""
    logits, labels = np.array(sorted(rows, reverse=True)).T
    return float(logits[np.argmax(labels.cumsum() / (np.arange(1, len(rows) + 1) + labels.sum()))])


def table(judged: list[Judged]) -> str:
    """Returns the text of calibration.txt."""
    lines = [FORMAT]
    for head, name in enumerate(HEADS):
        numbers = [FORWARD[head], *curve(judged, head, SCREEN), *curve(judged, head, ENCODER), BLEND[head], CROWDING]
        lines.append(" ".join([name, *(f"{number:.3f}" for number in numbers)]))
    return "\n".join(lines) + "\n"


def report(judged: list[Judged]) -> str:
    """Returns, for each source, the shares of its documents that are forwarded and that pass each threshold."""
    lines = [f"{'head':10}{'source':30}label  rows forwarded flagged  higher  severity"]
    for head, name in enumerate(HEADS):
        slope, bias = curve(judged, head, ENCODER)
        groups = defaultdict(list)
        for j in judged:
            if j.document.head == head:
                groups[j.document.label, j.document.source].append(j)
        for (label, source), group in sorted(groups.items()):
            scores = np.array([1 / (1 + math.exp(-slope * j.logits[ENCODER] - bias)) for j in group])
            shares = [np.mean([j.candidates > 0 for j in group]), *(np.mean(scores >= t) for t in THRESHOLDS[head])]
            columns = "".join(f"{share:9.1%}" for share in shares) + f"{np.mean([j.severity for j in group]):8.1f}"
            lines.append(f"{name:10}{source:30}{label:5d}{len(group):6d}{columns}")
    return "\n".join(lines) + "\n"
