"""Flax modules, losses and decoding: arrays in, typed records out, and no I/O."""
