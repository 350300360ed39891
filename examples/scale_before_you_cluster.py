"""One column in a large unit decides a whole tree, unless the columns are scaled.

The table is the chemistry of 178 wines from three cultivars (Forina and others; UCI Machine
Learning Repository), which scikit-learn ships. Proline is in the hundreds, and most of the other
twelve columns are below ten.
"""

import warnings

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import load_wine

import coterie as ct

wines, cultivars = load_wine(return_X_y=True, as_frame=True)
names = [f"{'ABC'[cultivar]}{row}" for row, cultivar in cultivars.items()]

with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    raw = ct.agglomerative(wines, names=names)
print("Without scaling:", caught[0].message)
scaled = ct.agglomerative(wines, scale="zscore", names=names)

figure, sides = plt.subplots(1, 2, figsize=(11, 18), layout="constrained")
for ax, title, tree in zip(sides, ("Raw", 'scale="zscore"'), (raw, scaled), strict=True):
    table = pd.crosstab(
        tree.cut(k=3).labels, cultivars, rownames=["cluster"], colnames=["cultivar"]
    )
    agreeing = table.max(axis=1).sum()
    print(f"\n{title}: {agreeing} of {len(wines)} wines are of their cluster's main cultivar")
    print(table)
    tree.plot(3, max_leaves=len(wines), orientation="right", ax=ax).set_title(title)
    ax.tick_params(axis="y", labelsize=6)
figure.savefig("wines.png")
print("\nThe two dendrograms are in wines.png; a name starts with its cultivar, A to C.")
