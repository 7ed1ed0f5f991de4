"""Read a pickle of numeric arrays and plain containers, and nothing else.

No code that the file names is run, not even NumPy's: stand-ins collect each array's bytes.
"""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ae2_ros.errors import Ae2Error


def load_plain(path: Path) -> dict[str, NDArray[np.float64]]:
    """Load a dict whose values are arrays, or lists of numbers or of arrays."""
    try:
        with path.open("rb") as file:
            loaded = _Unpickler(file, encoding="latin1").load()
        return {str(key): np.asarray(value, np.float64) for key, value in loaded.items()}
    except Exception as error:  # a damaged pickle can raise anything
        raise Ae2Error(f"{path} is not a pickled dict of arrays: {error}.") from error


class _Dtype:
    def __init__(self, code: str, *_: object) -> None:
        self.dtype = np.dtype(code)
        if self.dtype.kind not in "biuf":
            raise pickle.UnpicklingError(f"it holds an array of {self.dtype}")

    def __setstate__(self, state: tuple) -> None:
        self.dtype = self.dtype.newbyteorder(state[1].replace("|", "="))


class _Array:
    def __init__(self, *_: object) -> None:
        self.array = np.empty(0)

    def __setstate__(self, state: tuple) -> None:
        _, shape, dtype, is_fortran, data = state
        self.array = _from_buffer(data, dtype, shape, "F" if is_fortran else "C")

    def __array__(self, dtype: Any = None, copy: object = None) -> NDArray:
        return np.asarray(self.array, dtype)


def _from_buffer(data: Any, dtype: _Dtype, shape: tuple[int, ...], order: Any) -> NDArray:
    return np.frombuffer(_bytes(data), dtype.dtype).reshape(shape, order=order)


def _scalar(dtype: _Dtype, data: Any) -> object:
    return _from_buffer(data, dtype, (), "C").item()


def _bytes(data: Any = b"", *_: object) -> bytes:
    return data.encode("latin1") if isinstance(data, str) else bytes(memoryview(data))


_ADMITTED = {
    "numpy.dtype": _Dtype,
    "numpy.ndarray": _Array,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _from_buffer,
    "collections.OrderedDict": OrderedDict,
    "collections.defaultdict": lambda *_: {},
    "builtins.list": list,
    "builtins.bytes": _bytes,
    "_codecs.encode": _bytes,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy._core", "numpy.core").replace("__builtin__", "builtins")
        if f"{module}.{name}" not in _ADMITTED:
            raise pickle.UnpicklingError(f"it names {module}.{name}, which is not loaded")
        return _ADMITTED[f"{module}.{name}"]
