"""The command line. It only translates to and from the Python API, which it imports late so that help is quick."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext

import denota
from denota import DenotaError, __version__
from denota.cli import demo, knowledge_base, link, saved, serve, tag

COMMANDS = (knowledge_base, link, tag, saved, serve, demo)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="denota", description="Link terms and captioned pictures to a knowledge graph."
    )
    parser.add_argument("--version", action="version", version=f"denota {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in COMMANDS:
        module.add_commands(commands)
    return parser


def run(arguments: Sequence[str] | None) -> None:
    options = make_parser().parse_args(arguments)
    logging.getLogger("denota").setLevel(logging.WARNING if options.quiet else logging.INFO)
    with denota.on_ray(options.ray) if getattr(options, "ray", None) else nullcontext():
        options.run(options)
    sys.stdout.flush()


def main(arguments: Sequence[str] | None = None) -> int:
    log, notes = logging.getLogger("denota"), logging.StreamHandler()
    log.addHandler(notes)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        run(arguments)
    except BrokenPipeError:  # As in `denota link terms.txt | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (DenotaError, OSError) as error:
        print(f"denota: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("denota: interrupted", file=sys.stderr)
        return 130
    finally:
        log.removeHandler(notes)
    return 0
