from dataclasses import dataclass

from litestar.openapi.spec import OpenAPIMediaType, OpenAPIResponse, OpenAPIType, Operation, Schema

_TEXT = Schema(type=OpenAPIType.STRING)
_PROBLEM = Schema(
    type=OpenAPIType.OBJECT,
    properties={"code": _TEXT, "message": _TEXT, "details": Schema(type=OpenAPIType.OBJECT)},
    required=["code", "message"],
)
_STREAMING = {"generateReply", "runRagExperimentStream"}


@dataclass
class DescribedOperation(Operation):
    """Litestar would describe its own errors, which no caller ever sees, and knows nothing of our streams."""

    def __post_init__(self) -> None:
        responses = {status: response for status, response in (self.responses or {}).items() if status < "400"}
        answer = responses.get("200")
        if self.operation_id in _STREAMING and isinstance(answer, OpenAPIResponse) and answer.content:
            answer.content["text/event-stream"] = OpenAPIMediaType(_TEXT)
        problem = {"application/json": OpenAPIMediaType(_PROBLEM)}
        self.responses = responses | {"default": OpenAPIResponse("An error", content=problem)}
