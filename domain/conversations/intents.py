"""The few kinds of message that need no knowledge, and the sign that one leans on the messages before it."""

import re
import unicodedata
from enum import StrEnum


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
    r"(?<![不别])(?<!不[用要想])(?:[转轉]接?|找|叫|换|接|我要|我需要)一?[下个]?(?:人工|真人)(?!智能|费|成本)"
    rf"|(?<!don t want to )(?:(?:talk|speak|chat) (?:to|with)|(?:transfer|connect) me (?:to|with)|get me) "
    rf"(?:an? )?{_PERSON_EN}\b"
)
_LEANS_BACK = re.compile(
    r"[它这那這]|[他她]们?|该|刚才|刚刚|上面|前面|之前|还有|继续|然后|详细|呢$|^为什么$"
    r"|\b(?:it|its|they|them|their|this|that|these|those|there|one|ones|earlier|before|above|again|else|more"
    r"|also|just|(?:what|how) about)\b|^(?:and|but|so|then)\b|^why$"
)


def intent_of(message: str) -> Intent | None:
    words = _words(message)
    if _ASKS_FOR_PERSON.search(words):
        return Intent.PERSON
    if len(words) > 40:
        return None
    return next((intent for intent, pattern in _WHOLE_MESSAGE.items() if pattern.fullmatch(words)), None)


def leans_back(message: str) -> bool:
    """Errs towards yes, which costs one short model call; a wrong no would search for half a question."""
    words = _words(message)
    return len(words.encode()) <= 15 or _LEANS_BACK.search(words) is not None


def _words(message: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", message).casefold()))
