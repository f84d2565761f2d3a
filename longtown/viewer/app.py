"""The web application: the API, the page, and the guard around both."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from longtown.errors import BadInput, LongtownError
from longtown.version import __version__
from longtown.viewer import api_routes, page_routes, study_routes
from longtown.viewer.charts import vega_script
from longtown.viewer.guard import Guard
from longtown.viewer.parameters import as_json
from longtown.viewer.read_only import ReadOnlyStore

PAGE = Path(__file__).with_name("page")


def make_app(store: ReadOnlyStore, guard: Guard, warning: str | None = None) -> FastAPI:
    # Windows may call .js plain text, which browsers refuse as a module.
    mimetypes.add_type("text/javascript", ".js")
    # FastAPI's own documentation pages load scripts from another host.
    app = FastAPI(
        title="Longtown viewer",
        version=__version__,
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
    )
    app.state.store, app.state.warning = store, warning
    app.middleware("http")(guard)
    app.include_router(api_routes.router)
    app.include_router(page_routes.router)
    app.include_router(study_routes.router)

    @app.exception_handler(LongtownError)
    def explain(_: Request, error: LongtownError) -> Response:
        missing = str(error).startswith("There is no ")
        status = 404 if missing else 400 if isinstance(error, BadInput) else 503
        return as_json({"error": str(error)}, status)

    @app.exception_handler(RequestValidationError)
    def name_the_parameter(_: Request, error: RequestValidationError) -> Response:
        faults = (f"{fault['loc'][1]}: {fault['msg']}." for fault in error.errors())
        return as_json({"error": " ".join(faults)}, 400)

    @app.exception_handler(HTTPException)
    def word_like_the_others(_: Request, error: HTTPException) -> Response:
        return as_json({"error": f"{error.detail}."}, error.status_code)

    @app.get("/vega.js", include_in_schema=False)
    def vega() -> Response:
        return Response(vega_script(), media_type="text/javascript")

    app.mount("/", StaticFiles(directory=PAGE, html=True))
    return app
