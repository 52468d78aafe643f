"""A cell's value as Excel shows it, except that dates are year-month-day, which cannot be misread."""

import re
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

# Dates and times built into East Asian editions of Excel, which files name by number alone.
EAST_ASIAN_FORMATS = dict.fromkeys((*range(27, 37), *range(50, 59)), "yyyy-mm-dd") | dict.fromkeys(
    (32, 33, 34, 35, 55, 56), "h:mm"
)

_TOKEN = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].|General|[0#?][0#?,]*(?:\.[0#?]*)?,*|\.[0#?]+|.', re.IGNORECASE)
_DIGITS = re.compile(r"\.?[0#?]")
_CONDITION_FRACTION_OR_EXPONENT = re.compile(r"\[[<>=]|[?#]/|[0#][Ee][+-]")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def displayed(value: object, pattern: str) -> str:
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            # Excel keeps 15 significant digits; the rest is the noise of binary fractions.
            return _number(Decimal(f"{value:.15g}"), pattern)
        case datetime():
            codes = re.sub(r'"[^"]*"|\[[^]]*]', "", pattern.lower())
            day = value.date().isoformat()[: 10 if "d" in codes or "y" not in codes else 7]
            clock = displayed(value.time(), pattern) if "h" in codes else ""
            return f"{day} {clock}".strip() if "d" in codes or "y" in codes else clock or day
        case time():
            return value.isoformat("seconds" if value.second else "minutes")
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
    return str(value)


def _number(value: Decimal, pattern: str) -> str:
    if pattern == "General" or _CONDITION_FRACTION_OR_EXPONENT.search(pattern):
        return f"{value:f}"
    sections = pattern.split(";")  # for positive, negative and zero values
    chosen = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    tokens = _TOKEN.findall(sections[chosen])
    size = abs(value).scaleb(2 * tokens.count("%"))
    slots = [token for token in tokens if _DIGITS.match(token)]
    digits = _digits(size, "".join(slots))
    shown = ""
    for token in reversed(tokens):
        if _DIGITS.match(token):
            # Several slots, as in 000-0000-0000, fill from the right.
            cut = -len(slots.pop().rstrip(",")) if len(slots) > 1 else 0
            digits, part = digits[:cut], digits[cut:]
        else:
            part = f"{size:f}" if token.lower() in ("general", "@") else _literal(token)
        shown = part + shown
    return ("-" if value < 0 and chosen == 0 else "") + shown.strip()


def _digits(size: Decimal, slot: str) -> str:
    thousands = len(slot) - len(slot.rstrip(","))
    whole, _, fraction = slot.rstrip(",").partition(".")
    rounded = size.scaleb(-3 * thousands).quantize(Decimal(1).scaleb(-len(fraction)), context=_ROUNDING)
    before, _, after = format(rounded, ",f" if "," in whole else "f").partition(".")
    after = after.rstrip("0").ljust(fraction.count("0"), "0")
    before = before.zfill(whole.count("0")) if size or whole.strip("?") else ""
    return f"{before}.{after}" if after else before


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]  # a currency sign and its locale
    return "" if token[0] in "[_*" else token.strip('"').removeprefix("\\")
