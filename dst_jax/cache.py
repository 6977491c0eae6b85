"""Where downloads, prepared data and compiled programs are kept between runs."""

import hashlib
import os
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    root = Path(os.environ.get("DST_JAX_CACHE") or platformdirs.user_cache_dir("dst-jax"))
    folder = root.expanduser().absolute() / name
    # Prepared data holds people's conversations, so the folder is its owner's alone.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def code_hash() -> str:
    """Changes whenever a Python file of the package does."""
    digest = hashlib.sha256()
    # In a checkout, three of the package's folders are links.
    for folder, subfolders, names in os.walk(Path(__file__).parent, followlinks=True):
        subfolders.sort()
        for name in sorted(names):
            if name.endswith(".py"):
                digest.update(Path(folder, name).read_bytes())
    return digest.hexdigest()
