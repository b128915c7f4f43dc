"""The encoder: the first layers of MiniLM with Chinese characters added, and four outputs."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from tokenizers import BertWordPieceTokenizer, Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from train.spans import Span

ENGLISH = ("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")
MULTILINGUAL = ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42")
LAYERS, WIDTH, ATTENTION_HEADS, INNER, POSITIONS, OUTPUTS = 4, 384, 12, 1536, 128, 4
SEVERITY = 3  # the output after the heads
CHARACTERS = 3000
FIELD_TOKENS, BEFORE_TOKENS, AFTER_TOKENS, SPAN_TOKENS = 4, 12, 8, 100  # as in internal/model/input.go
WORDS = "embeddings.word_embeddings.weight"

Packed = tuple[list[int], int, int]  # token ids, and the start and end of the span in them


def download(model: tuple[str, str], name: str) -> str:
    return hf_hub_download(model[0], name, revision=model[1])


def pretrained(texts: Iterable[str]) -> "Encoder":
    """Returns the untuned encoder, with a token for each of the commonest Chinese characters of texts."""
    weights = load_file(download(ENGLISH, "model.safetensors"))
    old = Path(download(ENGLISH, "vocab.txt")).read_text(encoding="utf-8").split("\n")[: len(weights[WORDS])]
    foreign = load_file(download(MULTILINGUAL, "model.safetensors"))[WORDS]
    pieces = Tokenizer.from_file(download(MULTILINGUAL, "tokenizer.json")).get_vocab()

    # Words that both models know give a rotation from the multilingual embeddings to the English ones.
    shared = [(i, pieces["▁" + word]) for i, word in enumerate(old) if len(word) > 2 and "▁" + word in pieces]
    source, target = foreign[[j for _, j in shared]], weights[WORDS][[i for i, _ in shared]]
    left, _, right = torch.linalg.svd((source - source.mean(0)).T @ (target - target.mean(0)))
    counts = Counter(c for text in texts for c in text if "\u4e00" <= c <= "\u9fff" and c in pieces)
    added = [c for c, _ in counts.most_common(CHARACTERS)]
    rows = foreign[[pieces[c] for c in added]]
    rows = (rows - rows.mean(0).lerp(source.mean(0), 0.3)) @ left @ right
    rows = rows * (target - target.mean(0)).norm(dim=1).mean() / rows.norm(dim=1).mean() + target.mean(0)

    kept = [i for i, word in enumerate(old) if not word.startswith("[unused") and word.removeprefix("##") not in counts]
    weights[WORDS] = torch.cat([weights[WORDS][kept], rows])
    weights["embeddings.position_embeddings.weight"] = weights["embeddings.position_embeddings.weight"][:POSITIONS]
    weights |= {"head.weight": torch.randn(OUTPUTS, WIDTH) * 0.02, "head.bias": torch.zeros(OUTPUTS)}
    return Encoder([old[i] for i in kept] + added, weights)


class Encoder:
    """BertModel's arithmetic under its names, leaving out the rows of the last layer that nothing reads."""

    def __init__(self, vocabulary: list[str], weights: dict[str, Tensor]) -> None:
        used = ("embeddings.", "head.", *(f"encoder.layer.{i}." for i in range(LAYERS)))
        self.vocabulary = vocabulary
        self.weights = {k: nn.Parameter(v.clone()) for k, v in weights.items() if k.startswith(used) and v.is_floating_point()}
        self.tokenizer = BertWordPieceTokenizer({word: i for i, word in enumerate(vocabulary)})
        self.cls, self.sep = vocabulary.index("[CLS]"), vocabulary.index("[SEP]")

    @staticmethod
    def load(folder: Path) -> "Encoder":
        vocabulary = (folder / "vocab.txt").read_text(encoding="utf-8").split("\n")[:-1]
        return Encoder(vocabulary, load_file(folder / "model.safetensors"))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        config = json.loads(Path(download(ENGLISH, "config.json")).read_text())
        config |= {"num_hidden_layers": LAYERS, "vocab_size": len(self.vocabulary), "max_position_embeddings": POSITIONS}
        (folder / "config.json").write_text(json.dumps(config, indent=2))
        (folder / "vocab.txt").write_text("".join(word + "\n" for word in self.vocabulary), encoding="utf-8")
        save_file({name: w.detach().cpu().contiguous() for name, w in self.weights.items()}, folder / "model.safetensors")

    def tokenize(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids) if text else []

    def pack(self, span: Span, context: float = 1) -> Packed:
        """Lays a span out as internal/model/reader.go does, keeping a share of its context."""
        field, before, text, after = map(self.tokenize, (span.field, span.before, span.text, span.after))
        lead = [self.cls, *field[:FIELD_TOKENS], self.sep, *before[-round(BEFORE_TOKENS * context) :]]
        text = text[:SPAN_TOKENS] or [self.sep]
        return [*lead, *text, *after[: round(AFTER_TOKENS * context)], self.sep], len(lead), len(lead) + len(text)

    def __call__(self, batch: list[Packed], word_dropout: float = 0) -> Tensor:
        w = self.weights
        device = w[WORDS].device
        lengths, starts, ends = torch.tensor([(len(ids), start, end) for ids, start, end in batch], device=device).T[..., None]
        # Few distinct shapes let the CPU library reuse its compiled kernels.
        size = -(-int(lengths.max()) // 4) * 4
        ids = torch.tensor([ids + [0] * (size - len(ids)) for ids, _, _ in batch], device=device)
        position = torch.arange(size, device=device)
        in_span = (starts <= position) & (position < ends)
        padding = (position >= lengths)[:, None, None].bfloat16() * -1e4

        def linear(x: Tensor, name: str) -> Tensor:
            return functional.linear(x, w[name + ".weight"], w[name + ".bias"])

        def norm(x: Tensor, name: str) -> Tensor:
            return functional.layer_norm(x, [WIDTH], w[name + ".LayerNorm.weight"], w[name + ".LayerNorm.bias"], 1e-12)

        x = functional.embedding(ids, w[WORDS], sparse=True)
        if word_dropout:
            x = x * (torch.rand(ids.shape, device=device) >= word_dropout)[..., None]
        x = x + w["embeddings.position_embeddings.weight"][:size]
        x = norm(x + functional.embedding(in_span.long(), w["embeddings.token_type_embeddings.weight"]), "embeddings")
        owner = in_span.nonzero()[:, 0]
        with torch.autocast(device.type, torch.bfloat16):
            for i in range(LAYERS):
                layer, low = f"encoder.layer.{i}.", x.bfloat16()
                q, k, v = (
                    linear(low, layer + "attention.self." + name).unflatten(2, (ATTENTION_HEADS, -1)).transpose(1, 2)
                    for name in ("query", "key", "value")
                )
                # Written out: on a CPU the fused attention is several times slower at these lengths.
                attention = (q @ k.mT * (WIDTH // ATTENTION_HEADS) ** -0.5 + padding).softmax(-1)
                mixed = (attention @ v).transpose(1, 2).flatten(2)
                if i == LAYERS - 1:
                    rows = functional.pad(in_span.flatten().nonzero()[:, 0], (0, -len(owner) % 64))
                    x, mixed = x.flatten(0, 1)[rows], mixed.flatten(0, 1)[rows]
                x = norm(x + linear(mixed, layer + "attention.output.dense"), layer + "attention.output")
                inner = functional.gelu(linear(x, layer + "intermediate.dense"))
                x = norm(x + linear(inner, layer + "output.dense"), layer + "output")
        pooled = torch.zeros(len(batch), WIDTH, device=device).index_add(0, owner, x[: len(owner)].float())
        return linear(pooled / (ends - starts), "head")
