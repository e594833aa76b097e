"""Products of small matrices inside a kernel, where a call to BLAS costs more than the arithmetic.

numba does not keep a tile of sums in vector registers, so that one loop is written for LLVM.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from workbench.arrays import Matrix

# A matrix is padded with zeros to whole tiles. The sums of one tile fit the registers of any CPU.
TILE_ROWS, TILE_COLUMNS = 4, 8


def _plain_product(left: Matrix, right: Matrix, out: Matrix, depth: int) -> None:
    """out = left[:, :depth] @ right[:depth], for padded, contiguous matrices of one shape."""
    np.matmul(left[:, :depth], right[:depth], out=out)


@intrinsic  # type: ignore[untyped-decorator]
def _tiled_product(_typing: Any, left: Any, right: Any, out: Any, depth: Any) -> Any:
    if not left == right == out == types.float64[:, ::1]:
        return None
    return types.void(left, right, out, types.intp), _emit_product


def _emit_product(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    left, right, out = (
        context.make_array(signature.args[0])(context, builder, matrix) for matrix in arguments[:3]
    )
    height, width = cgutils.unpack_tuple(builder, out.shape)
    index, vector = height.type, ir.VectorType(ir.DoubleType(), TILE_COLUMNS)
    zeros, first_lane = vector(None), ir.VectorType(ir.IntType(32), TILE_COLUMNS)(None)
    sums = [cgutils.alloca_once(builder, vector) for _ in range(TILE_ROWS)]

    def entry(matrix: Any, row: Any, column: Any) -> Any:
        return builder.gep(matrix.data, [builder.add(builder.mul(row, width), column)])

    def stretch(matrix: Any, row: Any, column: Any) -> Any:
        return builder.bitcast(entry(matrix, row, column), vector.as_pointer())

    with (
        cgutils.for_range_slice(builder, index(0), height, index(TILE_ROWS)) as (top, _),
        cgutils.for_range_slice(builder, index(0), width, index(TILE_COLUMNS)) as (column, _),
    ):
        rows = [builder.add(top, index(offset)) for offset in range(TILE_ROWS)]
        for total in sums:
            builder.store(zeros, total)
        with cgutils.for_range(builder, arguments[3]) as inner:
            across = builder.load(stretch(right, inner.index, column), align=8)
            for row, total in zip(rows, sums, strict=True):
                factor = builder.load(entry(left, row, inner.index))
                alone = builder.insert_element(zeros, factor, index(0))
                repeated = builder.shuffle_vector(alone, zeros, first_lane)
                term = builder.fmul(repeated, across, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for row, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), stretch(out, row, column), align=8)


small_product: Callable[[Matrix, Matrix, Matrix, int], None] = (
    _plain_product if numba.config.DISABLE_JIT else _tiled_product
)
