from domain.conversations.intents import Intent
from domain.knowledge.search import Hit
from domain.text import Language

FALLBACK: dict[Language, str] = {
    "zh": "抱歉，我无法从现有资料中确认这个问题的答案。您可以换个说法再问，或者联系人工客服。",
    "en": "Sorry, I cannot confirm the answer from the information I have. "
    "You could put the question another way, or ask our support team.",
}

FIXED: dict[Intent, dict[Language, str]] = {
    Intent.GREETING: {"zh": "您好！请问有什么可以帮您？", "en": "Hello! How can I help?"},
    Intent.THANKS: {
        "zh": "很高兴为您服务，还有问题请随时告诉我。",
        "en": "Happy to help. Ask any time if there is something else.",
    },
    Intent.PERSON: {
        "zh": "好的，我来为您申请人工客服。",
        "en": "Of course. I will ask for a member of our support team.",
    },
}


_UNSURE: dict[Language, str] = {
    "zh": "我不确定下面的内容能否解答您的问题：\n\n",
    "en": "I am not sure that this answers your question:\n\n",
}


def quotation(hit: Hit, language: Language, *, sure: bool) -> list[str]:
    """In lines, so that it streams like any other reply."""
    if language == "zh":
        source = f"来源：{hit.source}" + (f"，第 {hit.page} 页" if hit.page else "")
    else:
        source = f"Source: {hit.source}" + (f", page {hit.page}" if hit.page else "")
    caveat = [] if sure else [_UNSURE[language]]
    return [*caveat, *hit.content.splitlines(keepends=True), f"\n\n{source}"]
