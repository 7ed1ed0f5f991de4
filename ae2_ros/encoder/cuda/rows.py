"""Rows of features in a GPU's memory, and copies between them that never visit the host."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import onnxruntime as ort
from onnx import TensorProto, helper


class Row(NamedTuple):
    """One frame's features."""

    table: ort.OrtValue  # (rows, size); holding it keeps the memory
    address: int


class Rows:
    """Copies by way of a graph that is one Identity: older runtimes' Python API has no other."""

    def __init__(
        self, size: int, device: str, open_session: Callable[[bytes], ort.InferenceSession]
    ) -> None:
        ends = [helper.make_tensor_value_info(end, TensorProto.FLOAT, [None, size]) for end in "ab"]
        graph = helper.make_graph(
            [helper.make_node("Identity", "a", "b")], "copy", ends[:1], ends[1:]
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        self._session = open_session(model.SerializeToString())
        self._size, self._device = size, device
        self._row_bytes = size * np.dtype(np.float32).itemsize

    def of(self, table: ort.OrtValue, count: int) -> list[Row]:
        """The first rows of `table`, where they lie."""
        first = table.data_ptr()
        return [Row(table, first + row * self._row_bytes) for row in range(count)]

    def copy(self, row: Row) -> Row:
        """The same features in memory of their own."""
        binding = self._reading(row, 1)
        binding.bind_output("b", self._device)
        self._session.run_with_iobinding(binding)
        return self.of(binding.get_outputs()[0], 1)[0]

    def write(self, rows: Sequence[Row], table: ort.OrtValue) -> None:
        """Copy `rows` to the start of `table`. Those that lie side by side go together."""
        pairs = zip(rows, self.of(table, len(rows)), strict=True)
        for _, run in groupby(pairs, lambda p: (id(p[0].table), p[1].address - p[0].address)):
            (source, target), *others = run
            count = 1 + len(others)
            binding = self._reading(source, count)
            binding.bind_output("b", *self._place(target, count))
            self._session.run_with_iobinding(binding)

    def _reading(self, row: Row, count: int) -> ort.IOBinding:
        binding = self._session.io_binding()
        binding.bind_input("a", *self._place(row, count))
        return binding

    def _place(self, row: Row, count: int) -> tuple:
        return self._device, 0, np.float32, (count, self._size), row.address
