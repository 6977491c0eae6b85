"""A stateless JSON interface to `Tracker.step`."""

import asyncio
import dataclasses
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from typing import Literal

import pydantic
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from dst_jax.dialogue import Span, State
from dst_jax.errors import UserError
from dst_jax.tracker import Tracker

MAX_REQUEST_BYTES = 2**20
# A few steps side by side fill the gaps in each other's use of the cores. More would only contend.
STEPS_AT_ONCE = 4


class StepRequest(pydantic.BaseModel, extra="forbid"):
    user: str = pydantic.Field(description="What the user said.")
    system: str = pydantic.Field("", description="What the system said before that.")
    state: State = pydantic.Field({}, description="The state after the previous turn.")
    history: list[tuple[str, str]] = pydantic.Field([], description="Earlier [system, user] pairs, oldest first.")


class SlotUpdate(pydantic.BaseModel):
    operation: Literal["extract", "generate", "null"]
    value: str | None
    confidence: float
    span: Span | None = pydantic.Field(description="Offsets count Unicode code points.")


class StepResponse(pydantic.BaseModel):
    state: State
    updates: dict[str, SlotUpdate]
    truncated: bool


class Health(pydantic.BaseModel):
    status: Literal["ok"] = "ok"
    slots: tuple[str, ...]


class Problem(pydantic.BaseModel):
    detail: str


def make_app(tracker: Tracker) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other sites.
    app = FastAPI(title="dst-jax", docs_url=None, redoc_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_REQUEST_BYTES)
    page = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    threads = ThreadPoolExecutor(STEPS_AT_ONCE)

    @app.post("/step", responses={422: {"model": Problem}})
    async def step(request: StepRequest) -> StepResponse:
        """Tracks one turn."""
        started = threads.submit(tracker.step, request.state, request.system, request.user, request.history)
        result = await asyncio.wrap_future(started)
        updates = {
            slot: SlotUpdate.model_validate(dataclasses.asdict(update) | {"operation": update.operation.name.lower()})
            for slot, update in result.updates.items()
        }
        return StepResponse(state=result.state, updates=updates, truncated=result.truncated)

    @app.get("/health")
    async def health() -> Health:
        """Answers once the model is ready, with the slots that it knows."""
        return Health(slots=tracker.slots)

    @app.get("/", include_in_schema=False)
    async def index() -> HTMLResponse:
        return HTMLResponse(page)

    @app.exception_handler(UserError)
    async def refuse(request: Request, error: UserError) -> JSONResponse:
        return _problem(str(error))

    # The default handler echoes the input, and fails on input that JSON cannot hold, such as NaN.
    @app.exception_handler(RequestValidationError)
    async def refuse_malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return _problem(f"{'.'.join(map(str, first['loc']))}: {first['msg']}")

    return app


def _problem(detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="backslashreplace").decode()}, status_code=422)
