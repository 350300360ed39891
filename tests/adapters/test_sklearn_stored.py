"""Estimators that a release pickled give the same answers, and can be fitted anew."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from stored_estimators import EXAMPLES, FOLDER, answers
from support import same_partition

FILES = sorted(FOLDER.glob("estimators-*.pickle"))
if np.__version__.startswith("1."):  # the later files hold a random generator of NumPy 2
    FILES = FILES[:1]
STORED = [
    pytest.param(name, *fit, id=f"{path.stem}-{name}")
    for path in FILES
    for name, fit in pickle.loads(path.read_bytes()).items()
]


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
@pytest.mark.parametrize(("name", "model", "expected"), STORED)
def test_what_a_release_pickled_still_predicts(name, model, expected):
    X, kind, params = EXAMPLES[name]
    for _ in range(2):  # the second time, with whatever predicting has cached
        found = answers(model, X)
        for method, answer in expected.items():
            np.testing.assert_allclose(found[method], answer, rtol=1e-6, atol=1e-7)
        model = pickle.loads(pickle.dumps(model))
    assert repr(model).startswith(kind)
    np.testing.assert_equal({key: model.get_params()[key] for key in params}, params)
    anew = clone(model).fit(X)
    if hasattr(anew, "labels_"):  # all that an estimator without `predict` has to show
        assert same_partition(model.labels_, anew.labels_)
    assert anew.n_features_in_ == model.fit(X).n_features_in_ == X.shape[1]
