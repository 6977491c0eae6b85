"""Process-wide tuning. Only the commands apply it: a library leaves its host's process alone."""

import ctypes
import platform

import jax

from dst_jax.cache import cache_folder

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def tune_process() -> None:
    if not jax.config.jax_compilation_cache_dir:  # type: ignore[attr-defined]
        jax.config.update("jax_compilation_cache_dir", str(cache_folder("compiled")))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
    if platform.libc_ver()[0] == "glibc":
        # On a CPU, XLA allocates its scratch memory anew for every call. By default glibc hands
        # blocks that large back to the kernel, and faulting them in again takes a sixth of a step.
        for option, value in ((_M_ARENA_MAX, 1), (_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, 2**31 - 1)):
            ctypes.CDLL(None).mallopt(option, value)
