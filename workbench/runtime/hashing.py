"""Fingerprints of inputs. Stored records hold them, so the recipe must not change."""

import json

import numpy as np
import xxhash


def fingerprint(*parts: object) -> str:
    """Hash arrays by shape and value, and anything else by its JSON form."""
    digest = xxhash.xxh3_128()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(json.dumps(part.shape).encode())
            digest.update(np.ascontiguousarray(part, dtype="<f8").reshape(-1).data)
        else:
            digest.update(json.dumps(part).encode())
    return digest.hexdigest()
