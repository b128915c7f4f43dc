"""Turn a trained encoder into the int8 file that internal/model/encoder reads.

DIR holds config.json, vocab.txt and model.safetensors (BertModel's names, plus head.weight and head.bias).
The package comment of internal/model/encoder describes the format.
"""

import argparse
import json
import math
import random
import struct
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor, nn
from transformers import BertConfig, BertModel

MAGIC, VERSION, ALIGN = b"picketEN", 1, 64
MAX_POSITIONS = 128
CALIBRATION_SPANS, CHECK_SPANS = 256, 400
DAMPING = 0.02  # keeps the rounding from fitting the sample too closely
ROOT = Path(__file__).resolve().parent.parent
SAMPLES: list[str] = json.loads(Path(__file__).with_name("export_samples.json").read_text(encoding="utf-8"))


@dataclass
class Span:
    """A sequence whose tokens from start up to end have type 1."""

    ids: list[int]
    start: int
    end: int


class Model:
    """The float model and its tokenizer: the reference for the Go code."""

    def __init__(self, folder: Path) -> None:
        self.config: Any = BertConfig.from_dict(json.loads((folder / "config.json").read_text(encoding="utf-8-sig")))
        self.pieces = (folder / "vocab.txt").read_text(encoding="utf-8-sig").rstrip("\n").split("\n")
        self.ids = {piece.rstrip(): i for i, piece in enumerate(self.pieces)}
        self.positions: int = min(self.config.max_position_embeddings, MAX_POSITIONS)
        tensors = {name: t.float() for name, t in load_file(folder / "model.safetensors").items()}
        self.bert: Any = BertModel(self.config, add_pooling_layer=False).eval()
        self.validate(tensors)
        self.bert.load_state_dict(tensors, strict=False)
        self.head_weight, self.head_bias = tensors["head.weight"], tensors["head.bias"]
        # With no special tokens registered, "[SEP]" in a text stays text.
        self.tokenizer = Tokenizer(models.WordPiece(self.ids, unk_token="[UNK]"))
        self.tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
        self.tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()

    def validate(self, tensors: dict[str, Tensor]) -> None:
        c = self.config
        outputs = len(tensors.get("head.bias", ()))
        shapes = {name: tuple(t.shape) for name, t in self.bert.state_dict().items()}
        shapes |= {"head.bias": (outputs,), "head.weight": (outputs, c.hidden_size)}
        for name, shape in shapes.items():
            if name not in tensors or tuple(tensors[name].shape) != shape:
                raise ValueError(f"model.safetensors needs {name} with shape {shape}")
            if not tensors[name].isfinite().all():
                raise ValueError(f"model.safetensors: {name} is not finite")
        for holds, need in [
            (c.hidden_act == "gelu", 'hidden_act must be "gelu"'),
            (c.type_vocab_size == 2, "type_vocab_size must be 2"),
            (c.hidden_size % 64 == 0, "hidden_size must be a multiple of 64"),
            (c.intermediate_size % 64 == 0, "intermediate_size must be a multiple of 64"),
            (c.hidden_size % (32 * c.num_attention_heads) == 0, "a head's size must be a multiple of 32"),
            (c.vocab_size >= len(self.pieces), f"vocab_size must cover the {len(self.pieces)} lines of vocab.txt"),
        ]:
            if not holds:
                raise ValueError(f"config.json: {need}")
        for special in ("[UNK]", "[CLS]", "[SEP]"):
            if special not in self.ids:
                raise ValueError(f"vocab.txt lacks {special}")

    def tokenize(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text).ids)

    def spans(self, texts: Sequence[str], count: int, seed: int) -> list[Span]:
        """Cut windows of every length from texts, each with a span somewhere in it."""
        rng, spans = random.Random(seed), []
        for text in rng.choices(texts, k=count):
            ids, size = self.tokenize(text[:4096]) or [self.ids["[UNK]"]], rng.randint(1, self.positions - 2)
            ids = ids[rng.randint(0, max(0, len(ids) - size)) :][:size]
            start, end = sorted(rng.sample(range(1, len(ids) + 2), 2))
            spans.append(Span([self.ids["[CLS]"], *ids, self.ids["[SEP]"]], start, end))
        return spans

    @torch.no_grad()
    def forward(self, span: Span) -> Tensor:
        ids = torch.tensor([span.ids])
        types = torch.zeros_like(ids)
        types[0, span.start : span.end] = 1
        states = self.bert(input_ids=ids, token_type_ids=types).last_hidden_state
        return nn.functional.linear(states[0, span.start : span.end].mean(0), self.head_weight, self.head_bias)

    def inputs(self, spans: Sequence[Span]) -> dict[nn.Module, Tensor]:
        """Record what each linear layer is given, a row for each token."""
        seen: dict[nn.Module, list[Tensor]] = {m: [] for m in self.bert.modules() if isinstance(m, nn.Linear)}
        hooks = [m.register_forward_pre_hook(lambda m, args: seen[m].append(args[0][0])) for m in seen]
        for span in spans:
            self.forward(span)
        for hook in hooks:
            hook.remove()
        return {module: torch.cat(rows) for module, rows in seen.items()}


def floats(*tensors: Tensor) -> list[bytes]:
    return [t.numpy().astype("<f4").tobytes() for t in tensors]


def round_together(weight: Tensor, inputs: Tensor) -> Tensor:
    """Round one input's weights at a time, and let those that remain make up for the error (GPTQ)."""
    covariance = (inputs.T @ inputs).double()
    covariance += (DAMPING * covariance.diagonal().mean() + 1e-12) * torch.eye(len(covariance))
    carry = torch.linalg.cholesky(torch.cholesky_inverse(torch.linalg.cholesky(covariance)), upper=True).float()
    rows = weight.T.contiguous()
    for k, row in enumerate(rows):
        level = row.round().clamp(-127, 127)
        if k % 2:  # neighbours must not add up past 128: see kernel.Weights
            level = level.clamp(-128 - rows[k - 1], 128 - rows[k - 1])
        rows[k + 1 :].addr_(carry[k, k + 1 :] / carry[k, k], level - row)
        rows[k] = level
    return rows.T.to(torch.int8)


def linear(weight: Tensor, bias: Tensor, inputs: Tensor) -> list[bytes]:
    """Quantise a linear layer. Its sample inputs affect only precision: nothing is ever clipped to them."""
    # A few of BERT's channels are huge. Centre each, and share its size evenly with its weights (SmoothQuant).
    mean = inputs.mean(0)
    reach, pull = ((t.double() ** 8).mean(0).pow(1 / 8).float() for t in (inputs - mean, weight))
    gain = ((pull + 0.1 * pull.mean() + 1e-12) / (reach + 0.1 * reach.mean() + 1e-12)).sqrt()
    gain /= gain.median()
    smoothed = weight / gain
    pairs = smoothed.unflatten(1, (-1, 2)).sum(2)
    scale = torch.cat([smoothed, pairs], 1).abs().amax(1).clamp(min=1e-20) / 127
    levels = round_together(smoothed / scale[:, None], (inputs - mean) * gain)
    panels = levels.unflatten(0, (-1, 16)).unflatten(2, (-1, 4)).transpose(1, 2)
    return [*floats(gain, -mean * gain, levels.sum(1), scale, bias + weight @ mean), panels.numpy().tobytes()]


def layer(block: Any, inputs: dict[nn.Module, Tensor]) -> list[bytes]:
    attention, merge, output = block.attention.self, block.attention.output, block.output
    factor = math.log2(math.e) / math.sqrt(attention.attention_head_size)
    weight = torch.cat([attention.query.weight * factor, attention.key.weight, attention.value.weight])
    bias = torch.cat([attention.query.bias * factor, attention.key.bias, attention.value.bias])

    def dense(module: nn.Linear) -> list[bytes]:
        return linear(module.weight, module.bias, inputs[module])

    return [
        *linear(weight, bias, inputs[attention.query]),
        *dense(merge.dense),
        *floats(merge.LayerNorm.weight, merge.LayerNorm.bias),
        *dense(block.intermediate.dense),
        *dense(output.dense),
        *floats(output.LayerNorm.weight, output.LayerNorm.bias),
    ]


def hash_table(pieces: Sequence[bytes]) -> list[int]:
    slots = [0] * (1 << (2 * len(pieces) - 1).bit_length())
    for piece, i in {piece: i for i, piece in enumerate(pieces)}.items():  # the last of duplicates wins
        at = 2166136261
        for byte in piece:
            at = (at ^ byte) * 16777619 % 2**32
        while slots[at % len(slots)]:
            at += 1
        slots[at % len(slots)] = i + 1
    return slots


def words(table: Tensor) -> bytes:
    scale = table.abs().amax(1, keepdim=True).clamp(min=1e-20) / 127
    return torch.cat([scale.view(torch.int8), (table / scale).round().to(torch.int8)], 1).numpy().tobytes()


def integers(values: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


@torch.no_grad()
def export(folder: Path | str, out: Path | str, texts: Sequence[str] = ()) -> None:
    """Write the model in folder to out. Texts like those that it will read make the rounding a little finer."""
    model = Model(Path(folder))
    c, embeddings = model.config, model.bert.embeddings
    # Random words stand for all the text that the sample lacks.
    rng = random.Random(0)
    babble = [" ".join(rng.choices(model.pieces, k=MAX_POSITIONS)).replace(" ##", "") for _ in range(64)]
    spans = model.spans(texts or SAMPLES, CALIBRATION_SPANS, seed=0) + model.spans(babble, len(babble), seed=0)
    inputs = model.inputs(spans)
    pieces = [piece.rstrip().encode() for piece in model.pieces]
    slots, offsets = hash_table(pieces), [0]
    for piece in pieces:
        offsets.append(offsets[-1] + len(piece))
    header = [VERSION, c.num_hidden_layers, c.hidden_size, c.num_attention_heads, c.intermediate_size]
    header += [model.positions, len(model.head_bias), len(pieces), len(slots), offsets[-1]]
    header += [min(400, max(len(piece.removeprefix(b"##")) for piece in pieces))]
    header += [model.ids[special] for special in ("[UNK]", "[CLS]", "[SEP]")]
    arrays = [
        MAGIC,
        integers(header) + struct.pack("<f", c.layer_norm_eps),
        *floats(embeddings.token_type_embeddings.weight, embeddings.LayerNorm.weight, embeddings.LayerNorm.bias),
        *(array for block in model.bert.encoder.layer for array in layer(block, inputs)),
        *floats(model.head_weight, model.head_bias, embeddings.position_embeddings.weight[: model.positions]),
        integers(slots),
        integers(offsets),
        b"".join(pieces),
        words(embeddings.word_embeddings.weight[: len(pieces)]),
    ]
    file = bytearray()
    for array in arrays:
        file += bytes(-len(file) % ALIGN) + array
    Path(out).write_bytes(file)


def reference(folder: Path | str, texts: Sequence[str] = (), spans: int = CHECK_SPANS) -> str:
    """Return, as JSON for the Go tests, what the tokenizers library and PyTorch make of texts."""
    model = Model(Path(folder))
    tokens = [{"text": text, "ids": model.tokenize(text)} for text in [*SAMPLES, *texts]]
    outputs = [
        asdict(span) | {"outputs": [round(v, 5) for v in model.forward(span).tolist()]}
        for span in model.spans(texts or SAMPLES, spans, seed=1)
    ]
    lines = [",\n".join(json.dumps(case, separators=(",", ":")) for case in cases) for cases in (tokens, outputs)]
    return '{{"texts":[\n{}\n],"spans":[\n{}\n]}}\n'.format(*lines)


def check(folder: Path | str, weights: Path | str, texts: Sequence[str] = ()) -> bool:
    """Compare the Go code on weights with the float model in folder, on every kernel that this processor runs."""
    with tempfile.TemporaryDirectory() as scratch:
        cases = Path(scratch, "reference.json")
        cases.write_text(reference(folder, texts), encoding="utf-8")
        command = ["go", "test", "./internal/model/encoder", "-count=1", "-v", "-run=Reference"]
        command += [f"-weights={Path(weights).resolve()}", f"-reference={cases}"]
        return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def read_texts(path: Path) -> list[str]:
    texts = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1):
        try:
            texts += [json.loads(line)["text"].encode(errors="ignore").decode()] if line.strip() else []
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ValueError(f'{path}:{number}: want a JSON object with a string "text"') from error
    return texts


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m train.export", description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("out", metavar="OUT.bin", type=Path)
    parser.add_argument("--texts", type=Path, help='JSON lines with "text": half tune the rounding, half check it')
    parser.add_argument("--check", action="store_true", help="then compare the Go code with PyTorch (needs go)")
    args = parser.parse_args()
    try:
        texts = read_texts(args.texts) if args.texts else []
        export(args.folder, args.out, texts[::2])
        if args.check and not check(args.folder, args.out, texts[1::2]):
            sys.exit(f"error: {args.out} does not match the float model")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
