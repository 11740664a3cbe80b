"""Prints the cases a second at which Hypothesis generates a job's inputs and NumPy compares. No kernel runs."""

import sys
import time
from collections.abc import Callable

import numpy
from hypothesis import HealthCheck, Phase, given, settings, strategies
from hypothesis.extra.numpy import arrays
from numpy.typing import NDArray

Array = NDArray[numpy.float32]


def softmax(x: Array) -> Array:
    weights = numpy.exp(x - x.max(axis=-1, keepdims=True))
    result: Array = weights / weights.sum(axis=-1, keepdims=True)
    return result


JOBS: dict[str, tuple[Callable[..., Array], list[tuple[int, ...]]]] = {
    "neg": (numpy.negative, [(64,)]),
    "softmax": (softmax, [(8, 256)]),
    "matmul": (numpy.matmul, [(64, 64), (64, 64)]),
}


def main() -> None:
    function, shapes = JOBS[sys.argv[1]]
    cases = 0

    @settings(
        max_examples=100, database=None, deadline=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    @given(strategies.tuples(*(arrays(numpy.float32, shape) for shape in shapes)))
    def compare(inputs: tuple[Array, ...]) -> None:
        nonlocal cases
        cases += 1
        numpy.testing.assert_allclose(function(*inputs), function(*inputs))

    start = time.monotonic()
    with numpy.errstate(all="ignore"):
        compare()
    print(cases / (time.monotonic() - start))


if __name__ == "__main__":
    main()
