from litestar import Response, get, head

from adapters.http.call import Call
from application.health import HealthReport
from domain.health import Condition


@get("/ai/health", operation_id="healthCheck")
async def health_check(request: Call) -> Response[HealthReport]:
    report = await request.services.health.report()
    return Response(report, status_code=_status_of(report))


@head("/ai/health", include_in_schema=False)
async def health_status(request: Call) -> Response[None]:
    return Response(None, status_code=_status_of(await request.services.health.report()))


def _status_of(report: HealthReport) -> int:
    return 503 if report.status is Condition.DOWN else 200


@get("/", include_in_schema=False)
async def signpost() -> dict[str, str]:
    return {"name": "Casewright", "api": "/schema/openapi.json", "health": "/ai/health"}
