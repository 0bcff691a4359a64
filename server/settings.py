"""The server's limits."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is also an option of `toxkg serve`."""

    timeout: float = 30
    workers: int = 4
    max_memory: int = 4096
    max_result: int = 512
