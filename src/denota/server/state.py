"""What the routes share: the knowledge base, the limiters on costly work, and the jobs."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from denota.api import KnowledgeBase
from denota.server.limits import Jobs, Limiter
from denota.server.options import ServerOptions


@dataclass
class ServerState:
    kb: KnowledgeBase
    options: ServerOptions
    # Each kind of work has threads of its own, so that slow linking holds up neither browsing nor reviews.
    models: Limiter = field(default_factory=lambda: Limiter(3))
    reads: Limiter = field(default_factory=lambda: Limiter(3))
    writes: Limiter = field(default_factory=lambda: Limiter(1))
    jobs: Jobs = field(default_factory=Jobs)


async def _state(request: Request) -> ServerState:
    return request.app.state.denota


Server = Annotated[ServerState, Depends(_state)]
