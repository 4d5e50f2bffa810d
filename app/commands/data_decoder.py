"""`dtels data room` and `check-lines`: measuring parts of the decoder by themselves."""

__lazy_modules__ = ["dtels.train.oracle", "dtels.train.prior.written"]

import argparse
from pathlib import Path

from dtels.app.commands.data_prior import with_references
from dtels.app.commands.options import add_llm_options, llm_settings
from dtels.app.output.records import records
from dtels.model.catalog import load_method
from dtels.model.decoder import Decoder
from dtels.model.prior.prior import shipped_prior
from dtels.train.oracle import room_table
from dtels.train.prior.written import check_table


def room(options: argparse.Namespace) -> str:
    """Answer the decoder's ballots from the references, to show how much Info an LM could add."""
    return records("Info", room_table(with_references(options.path), shipped_prior()))


def add_check_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--checkpoint", type=Path, metavar="DIR", help="add this checkpoint's opinion")
    parser.add_argument("--model", metavar="NAME", help="add this chat model's opinion")
    add_llm_options(parser)


def check_lines(options: argparse.Namespace) -> str:
    """Show how many true and subtly false model-written lines pass the write step's check."""
    name = "lora" if options.checkpoint else "chat" if options.model else "evidence"
    decoder = load_method(name, options.checkpoint, llm_settings(options, options.model))
    assert isinstance(decoder, Decoder)
    return records("Lines that are", check_table(decoder.prior.judges["seam"], decoder.lm))
