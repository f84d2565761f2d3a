"""Retrieval by embeddings. Vectors are entities, so they are hashed, stored and resumed."""

from array import array
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from longtown.world.inputs import Request, Steps
from longtown.world.state import Entity

EMBEDDING = "embedding"
_BATCH = 96
# The best match scores like three words that no other memory holds.
_BEST_MATCH = 200


@dataclass(eq=False)
class Vector(Entity):
    """`id` is "agent:memory". It is removed when its memory is archived."""

    table = "vector"
    agent: str
    memory: int
    packed: str  # Signed bytes, in base 64.


def embed(texts: Sequence[str]) -> Steps[dict[str, str]]:
    """Each text's packed vector. Those that the service could not give are left out."""
    packed = {}
    for start in range(0, len(texts), _BATCH):
        batch = list(texts[start : start + _BATCH])
        answer = yield Request(EMBEDDING, {"texts": batch})
        for text, vector in zip(batch, answer.get("vectors", ()), strict=False):
            largest = max(map(abs, vector)) or 1
            signed = array("b", [round(value * 127 / largest) for value in vector])
            packed[text] = b64encode(signed).decode()
    return packed


def nearness(queries: Sequence[str], vectors: Iterable[Vector]) -> dict[int, int]:
    """Each memory's score: the best for the nearest to the queries, none from the median down."""
    import numpy as np

    alike = [vector for vector in vectors if len(vector.packed) == len(queries[0])]
    if not alike:
        return {}
    rows = [b64decode(packed) for packed in (*queries, *(vector.packed for vector in alike))]
    matrix = np.frombuffer(b"".join(rows), np.int8).reshape(len(rows), -1).astype(np.int64)
    # Sums are of whole numbers, and a square root is rounded alike on every machine.
    lengths = np.sqrt((matrix * matrix).sum(axis=1)).astype(np.int64) + 1
    units = matrix * 4096 // lengths[:, None]
    cosines = (units[len(queries) :] @ units[: len(queries)].sum(axis=0)).tolist()
    median, best = sorted(cosines)[(len(cosines) - 1) // 2], max(cosines)
    return {
        vector.memory: _BEST_MATCH * (cosine - median) // (best - median)
        for vector, cosine in zip(alike, cosines, strict=True)
        if cosine > median
    }
