"""Real sentence embeddings for the benchmarks: a dictionary's glosses, through a small model.

The glosses are Princeton University's WordNet, from Debian's `wordnet-base`. The model is
all-MiniLM-L6-v2, by Sentence Transformers. The first call downloads it and takes a few minutes.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

WORDNET = Path("/usr/share/wordnet")
STORE = Path(__file__).parents[1] / "out" / "sentences.npy"
REPOSITORY, N_SENTENCES, BATCH = "Xenova/all-MiniLM-L6-v2", 100_000, 128


def _glosses() -> list[str]:
    lines = (line for path in WORDNET.glob("data.*") for line in path.read_text().splitlines())
    glosses = sorted({line.partition("| ")[2].partition(";")[0].strip() for line in lines} - {""})
    if not glosses:
        raise FileNotFoundError(f"there is no WordNet in {WORDNET}; install wordnet-base")
    return [glosses[i] for i in np.random.default_rng(5).permutation(len(glosses))[:N_SENTENCES]]


def _embeddings(texts: list[str]) -> NDArray[Any]:
    """The mean of each text's token vectors, at unit length."""
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokenizer.enable_padding()
    network = InferenceSession(hf_hub_download(REPOSITORY, "onnx/model_quantized.onnx"))
    sums = np.empty((len(texts), 384), np.float32)
    shortest_first = np.argsort([len(text) for text in texts])  # so that little is padded
    for first in range(0, len(texts), BATCH):
        rows = shortest_first[first : first + BATCH]
        encoded = tokenizer.encode_batch([texts[row] for row in rows])
        ids, mask = np.array([(text.ids, text.attention_mask) for text in encoded]).swapaxes(0, 1)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        sums[rows] = np.einsum("itc,it->ic", network.run(None, inputs)[0], mask.astype(np.float32))
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def sentences(n: int) -> NDArray[Any]:
    """n x 384, in float32."""
    if not STORE.exists():
        STORE.parent.mkdir(exist_ok=True)
        np.save(STORE, _embeddings(_glosses()))
    return np.array(np.load(STORE, mmap_mode="r")[:n])
