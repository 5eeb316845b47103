"""The `crossbayes` command.

Every other module here is a subcommand: its docstring is its help, `add_arguments(parser)`
declares its options, and `main(arguments)` runs it and returns the exit status.
"""

import argparse
import importlib
import sys
from collections.abc import Sequence
from pathlib import Path

import crossbayes
from crossbayes.utils.errors import UserError


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    split = words.index("--") if "--" in words else len(words)
    arguments = _build_parser().parse_args(words[:split])
    arguments.snakemake = words[split + 1 :]
    try:
        return arguments.main(arguments) or 0
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="crossbayes", description=crossbayes.__doc__, suggest_on_error=True
    )
    parser.add_argument("--version", action="version", version=crossbayes.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        if path.stem != "main":
            module = importlib.import_module(f"crossbayes.commands.{path.stem}")
            text = module.__doc__ or ""
            command = commands.add_parser(path.stem, help=text.split("\n")[0], description=text)
            module.add_arguments(command)
            command.set_defaults(main=module.main)
    return parser
