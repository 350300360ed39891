import contextlib
import copy
import dataclasses
import datetime as dt
import decimal
import enum
import io
import json
import os
import pickle
import sys
import uuid
import zoneinfo

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from stored_results import EXAMPLES, FOLDER, NUMBERS, TABLE
from support import column

import coterie as ct
from coterie._core.result import Result
from coterie._storage import Record, record, restore
from coterie._storage.state import FORMAT


@pytest.fixture
def path(tmp_path):
    return tmp_path / "result.npz"


def fitted(name):
    X, call = EXAMPLES[name]
    return call(X)


def assert_same(found, expected, rtol=0):
    if dataclasses.is_dataclass(expected):
        assert type(found) is type(expected)
        for field in dataclasses.fields(expected):
            assert_same(getattr(found, field.name), getattr(expected, field.name), rtol)
    elif isinstance(expected, tuple):
        assert len(found) == len(expected)
        for pair in zip(found, expected, strict=True):
            assert_same(*pair, rtol)
    elif np.asarray(expected).dtype.kind == "f":
        assert_allclose(found, expected, rtol=rtol, atol=rtol)
    else:
        assert_array_equal(found, expected)


def assert_predicts_its_labels(result, name):
    if hasattr(result, "predict") and hasattr(result, "labels"):
        assert_array_equal(result.predict(EXAMPLES[name][0]), result.labels)


@pytest.mark.parametrize("name", EXAMPLES)
def test_round_trips(name, path):
    result = fitted(name)
    assert_predicts_its_labels(result, name)  # fills any caches
    result.save(path)
    for again in ct.load(path), pickle.loads(pickle.dumps(result)), copy.deepcopy(result):
        assert_same(again, result)
        assert (again, hash(again)) == (result, hash(result))
        assert repr(again) == repr(result)
        assert_predicts_its_labels(again, name)
        fields = [getattr(again, field.name) for field in dataclasses.fields(again)]
        assert not any(field.flags.writeable for field in fields if isinstance(field, np.ndarray))


STORED = [
    (folder.name, file.stem)
    for folder in sorted(pickled.parent for pickled in FOLDER.glob("*/all.pickle"))
    for file in sorted(folder.glob("*.npz"))
]
FORMAT_1 = [name for folder, name in STORED if folder == "format-1"]


@pytest.mark.parametrize(("folder", "name"), STORED)
def test_what_a_release_stored_still_opens(folder, name):
    result = ct.load(FOLDER / folder / f"{name}.npz")
    assert_same(pickle.loads((FOLDER / folder / "all.pickle").read_bytes())[name], result)
    assert_predicts_its_labels(result, name)
    assert type(result).__name__ in repr(result)


def test_format_2_still_opens():
    stored = ct.load(FOLDER / "format-2/evaluation.npz")
    assert stored.sizes.tolist() == [2.5, 4]
    assert stored.sse == pytest.approx(1.6)


def test_format_1_keeps_scaling_categories_and_names():
    means = ct.load(FOLDER / "format-1/kmeans.npz")
    assert_allclose(sorted(means.centers.tolist()), [[1, 37.5], [11, 862.5]])
    assert means.names.tolist() == TABLE.index.tolist()
    assert means.predict(pd.DataFrame({"y": [860, 5000], "x": [11, 0]})).tolist() == [
        means.labels[4],
        -1,
    ]
    centers = ct.load(FOLDER / "format-1/kprototypes.npz").centers
    assert {"red", "blue"} <= set(centers.colour)
    assert centers["size"].dtype == TABLE["size"].dtype


def test_every_result_has_an_example():
    public = [getattr(ct, name) for name in ct.__all__]
    results = {
        kind.__name__ for kind in public if isinstance(kind, type) and issubclass(kind, Result)
    }
    assert results <= {type(fitted(name)).__name__ for name in EXAMPLES}


def test_results_that_differ_are_unequal():
    results = [fitted(name) for name in EXAMPLES]
    assert [results.index(result) for result in results] == list(range(len(results)))
    means = fitted("kmeans")
    assert means == fitted("kmeans")
    assert means != dataclasses.replace(means, distances=means.distances * 2)
    assert means != dataclasses.replace(means, names=np.array([pd.NA] * len(means.labels)))


def test_file_objects():
    result, file = fitted("kprototypes"), io.BytesIO()
    result.save(file)
    file.seek(0)
    assert ct.load(file) == result
    assert not file.closed


def test_migration(monkeypatch):
    class Ball(Record):
        diameter: float
        colour: str = "red"

        @classmethod
        def _migrate(cls, fields, version):
            return {"diameter": 2 * fields["size"]["radius"]}

    monkeypatch.setitem(record.RECORDS, "Ball", Ball)
    old = json.dumps(["record", "Ball", {"size": ["record", "Retired", {"radius": 1.5}]}])
    assert restore(2, old, {}, []) == Ball(diameter=3.0, colour="red")
    with pytest.raises(ValueError, match="diameter has the wrong type"):
        restore(2, old.replace("1.5", '"wide"'), {}, [])
    with pytest.raises(ValueError, match="Retired"):
        restore(FORMAT, old, {}, [])


def test_names_of_every_ordinary_type(path):
    paris = zoneinfo.ZoneInfo("Europe/Paris")
    names = [
        *["é\0\ud800", "", b"\xff", 2**80, -0.5, float("inf"), True, None, ("a", (1, None))],
        *[frozenset([1]), decimal.Decimal("1.10"), uuid.UUID(int=5), dt.date(2020, 2, 29)],
        *[
            dt.datetime(2020, 10, 25, 2, 30, tzinfo=paris, fold=1),
            dt.time(1, 2),
            dt.timedelta(1, 2),
        ],
        *[pd.Timestamp(10**18 + 1, tz=paris), pd.Timedelta(5), pd.Period("2020Q1"), pd.NA, pd.NaT],
        *[pd.Interval(0.5, 2.0), np.datetime64("2020-01"), np.float32(0.1)],
    ]
    ct.kmeans(column(range(len(names))), 2, names=names).save(path)
    assert list(map(repr, ct.load(path).names)) == list(map(repr, names))


def test_binned_categories_and_odd_column_names(path):
    frame = pd.DataFrame({("a", 1): pd.cut(NUMBERS.y, 3), ("a", 2): NUMBERS.x})
    result = ct.kprototypes(frame, 2, seed=0)
    result.save(path)
    pd.testing.assert_frame_equal(ct.load(path).centers, result.centers)
    assert_array_equal(ct.load(path).predict(frame), result.labels)


def gap(x, y):
    return abs(x[0] - y[0])


def test_a_metric_function_is_pickled_or_given_again(path):
    X = column([0, 1, 8, 9])
    result = ct.kmedoids(X, 2, metric=gap, seed=0)
    result.save(path)
    assert_array_equal(pickle.loads(pickle.dumps(result)).predict(X), result.labels)
    assert_array_equal(ct.load(path, metric=gap).predict(X), result.labels)
    assert_array_equal(ct.load(path).labels, result.labels)
    with pytest.raises(ValueError, match="metric=the_function"):
        ct.load(path).predict(X)


class Suit(enum.Enum):
    CLUBS, HEARTS = 1, 2


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    fitted("tree").save(path)
    before, strange = path.read_bytes(), ct.kmeans(column([0, 1]), 2, names=list(Suit))
    with pytest.raises(TypeError, match="type Suit"):
        strange.save(path)
    assert list(pickle.loads(pickle.dumps(strange)).names) == list(Suit)

    def fill_the_disk(file, **members):
        file.write(b"PK")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match=r"No space.*result\.npz"):
        fitted("kmeans").save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")
def test_saving_keeps_the_path_its_mode_and_its_link(tmp_path):
    private, link = tmp_path / "private", tmp_path / "link"
    private.touch(0o600)
    link.symlink_to(private)
    fitted("tree").save(str(link))
    assert link.is_symlink()
    assert private.stat().st_mode & 0o777 == 0o600
    assert isinstance(ct.load(private), ct.Tree)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_saving_writes_into_a_pipe(path):
    os.mkfifo(path)
    result = ct.kmeans(column([0, 1]), 2)  # small enough for the pipe's buffer
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        result.save(path)
        assert path.is_fifo()
        assert ct.load(io.BytesIO(reader.read())) == result


def test_truncated_or_flipped_files(path):
    result = fitted("kmeans")
    result.save(path)
    whole = path.read_bytes()
    for size in range(0, len(whole), 97):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="damaged"):
            ct.load(path)
        path.write_bytes(whole[:size] + bytes([whole[size] ^ 16]) + whole[size + 1 :])
        with contextlib.suppress(ValueError):  # some bytes of a zip file mean nothing
            assert_same(ct.load(path), result)


def test_foreign_files(path):
    for write in [
        lambda file: np.savez(file, x=np.arange(3)),
        lambda file: np.save(file, np.arange(3)),
        lambda file: pickle.dump(fitted("tree"), file),
        lambda file: np.savez(file, coterie_format=1, coterie_result=np.array([{}], object)),
        lambda file: np.savez(file, coterie_format=1, coterie_result=np.frombuffer(b"3", "u1")),
    ]:
        with path.open("wb") as file:
            write(file)
        with pytest.raises(ValueError, match="not a result that coterie saved"):
            ct.load(path)


def members_of(name):
    with np.load(FOLDER / "format-1" / f"{name}.npz") as members:
        return dict(members)


def test_newer_format(path):
    np.savez(path, **members_of("tree") | {"coterie_format": FORMAT + 1})
    with pytest.raises(ValueError, match=f"format {FORMAT + 1}, from a newer coterie"):
        ct.load(path)


@pytest.mark.parametrize("name", [name for name in FORMAT_1 if "comparison" not in name])
def test_arrays_of_the_wrong_shape_or_type(name, path):
    members = members_of(name)
    for key in sorted(members.keys() - {"coterie_format", "coterie_result"}):
        array = members[key]
        for wrong in [array[1:], array[np.newaxis], array.astype("U3")]:
            if not (key.endswith(("clusters", "neighbors")) and wrong.dtype.kind == "U"):
                np.savez(path, **members | {key: wrong})
                with pytest.raises(ValueError, match="damaged"):
                    ct.load(path)


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("kmeans", "labels", 7),
        ("kmeans", "scaled_centers", np.nan),
        ("bisecting", "split_parents", 5),
        ("kprototypes", "prototypes", 1e9),
        ("kmedoids-matrix", "medoids", 99),
        ("kmedoids-sets", "medoid_rows.columns", 10**9),
        ("dbscan", "core_rows", np.inf),
        ("tree", "linkage", 10**6),
    ],
)
def test_impossible_values(name, key, value, path):
    members = members_of(name)
    np.savez(path, **members | {key: np.full_like(members[key], value)})
    with pytest.raises(ValueError, match="damaged"):
        ct.load(path)


@pytest.mark.parametrize(
    ("field", "value"), [("n_columns", 3), ("metric", "gower"), ("scaling", 1), ("extra", 1)]
)
def test_impossible_schemas(field, value, path):
    members = members_of("dbscan")
    tree = json.loads(members["coterie_result"].tobytes())
    tree[2]["schema"][2][field] = value
    np.savez(path, **members | {"coterie_result": np.frombuffer(json.dumps(tree).encode(), "u1")})
    with pytest.raises(ValueError, match="in its Schema"):
        ct.load(path)
