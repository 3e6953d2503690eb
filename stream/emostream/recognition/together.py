"""Several streams' work, done in batches.

A stream's work is a generator that reads like plain code. Where it needs something heavy, it yields
a request and is sent the answer. Requests of one kind and size are answered by a single call.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, TypeVar

Result = TypeVar("Result")

Batched = Callable[[Sequence[Any]], Iterable[Any]]
Job = Generator[tuple[Batched, int, Any], Any, Result]
"""Yields a function from a list of arguments to their answers, a size, and one argument."""


def run_together(jobs: Sequence[Job[Result]]) -> list[Result]:
    """Return each job's result."""
    results: list[Any] = [None] * len(jobs)
    answers: dict[int, Any] = dict.fromkeys(range(len(jobs)))
    while answers:
        batches: dict[tuple[Batched, int], dict[int, Any]] = {}
        for number, answer in answers.items():
            try:
                function, size, argument = jobs[number].send(answer)
            except StopIteration as end:
                results[number] = end.value
            else:
                batches.setdefault((function, size), {})[number] = argument
        answers = {}
        for (function, _), asked in batches.items():
            answers.update(zip(asked, function(list(asked.values())), strict=True))
    return results


def run_alone(job: Job[Result]) -> Result:
    """Return one job's result."""
    return run_together([job])[0]
