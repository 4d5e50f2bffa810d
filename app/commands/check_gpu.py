"""Check training and decoding on this GPU, with Qwen3's shapes and random weights. Nothing is downloaded."""

import torch

from dtels.app.commands.parser import Parser, positive
from dtels.app.output.records import records
from dtels.data_modules.errors import InputError
from dtels.train.gpu_check import SHAPES, check_device


def main(arguments: list[str]) -> str:
    parser = Parser("dtels check-gpu", __doc__)
    parser.add_argument("--shape", action="append", choices=SHAPES, help="repeatable (all)")
    parser.add_argument("--steps", type=positive, default=30, metavar="N", help="timed training steps (%(default)s)")
    options = parser.parse_args(arguments)
    if not torch.cuda.is_available():
        raise InputError("this machine has no GPU that torch can use")
    results = {
        name: check_device(SHAPES[name], torch.device("cuda", 0), options.steps) for name in options.shape or SHAPES
    }
    for name, result in results.items():
        if not result["last loss"] < result["first loss"]:
            raise InputError(f"{name}: the loss did not fall ({result['first loss']:.2f} to {result['last loss']:.2f})")
    return records(torch.cuda.get_device_name(), results)
