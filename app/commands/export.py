"""Merge a checkpoint's adapter into its base model, and write a plain transformers model."""

from pathlib import Path

from dtels.app.commands.options import new_folder
from dtels.app.commands.parser import Parser
from dtels.model.checkpoint.export import export_merged


def main(arguments: list[str]) -> str:
    parser = Parser("dtels export", __doc__)
    parser.add_argument("checkpoint", type=Path, metavar="DIR", help="a checkpoint, such as runs/latest/best")
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new folder")
    parser.add_argument("--model", metavar="NAME", help="another place of the checkpoint's base model")
    options = parser.parse_args(arguments)
    export_merged(options.checkpoint, new_folder(options.output), options.model)
    return str(options.output)
