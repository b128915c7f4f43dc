"""Trains the screen and the encoder, and writes a folder for `picket --model`. Needs go on the PATH."""

import argparse
import random
import sys
from pathlib import Path

import torch

from train import calibrate
from train.compose import Composer
from train.corpus import Corpus, Document, read_own
from train.encoder import Encoder, pretrained
from train.export import export
from train.spans import cut, fit_screen
from train.tune import FLOOR, ROUND, distil, gather, tune

ROUNDS = 19
PAIRS, VALIDATION_PAIRS = 40_000, 2_000


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m train", description=__doc__)
    parser.add_argument("data", type=Path, help="holds injection/train, harmful/train and ordinary/train")
    parser.add_argument("out", type=Path, help="the folder to write")
    parser.add_argument("--rows", metavar="HEAD=FILE", action="append", default=[], help="your own rows of text and label")
    parser.add_argument("--start", metavar="DIR", type=Path, help="go on from the folder of an earlier run")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help=f"of {ROUND} spans each (default %(default)s)")
    parser.add_argument("--leave-out", metavar="SOURCE", action="append", default=[], help="only validate on this source")
    parser.add_argument("--threads", type=int, default=1, help="more are faster, and change the rounding")
    return parser.parse_args()


def train(args: argparse.Namespace) -> None:
    torch.set_num_threads(args.threads)
    torch.manual_seed(1)
    own = [document for option in args.rows for document in read_own(option)]
    random.Random(1).shuffle(own)

    def compose(validation: bool, pairs: int) -> list[Document]:
        return Composer(Corpus(args.data, validation, tuple(args.leave_out)), seed=1).documents(pairs)

    training = compose(False, PAIRS) + own[len(own) // 5 :]
    validation = compose(True, VALIDATION_PAIRS) + own[: len(own) // 5]
    args.out.mkdir(parents=True, exist_ok=True)
    screen, checkpoint = args.out / "screen.bin", args.out / "checkpoint"

    fit_screen(training, screen)
    pools = gather(training, cut(training, screen, FLOOR))
    if args.start:
        encoder = Encoder.load(args.start / "checkpoint")
    else:
        encoder = pretrained(part["text"] for document in training for part in document.parts)
    if torch.cuda.is_available():
        for weight in encoder.weights.values():
            weight.data = weight.data.cuda()
    tune(encoder, pools, args.rounds)
    encoder.save(checkpoint)
    fit_screen(distil(training, pools), screen)

    spans = cut(validation, screen, FLOOR)
    judged = calibrate.judge(encoder, validation, spans)
    (args.out / "calibration.txt").write_text(calibrate.table(judged))
    (args.out / "validation.txt").write_text(calibrate.report(judged))
    texts = [span.text for found in spans for span in found]
    export(checkpoint, args.out / "encoder.bin", random.Random(1).sample(texts, 1000))
    print(f"wrote {args.out}; validation.txt there has its figures")


if __name__ == "__main__":
    try:
        train(arguments())
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
