"""Estimators that a release pickled give the same answers, and can be fitted anew."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from stored_estimators import EXAMPLES, FOLDER, answers


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
@pytest.mark.parametrize("name", EXAMPLES)
def test_what_0_2_0_pickled_still_predicts(name):
    model, expected = pickle.loads((FOLDER / "estimators-0.2.0.pickle").read_bytes())[name]
    X, kind, params = EXAMPLES[name]
    for again in model, pickle.loads(pickle.dumps(model)):
        found = answers(again, X)
        for method, answer in expected.items():
            np.testing.assert_allclose(found[method], answer, rtol=1e-6, atol=1e-7)
    assert repr(model).startswith(kind)
    np.testing.assert_equal({key: model.get_params()[key] for key in params}, params)
    assert len(clone(model).fit_predict(X)) == len(model.fit_predict(X)) == 8
