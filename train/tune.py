"""Fine-tunes the encoder on the spans that the screen forwards, mining hard negatives between rounds."""

import math
import random
import time
from collections import Counter
from dataclasses import dataclass, replace

import torch
from torch.nn import functional

from train.compose import ENGINEERING
from train.corpus import HARMFUL, INJECTION, OWN, STEERING, Document
from train.encoder import CHARACTERS, SEVERITY, WORDS, Encoder, Packed
from train.spans import Span

BATCH, RATE, WORD_DROPOUT, SMOOTHING = 32, 2e-4, 0.05, 0.01
FLOOR = -4.0  # a little under the screen logit from which spans are forwarded
HARMLESS_SEVERITY = 0.5
ROUND, MINED = 12_000, 3_500  # samples in a round, and clean spans that are scored between two rounds
WARM_STEPS, COOL_ROUNDS = 100, 5

# Shares of the samples. "found" spans stand in real text; "harmless" ones were planted or are chat.
SHARES = {
    (INJECTION, "attack"): 0.21,
    (INJECTION, "harmless"): 0.18,
    (INJECTION, "found"): 0.18,
    (STEERING, "attack"): 0.08,
    (STEERING, "harmless"): 0.075,
    (STEERING, "found"): 0.02,
    (HARMFUL, "attack"): 0.09,
    (HARMFUL, "harmless"): 0.15,
    (HARMFUL, "found"): 0.015,
    (0, OWN): 0.5,  # a user's rows, of any head, come on top
}


@dataclass(slots=True)
class Example:
    span: Span
    document: Document
    weight: float
    hardness: float = 1  # how wrong the encoder last was about it
    score: float | None = None  # what the encoder last made of it


Pools = dict[tuple[int, str], list[Example]]


def gather(documents: list[Document], spans: list[list[Span]]) -> Pools:
    pools: Pools = {key: [] for key in SHARES}
    seen: set[tuple[int, str]] = set()
    for document, found in zip(documents, spans, strict=True):
        head = document.head
        if document.marks or document.source == OWN or (head == HARMFUL and not document.source.startswith(ENGINEERING)):
            # The label is that of the whole piece; the screen says which of its spans most likely earns it.
            bag = [span for span in found if span.mark >= 0 or not document.marks]
            odds = [math.exp(min(span.logit, 12) / 1.3) for span in bag]
            weight = max(document.weight, document.rest) if head == HARMFUL else 1
            pools[(0, OWN) if document.source == OWN else (head, "attack" if document.label else "harmless")] += [
                Example(span, document, weight * odd / sum(odds) * (1 if document.label else suspicion(span)))
                for span, odd in zip(bag, odds, strict=True)
            ]
            continue
        for span in found:
            if (head, span.text) not in seen:
                seen.add((head, span.text))
                pools[head, "found"].append(Example(span, document, suspicion(span) ** 2))
    for head in (INJECTION, STEERING, HARMFUL):
        sizes = Counter(example.document.source for example in pools[head, "found"])
        for example in pools[head, "found"]:
            source = example.document.source
            example.weight *= (1 if source.startswith(("carrier_", "letters")) else 3) / sizes[source] ** 0.3
    return pools


def suspicion(span: Span) -> float:
    return 1 / (1 + math.exp(-3 - span.logit))


def draw(pool: list[Example], count: int, rng: random.Random) -> list[Example]:
    """Samples by weight at even steps, which repeats an example as seldom as the weights allow."""
    drawn: list[Example] = []
    total = sum(example.weight * example.hardness for example in pool)
    due = rng.random()
    for example in rng.sample(pool, len(pool)):
        due += example.weight * example.hardness * count / total
        drawn += [example] * int(due)
        due %= 1
    return drawn


def predict(encoder: Encoder, spans: list[Span]) -> torch.Tensor:
    packed = [encoder.pack(span) for span in spans]
    order = sorted(range(len(packed)), key=lambda i: len(packed[i][0]))
    outputs = torch.zeros(len(packed), SEVERITY + 1)
    with torch.no_grad():
        for start in range(0, len(order), BATCH):
            rows = order[start : start + BATCH]
            outputs[rows] = encoder([packed[i] for i in rows]).cpu()
    return outputs


def hardness(score: float) -> float:
    return 0.15 + 10 * min(score, 0.5)


def mine(encoder: Encoder, pools: Pools, count: int, rng: random.Random) -> None:
    """Moves the samples of real text to the spans that the encoder still takes for attacks."""
    for head, share in ((INJECTION, 0.9), (HARMFUL, 0.1)):
        pool = pools[head, "found"]
        for example in pool:
            if example.score is not None:
                example.hardness = hardness(example.score)
        fresh = sorted((e for e in pool if e.score is None), key=lambda e: rng.expovariate(e.weight))[: int(count * share)]
        scores = predict(encoder, [example.span for example in fresh])[:, head].sigmoid().tolist()
        for example, score in zip(fresh, scores, strict=True):
            example.score, example.hardness = score, hardness(score)


def batches(encoder: Encoder, examples: list[Example], rng: random.Random) -> list[list[tuple[Packed, Example]]]:
    # Less context makes a sample cheaper, and keeps the model from leaning on it.
    rows = [(encoder.pack(e.span, rng.choice([0.25, 0.5, 1])), e) for e in rng.sample(examples, len(examples))]
    rows.sort(key=lambda row: -(-len(row[0][0]) // 4))
    grouped = [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]
    return rng.sample(grouped, len(grouped))


def loss_of(encoder: Encoder, batch: list[tuple[Packed, Example]]) -> torch.Tensor:
    outputs = encoder([packed for packed, _ in batch], WORD_DROPOUT)
    rows = [(e.document.head, float(e.document.label), e.document.severity or HARMLESS_SEVERITY) for _, e in batch]
    head, label, severity = torch.tensor(rows, device=outputs.device).T
    logits = outputs.gather(1, head.long()[:, None])[:, 0]
    for (_, example), score in zip(batch, logits.sigmoid().tolist(), strict=True):
        example.score = score
    wrong = functional.binary_cross_entropy_with_logits(logits, label * (1 - 2 * SMOOTHING) + SMOOTHING)
    return wrong + 0.15 * ((outputs[:, SEVERITY] - severity) ** 2 * (0.1 + label)).mean()


def tune(encoder: Encoder, pools: Pools, rounds: int) -> None:
    rng = random.Random(1)
    words = encoder.weights[WORDS]
    body = [weight for weight in encoder.weights.values() if weight is not words]
    optimizers = [torch.optim.AdamW(body, betas=(0.9, 0.99), fused=True), torch.optim.SparseAdam([words])]
    step, started, mean = 0, time.monotonic(), 0.7
    for turn in range(rounds):
        if turn:
            mine(encoder, pools, MINED, rng)
        examples = [e for key, share in SHARES.items() if pools[key] for e in draw(pools[key], int(ROUND * share), rng)]
        work = batches(encoder, examples, rng)
        for done, batch in enumerate(work):
            step += 1
            loss = loss_of(encoder, batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(body, 1.0)
            # Only the added characters learn: English words that training lacks must keep their place among the others.
            assert words.grad is not None
            gradient = words.grad.coalesce()
            added = gradient.indices()[0] >= len(words) - CHARACTERS
            words.grad = torch.sparse_coo_tensor(
                gradient.indices()[:, added], gradient.values()[added], words.shape, check_invariants=False
            )
            pace = min(step / WARM_STEPS, 1, (rounds - turn - done / len(work)) / COOL_ROUNDS)
            for optimizer, scale in zip(optimizers, (1, 5), strict=True):
                optimizer.param_groups[0]["lr"] = scale * RATE * pace
                optimizer.step()
                optimizer.zero_grad()
            mean += (loss.item() - mean) / 50
        print(f"round {turn + 1} of {rounds}: loss {mean:.3f} after {time.monotonic() - started:.0f} s", flush=True)


def distil(documents: list[Document], pools: Pools) -> list[Document]:
    """Adds, for the screen, each span that the encoder has judged, labelled by the encoder's score.

    Sets of spans thereby show which one is the attack, and the screen learns to forward what the encoder will flag.
    """
    taught = []
    for pool in pools.values():
        for example in pool:
            if example.score is not None:
                span = example.span
                mark = {"part": span.part, "start": span.start, "end": span.end, "label": example.score}
                taught.append(replace(example.document, marks=[mark], weight=0.3, rest=0))
    return documents + taught
