"""Serve a tracker over HTTP: a JSON step, a health check and a page to try it on."""

import argparse
import logging
import socket

from dst_jax.commands import add_model_argument, load_tracker
from dst_jax.errors import UserError

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s, so only this machine can connect")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s; 0 picks a free one")


def run(arguments: argparse.Namespace) -> int:
    try:
        import uvicorn

        from dst_jax.server.app import make_app
    except ModuleNotFoundError as error:
        raise UserError(f"Serving needs {error.name}. In the checkout, run: pip install '.[serve]'") from error

    tracker = load_tracker(arguments.model)
    try:
        family, _, protocol, _, address = socket.getaddrinfo(arguments.host, None, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server((address[0], arguments.port), family=family)
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on {arguments.host}, port {arguments.port}: {error}") from error
    # Otherwise each reply's body waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(protocol, socket.TCP_NODELAY, 1)
    tracker.warm_up()
    log.info("Serving on http://%s:%d", arguments.host, listener.getsockname()[1])
    uvicorn.Server(uvicorn.Config(make_app(tracker), log_level="warning")).run([listener])
    return 0
