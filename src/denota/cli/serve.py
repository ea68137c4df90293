"""`denota serve`."""

import os
import secrets
import sys
from argparse import Namespace
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

from denota.cli.common import add_command, add_kb, open_kb
from denota.server.options import ServerOptions


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "serve", "serve the review page, SPARQL, reconciliation and a JSON API", serve)
    add_kb(parser)
    parser.add_argument("--port", type=int, metavar="N", help="default: %(default)s; 0 takes any free port")
    parser.add_argument("--host", metavar="ADDRESS", help="default: %(default)s; off loopback, writing needs a token")
    parser.add_argument("--read-only", action="store_true", help="refuse to save links, tags and decisions")
    for name, metavar, help in (
        ("origin", "ORIGIN", "let this site read, such as OpenRefine at http://127.0.0.1:3333"),
        ("host", "NAME", "answer to this host name too, such as a proxy's"),
    ):
        parser.add_argument(f"--allow-{name}", dest=f"allow_{name}s", metavar=metavar, action="append", help=help)
    limits = parser.add_argument_group("limits on SPARQL queries")
    limits.add_argument("--query-seconds", type=float, metavar="S", help="for one query (default: %(default)s)")
    limits.add_argument("--query-megabytes", type=int, metavar="MB", help="for one query (default: %(default)s)")
    limits.add_argument("--query-processes", type=int, metavar="N", help="queries at once (default: %(default)s)")
    parser.set_defaults(**vars(ServerOptions()) | {"allow_origins": [], "allow_hosts": []})


def serve(arguments: Namespace) -> None:
    from denota.server import app

    given = {field.name: getattr(arguments, field.name) for field in fields(ServerOptions)}
    given["allow_origins"] = [origin.rstrip("/").lower() for origin in arguments.allow_origins]
    given["token"] = os.environ.get("DENOTA_TOKEN") or None
    options = ServerOptions(**given)
    fragment = ""
    if options.exposed and not (options.token or options.read_only):
        options = replace(options, token=secrets.token_urlsafe(24))
        fragment = f"#token={options.token}"
    with open_kb(arguments) as kb, app.listen(options) as listener:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(options.host, options.host)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        print(
            f"Page            {url}{fragment}\nSPARQL          {url}sparql\nReconciliation  {url}reconcile", flush=True
        )
        if options.exposed:
            print("Anyone who can reach this server can read the knowledge base.", file=sys.stderr)
        with suppress(KeyboardInterrupt):  # Ctrl-C is the normal way to stop.
            app.serve(kb, options, listener)
