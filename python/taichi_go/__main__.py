"""The command line: `taichi-go`, or `python -m taichi_go`."""

import argparse
import os
import sys
from collections.abc import Sequence

from taichi_go import _export_command, _run, _upkeep_commands, _visual_commands


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    parser = argparse.ArgumentParser(prog="taichi-go", description="Taichi's language, compiled for the CPU.")
    commands = parser.add_subparsers(required=True, metavar="command")
    _add_run_command(commands)
    _visual_commands.add_example_command(commands)
    _export_command.add_command(commands)
    _upkeep_commands.add_commands(commands)
    options = parser.parse_args(arguments)
    return options.handler(options)


def _add_run_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    summary = "run a program with `import taichi` meaning taichi_go"
    parser = commands.add_parser("run", help=summary, description=summary)
    _visual_commands.add_options(parser)
    parser.add_argument("-m", dest="is_module", action="store_true", help="the program is a module, not a file")
    parser.add_argument("program", nargs=argparse.REMAINDER, help="the script, then its own arguments")

    def run(options: argparse.Namespace) -> int:
        if not options.program:
            parser.error("name the script to run")
        program, *arguments = options.program
        if not options.is_module and not os.path.isfile(program):
            parser.error(f"there is no file {program}")
        with _visual_commands.applied(options):
            try:
                (_run.run_module if options.is_module else _run.run_script)(program, arguments)
            except Exception as error:
                _run.report(error)
                return 1
        return 0

    parser.set_defaults(handler=run)


if __name__ == "__main__":
    sys.exit(main())
