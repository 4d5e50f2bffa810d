"""Fine-tune a summarizer. Any setting can be given as --section.key VALUE."""

from dtels.app.commands.parser import Parser
from dtels.train.config import config_path
from dtels.train.run import train


def main(arguments: list[str]) -> str:
    parser = Parser("dtels train", __doc__)
    parser.allow_abbrev = False
    parser.add_argument(
        "--config", action="append", metavar="NAME|FILE", help="qwen3-4b (the default), qwen3-0.6b, qwen3-8b, cpu, "
        "quickstart, the overlays brief, small, merge-only and reward, or a YAML file; later ones win",
    )  # fmt: skip
    parser.add_argument("--data", metavar="DIR", help="a folder with train/ and val/, or one benchmark folder to split")
    parser.add_argument("--output", metavar="DIR", help="gets best/ and last/; a killed run resumes (runs/latest)")
    parser.add_argument("--settings", action="store_true", help="list every setting with its meaning")
    options, settings = parser.parse_known_args(arguments)
    configs = [f"--config={config_path(name)}" for name in options.config or ["qwen3-4b"]]
    places = [
        f"--{key}={value}" for key, value in (("data.path", options.data), ("run.output", options.output)) if value
    ]
    return str(train(["--help"] if options.settings else [*configs, *places, *settings]) / "best")
