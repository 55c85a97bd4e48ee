"""cuSPARSE's block formats and older solvers, against dense matrices in NumPy."""

import numpy as np
import pytest
from bindings import LETTERS, assert_close, cusparse, dominant, managed, numbers, type_of

INDEX_32I, BY_COLUMNS, BY_ROWS, ZERO_PIVOT = 2, 1, 2, 9
BLOCK_PATTERN = np.array([[1, 0, 1], [1, 1, 0], [0, 1, 1]])
handle, general, buffer = cusparse.new("Create"), cusparse.new("CreateMatDescr"), managed(np.zeros(4096))
each_precision = pytest.mark.parametrize("letter", LETTERS)


def indices(values):
    return managed(np.ravel(values), np.int32)


def of_blocks(dtype):
    return (dominant(dtype, 6) * np.kron(BLOCK_PATTERN, np.ones((2, 2)))).astype(dtype)


def compressed(matrix, side=1, is_by_columns=False):
    """The values, offsets and columns of CSR, or of BSR."""
    blocks = matrix.reshape(len(matrix) // side, side, -1, side).swapaxes(1, 2)
    is_kept = blocks.any((2, 3))
    values = (blocks.swapaxes(2, 3) if is_by_columns else blocks)[is_kept]
    return managed(values.ravel()), indices([0, *is_kept.sum(1).cumsum()]), indices(is_kept.nonzero()[1])


def dense(array):
    if array.ndim == 1:
        return cusparse.new("CreateDnVec", len(array), array, type_of(array))
    return cusparse.new("CreateDnMat", *array.shape, len(array), array, type_of(array), BY_COLUMNS)


def bsr(matrix):
    values, offsets, columns = compressed(matrix, 2)
    types = (INDEX_32I, INDEX_32I, 0, type_of(matrix))
    return cusparse.new("CreateBsr", 3, 3, 6, 2, 2, offsets, columns, values, *types, BY_ROWS)


def blocked_ell(matrix):
    """With a third column of blocks that only pads."""
    values = managed(np.pad(matrix[matrix != 0].reshape(6, 4), ((0, 0), (0, 2)), constant_values=7), order="C")
    columns = indices([[*row.nonzero()[0], -1] for row in BLOCK_PATTERN])
    return cusparse.new("CreateBlockedEll", 6, 6, 2, 6, columns, values, INDEX_32I, 0, type_of(matrix))


def sliced_ell(matrix):
    """Two slices of four rows, of which the last two only pad."""
    values, columns = (
        np.pad(part.reshape(6, 4), ((0, 2), (0, 0)), constant_values=-1).reshape(2, 4, 4).swapaxes(1, 2).ravel()
        for part in (matrix[matrix != 0], matrix.nonzero()[1])
    )
    arrays = (indices([0, 16, 32]), indices(columns), managed(values))
    return cusparse.new("CreateSlicedEll", 6, 6, 24, 32, 4, *arrays, INDEX_32I, INDEX_32I, 0, type_of(matrix))


@pytest.mark.parametrize(
    ("letter", "make", "name"),
    [(letter, *product) for letter in LETTERS for product in [(bsr, "SpMV"), (sliced_ell, "SpMV"), (bsr, "SpMM")]]
    + [(letter, blocked_ell, "SpMM") for letter in "SD"],
)
def test_products_in_the_other_formats(letter, make, name):
    dtype, (shape, operations) = LETTERS[letter], ((6,), (0,)) if name == "SpMV" else ((6, 3), (0, 0))
    a, x, y = of_blocks(dtype), numbers(dtype, *shape), numbers(dtype, *shape)
    expected = 2 * a @ x - y
    cusparse.call(name, handle, *operations, dtype(2), make(a), dense(x), dtype(-1), dense(y), type_of(a), 0, buffer)
    assert np.array_equal(y, expected)


def test_a_triangular_system_takes_new_values_and_a_new_diagonal():
    a, x, y = of_blocks(np.float64), numbers(np.float64, 6), numbers(np.float64, 6)
    values, offsets, columns = compressed(a)
    matrix = cusparse.new("CreateCsr", 6, 6, 24, offsets, columns, values, INDEX_32I, INDEX_32I, 0, type_of(a))
    analysis = cusparse.new("SpSV_createDescr")
    system = (handle, 0, np.float64(1), matrix, dense(x), dense(y), type_of(a), 0, analysis)
    cusparse.SpSV_analysis(*system, buffer)
    for part, new, lower in [(0, 3 * values, np.tril(3 * a)), (1, x, np.tril(3 * a, -1) + np.diag(x))]:
        cusparse.SpSV_updateMatrix(handle, analysis, managed(new), part)
        cusparse.SpSV_solve(*system)
        assert_close(lower @ y, x)


@each_precision
@pytest.mark.parametrize("direction", [0, 1])
def test_the_functions_that_take_bsr_as_arrays(letter, direction):
    dtype = LETTERS[letter]
    a, x, y = of_blocks(dtype), numbers(dtype, 6, 3), numbers(dtype, 6, 3)
    blocks, one, zero = (general, *compressed(a, 2, direction), 2), dtype(1), dtype(0)
    cusparse.call(f"{letter}bsrmv", handle, direction, 0, 3, 3, 6, one, *blocks, x, zero, y)
    assert np.array_equal(y[:, 0], a @ x[:, 0])
    cusparse.call(f"{letter}bsrmm", handle, direction, 0, 1, 3, 3, 3, 6, one, *blocks, managed(x.T), 3, zero, y, 6)
    assert np.array_equal(y, a @ x)

    head, analysis = (handle, direction, 1, 3, 6), cusparse.new("CreateBsrsv2Info")
    cusparse.call(f"{letter}bsrsv2_analysis", *head, *blocks, analysis, 0, buffer)
    cusparse.call(f"{letter}bsrsv2_solve", *head, one, *blocks, analysis, x, y, 0, buffer)
    assert_close(np.tril(a).T @ y[:, 0], x[:, 0])
    head, analysis = (handle, direction, 0, 0, 3, 3, 6), cusparse.new("CreateBsrsm2Info")
    cusparse.call(f"{letter}bsrsm2_analysis", *head, *blocks, analysis, 0, buffer)
    cusparse.call(f"{letter}bsrsm2_solve", *head, one, *blocks, analysis, x, 6, y, 6, 0, buffer)
    assert_close(np.tril(a) @ y, x)


@pytest.mark.parametrize("direction", [0, 1])
def test_from_csr_to_bsr_and_back(direction):
    a, count = of_blocks(np.float32), np.array(0, np.int32)
    rows, blocks = compressed(a), compressed(a, 2, direction)
    got_rows, got_blocks = ([managed(0 * array) for array in arrays] for arrays in (rows, blocks))
    cusparse.Xcsr2bsrNnz(handle, direction, 6, 6, general, *rows[1:], 2, general, got_blocks[1], count)
    cusparse.Scsr2bsr(handle, direction, 6, 6, general, *rows, 2, general, *got_blocks)
    cusparse.Sbsr2csr(handle, direction, 3, 3, general, *blocks, 2, general, *got_rows)
    np.testing.assert_equal([count, got_blocks, got_rows], [6, blocks, rows])


@pytest.mark.parametrize("direction", [0, 1])
def test_counting_entries(direction):
    a, each, count = managed(np.triu(numbers(np.float32, 4, 4))), numbers(np.int32, 4), np.array(0, np.int32)
    cusparse.Snnz(handle, direction, 4, 4, general, a, 4, each, count)
    np.testing.assert_equal([count, each], [10, np.count_nonzero(a, 1 - direction)])


def factored(letter, name, a):
    """The factors as one dense matrix, and the status and row of a zero pivot."""
    arrays, analysis, row = compressed(a), cusparse.new(f"CreateCsr{name}02Info"), np.array(0, np.int32)
    for step in ("_analysis", ""):
        cusparse.call(
            f"{letter}csr{name}02{step}", handle, len(a), len(arrays[0]), general, *arrays, analysis, 0, buffer
        )
    result = a.copy()
    result[a != 0] = arrays[0]
    return result, (cusparse.status(f"Xcsr{name}02_zeroPivot", handle, analysis, row), row)


@each_precision
def test_incomplete_factors_multiply_to_the_matrix_on_its_pattern(letter):
    a = of_blocks(LETTERS[letter])
    factors, pivot = factored(letter, "ilu", a)
    assert_close(((np.tril(factors, -1) + np.eye(6)) @ np.triu(factors))[a != 0], a[a != 0])
    assert pivot == (0, -1)
    a = np.tril(a, -1) + np.diag(a.diagonal().real)
    factor, _ = factored(letter, "ic", a)
    assert_close((factor @ factor.conj().T)[a != 0], a[a != 0])


@pytest.mark.parametrize(("name", "last"), [("ilu", 0), ("ilu", 4), ("ic", 3)])
def test_a_missing_or_vanishing_pivot(name, last):
    assert factored("D", name, np.array([[1.0, 2], [2, last]]))[1] == (ZERO_PIVOT, 1)


@each_precision
@pytest.mark.parametrize("name", ["gtsv2", "gtsv2StridedBatch", "gtsvInterleavedBatch", "gpsvInterleavedBatch"])
def test_banded_systems(letter, name):
    dtype, reach = LETTERS[letter], 2 if name.startswith("gp") else 1
    order = "C" if "Interleaved" in name else "F"
    matrices = [np.triu(np.tril(dominant(dtype, 6), reach), -reach) for _ in range(3)]
    diagonals = [
        managed(np.transpose([np.pad(a.diagonal(at), (max(-at, 0), max(at, 0))) for a in matrices]), order=order)
        for at in range(-reach, reach + 1)
    ]
    given = numbers(dtype, 6, 3)
    x = managed(given, order=order)
    head, tail = {"gtsv2": ((6, 3), (6,)), "gtsv2StridedBatch": ((6,), (3, 6))}.get(name, ((0, 6), (3,)))
    cusparse.call(letter + name, handle, *head, *diagonals, x, *tail, buffer)
    for member in range(3):
        assert_close(matrices[0 if name == "gtsv2" else member] @ x[:, member], given[:, member])
