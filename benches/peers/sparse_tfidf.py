"""`tables.tfidf` by a sparse product on all cores. It needs `pip install scikit-learn sparse_dot_topn`."""

import os

import numpy as np
from public_data import lines
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn
from timing import ALL_CORES, median_seconds, report


def best_five(places: list[str]) -> object:
    """Return each place's five best among all."""
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    vectors = vectorizer.fit_transform(places)
    return sp_matmul_topn(vectors, vectors.T, 5, sort=True, n_threads=len(os.sched_getaffinity(0)))


if __name__ == "__main__":
    names = lines("strings/places.txt.gz")
    report(
        "places", median_seconds(lambda: best_five(names), 1, warm_up=False) * 1e3, "ms", ALL_CORES
    )
