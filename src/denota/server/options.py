"""How the server is to run."""

from dataclasses import dataclass
from ipaddress import ip_address

from denota.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ServerOptions:
    host: str = "127.0.0.1"
    port: int = 8765
    allow_origins: tuple[str, ...] = ()  # Other sites that may read.
    allow_hosts: tuple[str, ...] = ()  # Names that the server answers to, besides localhost and addresses.
    token: str | None = None  # What a request must show in order to write.
    read_only: bool = False
    query_seconds: float = 30
    query_megabytes: int = 1024
    query_processes: int = 8

    def __post_init__(self) -> None:
        if min(self.query_seconds, self.query_megabytes, self.query_processes) <= 0:
            raise InputError("the limits on queries must be greater than 0")
        if not 0 <= self.port < 2**16:
            raise InputError("the port must be from 0 to 65535")
        for origin in self.allow_origins:
            if origin != "*" and (not origin.startswith(("http://", "https://")) or origin.count("/") != 2):
                raise InputError(f"{origin} is not an origin, such as http://127.0.0.1:3333")

    @property
    def exposed(self) -> bool:
        """Whether other machines can reach it, directly or through a proxy."""
        try:
            return bool(self.allow_hosts) or not (self.host == "localhost" or ip_address(self.host).is_loopback)
        except ValueError:
            return True
