"""Keeps traced programs on disk. JAX's own cache spares a process the compiling, but not the tracing before it."""

import contextlib
import functools
import hashlib
import zlib
from collections.abc import Callable, Iterable
from typing import Any

import flax
import jax
import jax.export

from dst_jax.cache import cache_folder, code_hash

# Taken now, since the files may be upgraded under a running process.
_VERSIONS = code_hash(), jax.__version__, flax.__version__


def stored_jit(function: Callable[..., Any], static: int, records: Iterable[type]) -> Callable[..., Any]:
    """`jax.jit` with the first arguments static, which their `repr` must identify. It may return these named tuples."""
    for record in records:
        _register(record)

    @functools.wraps(function)
    def stored(*arguments: Any) -> Any:
        fixed, (arrays, tree) = arguments[:static], jax.tree.flatten(arguments[static:])
        shapes = [jax.ShapeDtypeStruct(array.shape, array.dtype) for array in arrays]
        flat = jax.jit(lambda *arrays: function(*fixed, *jax.tree.unflatten(tree, arrays)))
        identity = function.__module__, function.__qualname__, fixed, tree, shapes
        program = _kept(identity, lambda: jax.export.export(flat)(*shapes).serialize())
        # Read back even when new, or JAX's cache would take the next process's program for another.
        return jax.export.deserialize(program).call(*arrays)

    return jax.jit(stored, static_argnums=range(static))


def _kept(identity: object, trace: Callable[[], bytearray]) -> bytearray:
    """A file that is missing, damaged or cannot be written costs only time."""
    name = hashlib.sha256(ascii((identity, _VERSIONS, jax.default_backend(), jax.config.values)).encode()).hexdigest()
    with contextlib.suppress(OSError, zlib.error):
        return bytearray(zlib.decompress((cache_folder("traced") / name).read_bytes()))
    program = trace()
    with contextlib.suppress(OSError):
        (cache_folder("traced") / name).write_bytes(zlib.compress(program))
    return program


@functools.cache
def _register(record: type) -> None:
    jax.export.register_namedtuple_serialization(record, serialized_name=f"{record.__module__}.{record.__name__}")
