"""The few kinds of message that need no knowledge, and the sign that one leans on the messages before it."""

import re
from enum import StrEnum

from domain.text import bare_words


class Intent(StrEnum):
    GREETING = "greeting"
    THANKS = "thanks"
    PERSON = "person"


_PERSON_EN = r"(?:human(?: being| agent)?|(?:real |live )?(?:person|agent)|representative|operator|someone)"

# Each must match the whole message: "你好，怎么退货" and "人工客服几点下班" are questions.
_WHOLE_MESSAGE = {
    Intent.GREETING: re.compile(
        r"(?: ?(?:[你您]好|哈[喽啰]|嗨|在[吗么嗎不]|有人[吗嗎]|(?:早上|上午|中午|下午|晚上)好|亲"
        r"|hi|hello|hey|good (?:morning|afternoon|evening))(?:[啊呀]| there)?)+"
    ),
    Intent.THANKS: re.compile(
        r"(?: ?(?:(?:非常)?(?:谢谢|謝謝|感谢|多谢)[你您]?|好的|好|嗯|收到|明白|知道|再见|拜拜"
        r"|thanks(?: a lot)?|thank you(?: (?:very|so) much)?|okay|ok|got it|great|goodbye|bye)[了啦]?)+"
    ),
    Intent.PERSON: re.compile(rf"(?:人工|真人)(?:客服|服务)?|客服|(?:an? )?{_PERSON_EN}(?: please)?"),
}
_ASKS_FOR_PERSON = re.compile(
    r"(?:[转轉]接?|找|叫|换|接|我要|我需要)一?[下个]?(?:人工|真人)"
    r"(?:客服|服务|坐席)?(?:处理|解决|聊)?[吧吗啊呀]?(?: |$)"
    rf"|(?:(?:talk|speak|chat) (?:to|with)|(?:transfer|connect) me (?:to|with)|get me) (?:an? )?{_PERSON_EN}\b"
)
# Before such words, these turn the request into a refusal, or into a question about the rules.
_NOT_ASKING = re.compile(
    r"(?:不[用要想必]?|不需要|别|无需|没有?|(?<!我)需要|必须|一定要|是否|非得)$"
    r"|\b(?:(?:not|don t|no) (?:\w+ )?(?:\w+ to )?|without |must i |(?:do|should|will) i (?:have to |need to )?)$"
)
_LEANS_BACK = re.compile(
    r"[它这那這]|[他她]们?|该|刚才|刚刚|上面|前面|之前|还有|继续|然后|详细|呢$|^为什么$"
    r"|\b(?:it|its|they|them|their|this|that|these|those|there|one|ones|earlier|before|above|again|else|more"
    r"|also|just|(?:what|how) about)\b|^(?:and|but|so|then)\b|^why$"
)


def intent_of(message: str) -> Intent | None:
    words = bare_words(message)
    if any(not _NOT_ASKING.search(words[: found.start()][-30:]) for found in _ASKS_FOR_PERSON.finditer(words)):
        return Intent.PERSON
    if len(words) > 40:
        return None
    return next((intent for intent, pattern in _WHOLE_MESSAGE.items() if pattern.fullmatch(words)), None)


def leans_back(message: str) -> bool:
    """Errs towards yes, which costs one short model call; a wrong no would search for half a question."""
    words = bare_words(message)
    return len(words.encode()) <= 15 or _LEANS_BACK.search(words) is not None
