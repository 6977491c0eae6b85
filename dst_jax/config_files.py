"""Turns a config file and command-line overrides into a validated `Config`."""

import ast
import inspect
import runpy
from collections.abc import Mapping
from pathlib import Path

import pydantic
from ml_collections import ConfigDict

from dst_jax import configs
from dst_jax.config import Config
from dst_jax.errors import UserError, unknown_name


def load_config(reference: str, overrides: Mapping[str, str]) -> Config:
    """`reference` is a file or a built-in config's name, with an optional ":variant"."""
    path, variant = _locate(reference)
    try:
        get_config = runpy.run_path(str(path))["get_config"]
        if variant and not inspect.signature(get_config).parameters:
            raise UserError(f"{path} has no variants, so {variant!r} means nothing.")
        settings: ConfigDict = get_config(variant) if variant else get_config()
        for name, text in overrides.items():
            _override(settings, name, text)
        return Config.model_validate(settings.to_dict())
    except pydantic.ValidationError as error:
        problems = (f"config.{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
        raise UserError("; ".join(problems).replace("Value error, ", "") + ".") from error
    except UserError:
        raise
    except Exception as error:  # The file is the user's own code, so it can fail in any way.
        raise UserError(f"{path} must define a get_config() that returns a ConfigDict, but: {error!r}") from error


def config_name(reference: str) -> str:
    """Turns "configs/geex_multiwoz.py:paper" into "geex_multiwoz-paper"."""
    path, variant = _locate(reference)
    return f"{path.stem}-{variant}" if variant else path.stem


def _locate(reference: str) -> tuple[Path, str]:
    file, colon, variant = reference.rpartition(":")
    if not (colon and variant.isidentifier()):
        file, variant = reference, ""
    if Path(file).expanduser().is_file():
        return Path(file).expanduser(), variant
    built_in = {path.stem: path for path in Path(configs.__file__).parent.glob("[!_]*.py")}
    if file not in built_in:
        raise UserError(f"The config {file} is neither a file nor one of: {', '.join(sorted(built_in))}.")
    return built_in[file], variant


def _override(settings: ConfigDict, name: str, text: str) -> None:
    known = _flattened(settings)
    if name not in known:
        raise unknown_name("setting", name, known)
    value: object = text
    if isinstance(known[name], tuple):
        try:
            value = ast.literal_eval(f"[{text.strip('()[]')}]")
        except (ValueError, SyntaxError) as error:
            raise UserError(f"config.{name} must be numbers with commas between them, not {text!r}.") from error
    # `Config` converts the text, and names the setting if it cannot.
    with settings.ignore_type():
        settings[name] = value


def _flattened(settings: ConfigDict, prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in settings.items():
        flat |= _flattened(value, f"{prefix}{key}.") if isinstance(value, ConfigDict) else {prefix + key: value}
    return flat
