"""The table and the chart of a comparison."""

from __future__ import annotations

from typing import Any

from .workloads import ALL

OURS = "coterie"

# Where a job has a plain floor: its multiply-adds (a float64 one counts 2), its products of 8-bit
# integers, or its bytes moved.
FLOORS = {
    "pdist": ("multiply_adds", 2 * 8000**2 / 2 * 64),
    "cdist-euclidean": ("multiply_adds", 5000**2 * 256),
    "cdist-manhattan": ("multiply_adds", 2 * 5000**2 * 64),
    "cdist-gower": ("bytes", 4000**2 * 8),
    "cdist-jaccard": ("bytes", 4000**2 * 8),
    "kmeans-noise": ("products", 31 * 60_000 * 256 * 128),
    "kmeans-table": ("bytes", 31 * 1_000_000 * 16 * 8),
    "kmedoids-matrix": ("bytes", 2 * 8000**2 * 8),  # checked, then each row tried
    "dbscan-cosine": ("products", 10_000**2 / 2 * 384),
    "neighbors-sentences": ("products", 50_000**2 / 2 * 384),
    "neighbors-queries": ("products", 90_000 * 5000 * 384),
    "silhouette-euclidean": ("multiply_adds", 2 * 30_000**2 / 2 * 16),
    "tree-average-matrix": ("bytes", 4 * 12_000**2 / 2 * 8),  # checked, read, copied, merged
    "tree-centroid-matrix": ("bytes", 4 * 12_000**2 / 2 * 8),
}


def fastest_peer(entrants: dict[str, Any]) -> str | None:
    peers = [name for name in entrants if name != OURS]
    return min(peers, key=lambda name: entrants[name]["seconds"], default=None)


def table(results: dict[str, Any], limits: dict[str, float]) -> str:
    limits = limits | {"products": 4 * limits["multiply_adds"]}  # with VNNI, four to a lane
    kernels = {
        name
        for entrants in results.values()
        for run in entrants.values()
        for name in run["kernels"]
    }
    lines = [
        f"The peers' OpenBLAS ran its {' and '.join(sorted(kernels))} kernels.",
        f"The machine's limits: {limits['multiply_adds'] / 1e9:.0f} billion float32 multiply-adds "
        f"a second, and {limits['bytes'] / 1e9:.0f} GB/s from memory.\n",
        "| Workload | Input | Seconds | MB | Fastest peer | Its MB | Speed-up | Answer | Limit |",
        "| --- | --- | ---: | ---: | --- | ---: | ---: | ---: | ---: |",
    ]
    for name, entrants in results.items():
        ours, workload, rival = entrants[OURS], ALL[name], [""] * 4
        if peer := fastest_peer(entrants):
            theirs = entrants[peer]
            difference = ours["figure"] / theirs["figure"] - 1
            rival = [
                peer.partition(".")[0],
                f"{theirs['mb']:.0f}",
                f"{theirs['seconds'] / ours['seconds']:,.1f}x",
                "same" if abs(difference) < 5e-5 else f"{difference:+.2%}",
            ]
        share = ""
        if name in FLOORS:
            kind, amount = FLOORS[name]
            limit = {"multiply_adds": "FMA", "products": "8-bit", "bytes": "memory"}[kind]
            share = f"{amount / limits[kind] / ours['seconds']:.0%} {limit}"
        cells = [name, workload.about, f"{ours['seconds']:.2g}", f"{ours['mb']:.0f}", *rival, share]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def chart(results: dict[str, Any]) -> Any:
    from matplotlib.figure import Figure

    ratios = {
        f"{name} ({peer.partition('.')[0]})": entrants[peer]["seconds"] / entrants[OURS]["seconds"]
        for name, entrants in results.items()
        if (peer := fastest_peer(entrants))
    }
    labels = sorted(ratios, key=ratios.__getitem__)
    figure = Figure((7.5, 1 + 0.16 * len(labels)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(labels, [ratios[label] - 1 for label in labels], left=1, color="#0072B2")
    axes.bar_label(bars, [f"{ratios[label]:,.1f}x" for label in labels], padding=3, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlabel="Speed-up over the fastest peer (1 is a tie)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(x=0.12, y=0.01)
    axes.set_xlim(left=min(1, *ratios.values()) / 2)  # room for the label of a loss
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    return figure
