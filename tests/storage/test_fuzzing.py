"""Stored results with one random change are refused, or open and can be used without a crash."""

import contextlib
import io
import json
import random
import warnings

import numpy as np
import pytest
from stored_results import EXAMPLES

import coterie as ct

ROUNDS = 40
NUMBERS = [0, 1, -1, -2, 3, 1000, 2**31, 2**62, -(2**62), 0.5, 1e300, np.inf, np.nan]
ORDINARY_ERRORS = ArithmeticError, AttributeError, LookupError, TypeError, ValueError
NODES = [None, True, "", "gower", [], {}, ["metric"], ["object", 0], ["builtins.tuple"], 10**30]


def slots(node):
    """Each container in a JSON tree, with each of its keys."""
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from slots(node[key])


def with_changed_text(members, rng):
    tree = json.loads(members["coterie_result"].tobytes())
    places = list(slots(tree))
    (node, key), (other, other_key) = rng.choices(places, k=2)
    if rng.random() < 0.1:
        del node[key]
    else:
        copied = json.loads(json.dumps(other[other_key]))
        node[key] = rng.choice([rng.choice(NUMBERS), rng.choice(NODES), copied])
    return members | {"coterie_result": np.frombuffer(json.dumps(tree).encode(), np.uint8)}


def with_changed_array(members, rng):
    key = rng.choice(sorted(members.keys() - {"coterie_result"}))
    array = members[key].copy()
    if rng.random() < 0.3 or array.dtype.kind not in "biuf" or not array.size:
        flat = array.ravel()
        array = rng.choice([flat[:0], flat[1:], flat[::-1], array.T, np.zeros(array.shape, "f")])
    else:
        array.flat[rng.randrange(array.size)] = np.array(rng.choice(NUMBERS)).astype(array.dtype)
    return members | {key: array}


def use(result, X):
    """A value of the right type may yet make no sense. Python may then raise; C must be safe."""
    calls = dict.fromkeys(["predict", "transform", "split", "ordered", "log_density"], (X,))
    calls |= dict.fromkeys(["__repr__", "cophenetic", "to_newick", "recut", "without_noise"], ())
    for name, arguments in calls.items():
        if hasattr(result, name):
            with contextlib.suppress(*ORDINARY_ERRORS):
                getattr(result, name)(*arguments)


@pytest.mark.parametrize("name", EXAMPLES)
def test_one_random_change(name):
    (X, call), rng, file = EXAMPLES[name], random.Random(name), io.BytesIO()
    call(X).save(file)
    members, refused = dict(np.load(io.BytesIO(file.getvalue()))), 0
    with warnings.catch_warnings(action="ignore"):  # of overflow and of unseen categories
        for change in [with_changed_text, with_changed_array] * (ROUNDS // 2):
            np.savez(file := io.BytesIO(), **change(members, rng))
            file.seek(0)
            try:
                result = ct.load(file)
            except ValueError:
                refused += 1
            else:
                use(result, X)
    assert 0 < refused < ROUNDS
