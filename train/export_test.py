"""Tests of the exporter. `python -m train.export_test` rewrites the fixtures of internal/model/encoder."""

import collections
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from tokenizers import normalizers, pre_tokenizers
from transformers import BertConfig, BertModel

from train import export


def tiny_vocabulary() -> list[str]:
    text = normalizers.BertNormalizer(lowercase=True).normalize_str(" ".join(export.SAMPLES))
    words = collections.Counter(word for word, _ in pre_tokenizers.BertPreTokenizer().pre_tokenize_str(text))
    letters = sorted(set("".join(words)) - set("☃"))
    common = [word for word, count in words.items() if count > 1 and len(word) > 1]
    endings = [*(letter for letter in letters if ord(letter) < 0x3100), "ing", "ed", "tion", "tions", "ет"]
    return ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *letters, *common, *("##" + ending for ending in endings), "the"]


def write_tiny(folder: Path) -> Path:
    """Write a random model in which every parameter matters, with outlier channels as in a real one."""
    torch.manual_seed(0)
    pieces = tiny_vocabulary()
    config = BertConfig.from_dict(
        {"vocab_size": len(pieces), "hidden_size": 64, "num_attention_heads": 2, "num_hidden_layers": 2}
        | {"intermediate_size": 128, "max_position_embeddings": 72}
    )
    shapes = {name: t.shape for name, t in BertModel(config, add_pooling_layer=False).state_dict().items()}
    tensors = {name: 0.12 * torch.randn(shape) for name, shape in shapes.items()}
    for name, tensor in tensors.items():
        if name.endswith("LayerNorm.weight"):
            tensor += 1
    tensors["embeddings.LayerNorm.bias"][7] = 6
    tensors |= {"head.weight": torch.randn(5, 64), "head.bias": torch.randn(5)}
    save_file(tensors, folder / "model.safetensors")
    config.to_json_file(folder / "config.json")
    (folder / "vocab.txt").write_text("\n".join(pieces) + "\n", encoding="utf-8")
    return folder


@pytest.fixture
def tiny(tmp_path: Path) -> Path:
    return write_tiny(tmp_path)


def test_check_accepts_the_export_and_no_other_model(tiny: Path) -> None:
    export.export(tiny, tiny / "out.bin")
    assert export.check(tiny, tiny / "out.bin")
    tensors = load_file(tiny / "model.safetensors")
    tensors["encoder.layer.1.attention.self.query.weight"] *= 1.5
    save_file(tensors, tiny / "model.safetensors")
    assert not export.check(tiny, tiny / "out.bin")


def test_vocabulary_saved_on_windows_gives_the_same_file(tiny: Path) -> None:
    export.export(tiny, tiny / "clean.bin")
    vocabulary = tiny / "vocab.txt"
    vocabulary.write_bytes(b"\xef\xbb\xbf" + vocabulary.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    export.export(tiny, tiny / "saved.bin")
    assert (tiny / "saved.bin").read_bytes() == (tiny / "clean.bin").read_bytes()


def test_neighbouring_weights_cannot_overflow() -> None:
    torch.manual_seed(0)
    weight = torch.cat([torch.randn(62, 128), torch.ones(1, 128), torch.zeros(1, 128)])
    levels = np.frombuffer(export.linear(weight, torch.zeros(64), torch.randn(500, 128))[-1], np.int8).astype(int)
    assert 126 <= abs(levels.reshape(-1, 2).sum(1)).max() <= 128
    assert levels.min() >= -127


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hidden_act": "relu"}, "hidden_act"),
        ({"num_attention_heads": 4}, "multiple of 32"),
        ({"num_hidden_layers": 3}, "needs encoder.layer.2"),
    ],
)
def test_unfit_model_is_refused(tiny: Path, change: dict[str, object], message: str) -> None:
    config = tiny / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        export.export(tiny, tiny / "out.bin")
    assert not (tiny / "out.bin").exists()


if __name__ == "__main__":
    testdata = export.ROOT / "internal/model/encoder/testdata"
    with tempfile.TemporaryDirectory() as scratch:
        export.export(write_tiny(Path(scratch)), testdata / "tiny.bin")
        (testdata / "tiny.json").write_text(export.reference(scratch, spans=32), encoding="utf-8")
