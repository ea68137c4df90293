"""What every route works with."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from denota.api import KnowledgeBase
from denota.server.decisions import Decisions
from denota.server.jobs import Jobs
from denota.server.options import ServerOptions
from denota.server.turns import Turns


@dataclass
class Context:
    kb: KnowledgeBase
    options: ServerOptions
    # Each kind of work has threads of its own, so that slow linking holds up neither browsing nor reviews.
    models: Turns = field(default_factory=lambda: Turns(3))
    reads: Turns = field(default_factory=lambda: Turns(3))
    decisions: Decisions = field(default_factory=Decisions)
    jobs: Jobs = field(default_factory=Jobs)


async def _context(request: Request) -> Context:
    return request.app.state.context


Server = Annotated[Context, Depends(_context)]
