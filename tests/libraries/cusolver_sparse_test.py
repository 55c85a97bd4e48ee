"""cusolverSp and cusolverRf against dense matrices in NumPy, on random patterns."""

from ctypes import Structure, c_double, c_float

import numpy as np
import pytest
from bindings import LETTERS, assert_close, cuda, cusolverrf, cusolversp, cusparse, managed, numbers, random

INVALID_VALUE, ZERO_PIVOT = 3, 10
handle, general, buffer = cusolversp.new("Create"), cusparse.new("CreateMatDescr"), managed(np.zeros(4096))
each_precision = pytest.mark.parametrize("letter", LETTERS)


def indices(values):
    return managed(values, np.int32)


def result(dtype=np.int32):
    return np.array(77, dtype)


def real(letter, value):
    return c_float(value) if letter in "SC" else c_double(value)


def whole(letter, value):
    """A complex number by value, in the letter's precision."""
    part = type(real(letter, 0))
    return type("Complex", (Structure,), {"_fields_": [("x", part), ("y", part)]})(value.real, value.imag)


def scalar(letter, value):
    return whole(letter, value) if letter in "CZ" else real(letter, value.real)


def scattered(letter, rows, columns=None):
    """Well conditioned, with its large entries off the diagonal."""
    shape = (rows, columns or rows)
    small = numbers(LETTERS[letter], *shape) * (random.random(shape) < 3 / rows)
    return random.permutation(small + 20 * np.eye(*shape)).astype(small.dtype)


def definite(letter, order):
    a = scattered(letter, order)
    return a.conj().T @ a / 16


def csr(matrix):
    """The count, description, values, offsets and columns."""
    is_kept = matrix != 0
    offsets, columns = indices([0, *is_kept.sum(1).cumsum()]), indices(is_kept.nonzero()[1])
    return len(columns), general, managed(matrix[is_kept]), offsets, columns


def pattern(matrix):
    count, description, _, *rest = csr(matrix)
    return count, description, *rest


def expanded(values, offsets, columns):
    matrix = np.zeros((len(offsets) - 1,) * 2, values.dtype)
    matrix[np.repeat(range(len(matrix)), np.diff(offsets)), columns] = values
    return matrix


def from_entries(order, rows, columns, values):
    """What csr() gives, for a matrix that is too large to be dense."""
    places = np.lexsort((columns, rows))
    offsets = indices(np.searchsorted(rows[places], range(order + 1)))
    return len(rows), general, managed(values[places], float), offsets, indices(columns[places])


@each_precision
@pytest.mark.parametrize("name", ["luHost", "qrHost", "qr", "cholHost", "chol"])
@pytest.mark.parametrize("reorder", range(4))
def test_a_system(letter, name, reorder):
    a = definite(letter, 60) if "chol" in name else scattered(letter, 60)
    b, x, singular = numbers(a.dtype, 60), numbers(a.dtype, 60), result()
    given = np.tril(a) + np.triu(scattered(letter, 60), 1) if "chol" in name and not reorder else a
    cusolversp.call(f"{letter}csrlsv{name}", handle, 60, *csr(given), b, real(letter, 1e-3), reorder, x, singular)
    assert singular == -1
    assert_close(a @ x, b)


@pytest.mark.parametrize(("name", "reorder"), [("luHost", 2), ("chol", 3), ("qr", 1), ("qr", 2), ("cholHost", 1)])
def test_a_shuffled_chain_that_would_take_80_gigabytes_if_it_were_dense(name, reorder):
    order = 100_000
    place, x, singular = random.permutation(order), managed(np.zeros(order)), result()
    rows, columns = np.r_[place, place[1:], place[:-1]], np.r_[place, place[:-1], place[1:]]
    values, expected = np.where(rows == columns, 4, -1), random.normal(size=order)
    b, matrix = managed(np.bincount(rows, values * expected[columns])), from_entries(order, rows, columns, values)
    cusolversp.call(f"Dcsrlsv{name}", handle, order, *matrix, b, c_double(0), reorder, x, singular)
    assert_close(x, expected)


@each_precision
@pytest.mark.parametrize("dependent", [[], [3, 11]])
def test_least_squares_leave_out_dependent_columns(letter, dependent):
    a, rank = scattered(letter, 50, 20), result()
    a[:, dependent] = a[:, [0]] - a[:, [1]] * np.arange(len(dependent))
    b, x, order, norm = numbers(a.dtype, 50), numbers(a.dtype, 20), indices([0] * 20), result(a.real.dtype)
    cusolversp.call(f"{letter}csrlsqvqrHost", handle, 50, 20, *csr(a), b, real(letter, 1e-2), rank, x, order, norm)
    assert (rank, sorted(order), sorted(order[rank:])) == (20 - len(dependent), list(range(20)), dependent)
    assert_close(a @ x, a @ np.linalg.lstsq(a, b, 1e-5)[0])
    assert_close(norm, np.linalg.norm(a @ x - b))


@each_precision
@pytest.mark.parametrize("place", ["", "Host"])
def test_the_eigenpair_near_a_guess(letter, place):
    a = definite(letter, 30)
    value, vector, expected = numbers(a.dtype, 1), numbers(a.dtype, 30), np.linalg.eigvalsh(a)[-1]
    guess = (scalar(letter, expected + 0.02), numbers(a.dtype, 30))
    cusolversp.call(f"{letter}csreigvsi{place}", handle, 30, *csr(a), *guess, 200, real(letter, 1e-6), value, vector)
    assert_close([*value, np.linalg.norm(vector)], [expected, 1])
    assert_close(a @ vector, value * vector)


def test_a_guess_that_is_an_eigenvalue():
    a, value, vector = np.triu(numbers(float, 4, 4), 1) + np.diag([1, 2, 3, 4]), numbers(float, 1), numbers(float, 4)
    cusolversp.Dcsreigvsi(handle, 4, *csr(a), c_double(3), vector, 9, c_double(1e-9), value, vector)
    assert_close([*value, np.linalg.norm(vector)], [3, 1])
    assert_close(a @ vector, 3 * vector)


@each_precision
@pytest.mark.parametrize(("low", "high"), [(-99 - 99j, 99 + 99j), (0.3 - 9j, 30 + 11j), (-25 - 0.01j, 25 + 0.01j)])
def test_counting_eigenvalues(letter, low, high):
    a, count = scattered(letter, 40), result()
    cusolversp.call(f"{letter}csreigsHost", handle, 40, *csr(a), whole(letter, low), whole(letter, high), count)
    z = np.linalg.eigvals(a.astype(complex))
    assert count == sum((low.real < z.real) & (z.real < high.real) & (low.imag < z.imag) & (z.imag < high.imag))


def ordered(name, a):
    order = indices([-1] * len(a))
    cusolversp.call(f"Xcsr{name}Host", handle, len(a), *pattern(a), *[None] * (name == "metisnd"), order)
    assert sorted(order) == list(range(len(a)))
    return a[np.ix_(order, order)]


def grid(side):
    line, order = 2 * np.eye(side) - np.eye(side, k=1) - np.eye(side, k=-1), random.permutation(side * side)
    return (np.kron(line, np.eye(side)) + np.kron(np.eye(side), line))[np.ix_(order, order)]


def test_the_band_of_two_shuffled_grids_is_as_wide_as_their_side():
    rows, columns = ordered("symrcm", np.kron(grid(12), np.eye(2))).nonzero()
    assert max(rows - columns) == 12


@pytest.mark.parametrize("name", ["symmdq", "symamd", "metisnd"])
def test_orders_by_degree_keep_the_fill_small(name):
    assert np.count_nonzero(np.linalg.cholesky(ordered(name, grid(24)))) < 24**3 / 2
    arrow = 500 * np.eye(400)
    arrow[0, 1:] = arrow[1:, 0] = 1
    assert np.count_nonzero(np.linalg.cholesky(ordered(name, arrow))) == 799


def test_an_order_by_degree_finishes_one_branch_of_the_elimination_tree_before_the_next():
    below = np.tril(np.linalg.cholesky(ordered("symamd", grid(12))), -1) != 0
    parents = below.argmax(axis=0)[:-1]
    assert all(max(parents[child:parent]) == parent for child, parent in enumerate(parents))


@pytest.mark.parametrize("empty", [0, 3])
def test_a_diagonal_without_zeros(empty):
    a, order, count = scattered("D", 80), indices([0] * 80), result()
    a[:empty] = 0
    cusolversp.DcsrzfdHost(handle, 80, *csr(a), order, count)
    assert sorted(order) == list(range(80))
    assert count == np.count_nonzero(a[order].diagonal()) == 80 - empty


def test_permuting_moves_the_map_with_the_entries():
    a, p, q = scattered("D", 30), indices(random.permutation(30)), indices(random.permutation(30))
    count, _, values, *arrays = csr(a)
    places = indices(range(count))
    cusolversp.XcsrpermHost(handle, 30, 30, count, general, *arrays, p, q, places, buffer)
    np.testing.assert_equal([values[places], *arrays], csr(a[np.ix_(p, q)])[2:])
    p[0] = p[1]
    assert cusolversp.status("XcsrpermHost", handle, 30, 30, count, general, *arrays, p, q, places, buffer)


def analysed(letter, method, place, a):
    info, sides = cusolversp.new(f"CreateCsr{method}Info{place}"), a.shape[: 1 + (method == "qr")]
    cusolversp.call(f"Xcsr{method}Analysis{place}", handle, *sides, *pattern(a), info)
    cusolversp.call(f"{letter}csr{method}BufferInfo{place}", handle, *sides, *csr(a), info, result(int), result(int))
    return info


def lu(letter, a, threshold):
    """P, Q, and the values, offsets and columns of L and of U."""
    info, counts, n = analysed(letter, "lu", "Host", a), (result(), result()), len(a)
    cusolversp.call(f"{letter}csrluFactorHost", handle, n, *csr(a), info, real(letter, threshold), buffer)
    cusolversp.XcsrluNnzHost(handle, *counts, info)
    p, q = indices([0] * n), indices([0] * n)
    lower, upper = ((numbers(a.dtype, count), indices([0] * (n + 1)), numbers(np.int32, count)) for count in counts)
    cusolversp.call(f"{letter}csrluExtractHost", handle, p, q, general, *lower, general, *upper, info, buffer)
    cusolversp.DestroyCsrluInfoHost(info)
    return p, q, lower, upper


@each_precision
@pytest.mark.parametrize("threshold", [1, 0.25])
def test_the_factors_of_lu(letter, threshold):
    a = scattered(letter, 40)
    p, q, lower, upper = lu(letter, a, threshold)
    assert max(abs(lower[0])) <= 1 / threshold
    assert_close((expanded(*lower) + np.eye(40)) @ expanded(*upper), a[np.ix_(p, q)])


@each_precision
@pytest.mark.parametrize("place", ["", "Host"])
def test_qr_of_a_shifted_matrix_leaves_the_residual_in_b(letter, place):
    a = scattered(letter, 50, 20)
    info, given, x = analysed(letter, "qr", place, a), numbers(a.dtype, 50), numbers(a.dtype, 20)
    b, shifted = managed(given), a - 3 * np.eye(50, 20)
    cusolversp.call(f"{letter}csrqrSetup{place}", handle, 50, 20, *csr(a), scalar(letter, 3), info)
    cusolversp.call(f"{letter}csrqrFactor{place}", handle, 50, 20, csr(a)[0], b, x, info, buffer)
    assert_close(x, np.linalg.lstsq(shifted, given)[0])
    assert_close(np.linalg.norm(b[20:]), np.linalg.norm(shifted @ x - given))


def test_a_graph_factors_and_solves_anew_after_the_info_is_gone():
    a, b, x, stream = definite("D", 20), numbers(float, 20), numbers(float, 20), cuda.new("StreamCreate")
    own, info, matrix, graph = cusolversp.new("Create"), analysed("D", "chol", "", a), csr(a), np.array(0)
    cusolversp.SetStream(own, stream)
    cuda.start("StreamBeginCapture", stream, 0)
    cusolversp.start("DcsrcholFactor", own, 20, *matrix, info, buffer)
    cusolversp.start("DcsrcholSolve", own, 20, b, x, info, buffer)
    cuda.StreamEndCapture(stream, graph)
    cusolversp.DestroyCsrcholInfo(info)
    executable = cuda.new("GraphInstantiate", int(graph), 0)
    for factor in (2, 4):
        matrix[2][:] *= 2
        cuda.GraphLaunch(executable, stream)
        assert_close(factor * a @ x, b)


def test_steps_out_of_order_and_bad_arrays_on_the_host_are_refused():
    a, b = definite("D", 8), numbers(float, 8)
    info, (count, _, values, offsets, columns) = analysed("D", "chol", "Host", a), csr(a)

    def solve(letter="D", n=8, place="Host"):
        return cusolversp.status(f"{letter}csrcholSolve{place}", handle, n, b, b, info, buffer)

    def factor(*arrays):
        return cusolversp.status("DcsrcholFactorHost", handle, 8, count, general, *arrays, info, buffer)

    assert solve() == INVALID_VALUE
    assert factor(cuda.new("Malloc", 8 * count), offsets, columns) == INVALID_VALUE
    assert factor(values, offsets, indices(columns + 1)) == factor(values, None, columns) == INVALID_VALUE
    assert factor(values, offsets, columns) == solve() == 0
    assert solve("S") == solve(n=7) == solve(place="") == INVALID_VALUE
    cuda.DeviceSynchronize()


def addresses(arrays):
    return managed([array.ctypes.data for array in arrays])


def test_refactoring_a_batch():
    a = scattered("D", 40)
    (p, q, *factors), (count, _, values, *arrays) = lu("D", a, 1), csr(a)
    factors = [part for own, offsets, columns in factors for part in (len(own), offsets, columns, own)]
    members = [managed(values * random.uniform(0.9, 1.1, count)) for _ in range(3)]
    series, positions = cusolverrf.new("Create"), np.zeros(3, np.int32)
    setup = (3, 40, count, *arrays, addresses([values] * 3), *factors)
    assert cusolverrf.status("BatchSetupHost", *setup, q, q, series) == INVALID_VALUE
    cusolverrf.BatchSetupHost(*setup, p, q, series)
    assert cusolverrf.status("BatchRefactor", series) == INVALID_VALUE
    cusolverrf.BatchAnalyze(series)
    members[1][arrays[0][p[0]] : arrays[0][p[0] + 1]] = 0
    cusolverrf.BatchResetValues(3, 40, count, *arrays, addresses(members), p, q, series)
    cusolverrf.BatchRefactor(series)
    assert (cusolverrf.status("BatchZeroPivot", series, positions), *positions) == (ZERO_PIVOT, -1, 0, -1)
    solutions = [managed(np.ones(40)) for _ in members]
    cusolverrf.BatchSolve(series, p, q, 1, buffer, 40, addresses(solutions), 40)
    for member in (0, 2):
        assert_close(expanded(members[member], *arrays) @ solutions[member], 1)


def test_a_small_pivot_is_boosted_or_reported():
    series, report, order, x = cusolverrf.new("Create"), result(), indices([0, 1]), managed([1.0, 2])
    count, _, values, *arrays = csr(np.array([[1e-6, 1], [1, 1]]))
    cusolverrf.SetNumericProperties(series, c_double(1e-3), c_double(0.5))
    cusolverrf.SetupDevice(2, *(count, *arrays, values) * 3, order, order, series)
    cusolverrf.Analyze(series)
    cusolverrf.Refactor(series)
    cusolverrf.GetNumericBoostReport(series, report)
    cusolverrf.Solve(series, order, order, 1, buffer, 2, x, 2)
    assert report == 1
    assert_close([[0.5, 1], [1, 1]] @ x, [1, 2])
    assert cusolverrf.status("Solve", series, order, order, 2, buffer, 2, x, 2) == INVALID_VALUE
    cusolverrf.SetNumericProperties(series, c_double(1e-3), c_double(0))
    cusolverrf.ResetValues(2, count, *arrays, values, order, order, series)
    assert cusolverrf.status("Refactor", series) == ZERO_PIVOT
