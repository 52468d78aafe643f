from itertools import groupby

from domain.models.chat import LlmRequest


def messages_of(request: LlmRequest) -> list[dict[str, str]]:
    """Strictly alternating and opened by the user, as many servers' chat templates insist."""
    turns = [
        {"role": role, "content": "\n\n".join(message.content for message in run)}
        for role, run in groupby(request.messages, key=lambda message: message.role)
    ]
    opening = [] if turns[0]["role"] == "user" else [{"role": "user", "content": "…"}]
    return [{"role": "system", "content": request.instructions}, *opening, *turns]
