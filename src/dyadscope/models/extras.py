"""Libraries that only research needs, and the command that installs them."""

import sys
from importlib.metadata import requires
from importlib.util import find_spec

from dyadscope.conversation import InputError

_MODULES = {
    "cluster": ("distributed", "dask_jobqueue", "cryptography"),
    "research": ("gensim", "xgboost"),
    "torch": ("torch", "transformers", "onnxscript"),
    "opensmile": ("opensmile",),
}


class MissingExtraError(InputError):
    """A preset goes on without the rows that raise this."""


def require(extra: str, purpose: str) -> None:
    if all(map(find_spec, _MODULES[extra])):
        return
    from packaging.requirements import Requirement

    listed = map(Requirement, requires("dyadscope") or ())
    wanted = [each for each in listed if each.marker and each.marker.evaluate({"extra": extra})]
    packages = " ".join(f'"{each.name}{each.specifier}"' for each in wanted)
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    raise MissingExtraError(f"{purpose} needs the {extra} extra. Install it with: {python} -m pip install {packages}")
