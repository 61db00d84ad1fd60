"""The judging page's server. Everything lies below a judge's own link."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse, PlainTextResponse
from pydantic import BaseModel

from capstudy.errors import InputError
from capstudy.human.answer_files import imported_answers
from capstudy.human.protocols import PROTOCOLS
from capstudy.human.responses import Judge, ResponseStore
from capstudy.human.rounds import Round

log = logging.getLogger(__name__)
PAGE = Path(__file__).with_name("page")
_LARGEST_REQUEST = 10_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    # The link is the judge's password.
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Reply(BaseModel):
    item: str
    choices: tuple[str, ...] = ()


def make_app(rounds: Sequence[Round]) -> FastAPI:
    app = FastAPI(openapi_url=None)
    stores = {ResponseStore(issued): imported_answers(issued) for issued in rounds}

    def find(token: str) -> tuple[ResponseStore, Judge]:
        for store in stores:
            if judge := store.judge(token):
                return store, judge
        raise HTTPException(404, "This link is not valid. Ask for a new one.")

    Seat = Annotated[tuple[ResponseStore, Judge], Depends(find)]

    @app.middleware("http")
    async def guard(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        size = request.headers.get("content-length", "")
        if request.method == "POST" and not (size.isdecimal() and int(size) <= _LARGEST_REQUEST):
            return PlainTextResponse("The request is too large, or does not state its size.", 413)
        response = await proceed(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(InputError)
    def unusable(request: Request, error: InputError) -> Response:
        log.error("Error: %s", error)
        return PlainTextResponse("The server cannot use its records.", 503)

    @app.get("/")
    def front() -> Response:
        return PlainTextResponse("Open the link that you were sent.")

    @app.get("/judge/{token}/")
    def page(seat: Seat) -> Response:
        return FileResponse(PAGE / "judge.html")

    @app.get("/judge/{token}/judge.{suffix}")
    def asset(seat: Seat, suffix: str) -> Response:
        if suffix not in ("css", "js"):
            raise HTTPException(404)
        return FileResponse(PAGE / f"judge.{suffix}")

    @app.get("/judge/{token}/photographs/{name}")
    def photograph(seat: Seat, name: str) -> Response:
        store, judge = seat
        if not store.was_assigned(judge, name):
            raise HTTPException(404)
        # The bytes alone: a file's date would tell a check's photograph from the others.
        return Response(
            (store.round.folder / "photographs" / name).read_bytes(), media_type="image/jpeg"
        )

    @app.post("/judge/{token}/next")
    def state(seat: Seat) -> dict[str, Any]:
        store, judge = seat
        return {
            "protocol": PROTOCOLS[judge.protocol]._asdict(),
            **store.progress(judge, stores[store])._asdict(),
        }

    @app.post("/judge/{token}/answer")
    def answer(seat: Seat, reply: Reply) -> dict[str, Any]:
        store, judge = seat
        if fault := store.round.fault(reply.item, reply.choices):
            raise HTTPException(422, fault)
        if not store.record(judge, reply.item, reply.choices):
            raise HTTPException(409, "That item is not open for you.")
        return state(seat)

    @app.post("/judge/{token}/undo")
    def undo(seat: Seat, reply: Reply) -> dict[str, Any]:
        store, judge = seat
        store.undo(judge, reply.item)
        return state(seat)

    return app
