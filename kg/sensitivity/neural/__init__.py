"""Models on a pretrained encoder. They need the `neural` extra, and are imported only on use."""

from importlib.util import find_spec

from kg.errors import ToxkgError


def require(what: str = "This") -> None:
    """Refuse to go on without PyTorch and transformers."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise ToxkgError(
            f"{what} needs PyTorch and transformers. In toxkg's folder, run: "
            "pip install '.[neural]'"
        )
