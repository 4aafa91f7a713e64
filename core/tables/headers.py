"""What a column's title says: its name, and the unit of the times below it."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from floorsweep.core.errors import InputError
from floorsweep.core.times import UNITS


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_MORE_UNITS = {
    "ms": "msec msecs millis millisecond milliseconds 毫秒",
    "s": "sek sekunde sekunden seconde secondes seg segundo segundos secondi сек 초",
    "min": "mn minuten minuto minutos minuti мин 分鐘 분",
    "h": "std stunde stunden heure heures hora horas ore uur uren ч час часы часов 小時 时 時",
    "d": "tage tagen jour jours día días dias giorni dagen дни дней 日",
    "w": "wks woche wochen semaines semanas 週",
}
_UNITS = UNITS | {word: UNITS[unit] for unit, words in _MORE_UNITS.items() for word in words.split()}
_SHORT = _set("s m h d w seg ore std")  # these can also be a station's letter or another word
_ORDINARY = _set("second day week")  # as in 'second pass' and 'day shift'
_FOREIGN_UNITS = _set("tmu cmin dmh hundredths centiminutes μs usec ns month months year years shifts")
_PER = _set("/ per pro je par por 每")
_IN = _set("( in en em")
_PIECES = _set(
    "pc pcs pce piece pieces part parts unit units item items ea each job cycle op batch stk st stück pièce pieza 件 个"
)
_MANY = _set("hundred thousand dozen hundert tausend 百 千")
_LOTS = _set("lot order los 批")
_RATES = _set("rate speed throughput output hourly uph pph jph ppm spm cph leistung cadence 产能 产量")
_HARMLESS = _PIECES | _PER | _set("avg average mean planned actual net standard ist soll")
_OF_A_UNIT = _IN | _PER | _PIECES | _UNITS.keys()  # as in 'in hours per piece'
_TIME_WORD = re.compile(r"t|ct|.*(time|zeit|dauer)|duration|arrival|due|.*(时间|時間|工时|节拍|周期)")

_BRACKETS = str.maketrans("[{【〔]}】〕", "(((())))")
_NOISE = re.compile(r"['’]s\b|\bw/o?|\bm/c\b|秒表")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_GLUED = re.compile(  # words that are cut out of longer ones, as in RUNHRS and Arbeitsstunden
    r"hours?(?!ly)|hrs|(?:milli)?seconds|minutes|stunden|sekunden|minuten|(?<=[a-z]{3})(?:secs?|mins)\b"
    r"|(?:(?<=time)|(?<=zeit)|(?<=run)|(?<=mach)|(?<=setup)|(?<=cycle)|(?<=std)|(?<=per))(?:hr|ms|std|min|days)\b"
    r"|(?:(?<=s)|(?<=sec)|(?<=min)|(?<=hr))per(?=hour|hr|min|sec|p[aic]|unit|\d)"
    r"|小[时時]|分[钟鐘]|毫?秒|[天每件个百千]"
)
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[/:()]")
_HOURS_FIRST = re.compile(r"\b(hh?|hrs?|std) : (mm?|min)\b")
_MINUTES_FIRST = re.compile(r"\b(mm?|min) : (ss?|se[ck])\b")


@lru_cache(4096)
def words(title: str) -> tuple[str, ...]:
    """In lower case, with brackets, slashes and colons as words of their own."""
    text = unicodedata.normalize("NFKC", title[:200]).translate(_BRACKETS)
    text = _NOISE.sub(" ", _HUMP.sub(" ", text).casefold().replace("_", " "))
    return tuple(_WORD.findall(_GLUED.sub(r" \g<0> ", text)))


def squeezed(title: str) -> str:
    """A title without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", title).casefold())


def stem(title: str, has_unit: bool) -> str:
    """A squeezed title without the remark in brackets after it and, if it may have one, without its unit."""
    kept = list(words(title))
    if "(" in kept[1:]:
        del kept[kept.index("(", 1) :]
    if has_unit:
        while len(kept) > 1 and kept[-1] in _OF_A_UNIT:
            kept.pop()
    return squeezed("".join(kept))


def unit_named(text: str) -> float | None:
    """The minutes in the unit that is the whole of this text."""
    return _UNITS.get(squeezed(text))


def is_about_units(title: str) -> bool:
    return squeezed(title).endswith(("unit", "units", "uom", "ofmeasure", "einheit", "unité", "unidad", "单位"))


def unit_in_caption(caption: str) -> str | None:
    """The unit in a text above the header, such as 'Hours' or 'All times in hours', unless it is minutes."""
    for word in _in_context(caption):
        is_announced = word.before in _IN | {":"} and word.after in {"", ")", *_PER}
        is_alone = not word.before and not word.after and word.text not in _SHORT | _ORDINARY
        if (is_announced or is_alone) and _UNITS.get(word.text, 1) != 1:
            return word.text
    return None


class _Word(NamedTuple):
    """A word of a title, with the two before it and the two after it."""

    earlier: str
    before: str
    text: str
    after: str
    later: str


def _in_context(title: str) -> list[_Word]:
    padded = ("", "", *words(title), "", "")
    return [_Word(*padded[start : start + 5]) for start in range(len(padded) - 4)]


@dataclass(frozen=True)
class Unit:
    """What a title says of the numbers below it."""

    length: float | None = None  # in minutes
    doubt: str = ""  # why they cannot be read until the user names the unit
    clock: float | None = None  # the minutes in the first part of 1:30


def unit_of(title: str) -> Unit:
    """Raises an `InputError` if the column holds something other than the time of one piece."""
    context = _in_context(title)
    _refuse_rates(context)
    if _HOURS_FIRST.search(" ".join(words(title))):
        return Unit(doubt="asks for times like 1:30", clock=60)
    if _MINUTES_FIRST.search(" ".join(words(title))):
        return Unit(doubt="asks for times like 1:30", clock=1)
    for word in context:
        if word.text in _FOREIGN_UNITS or _is_scaled(word):
            return Unit(doubt="has a unit that is not known here")
        if word.text in _LOTS and word.before in _PER:
            return Unit(doubt="may give the time of a whole lot, where that of one piece is needed")
    mentions = [word for word in context if word.text in _UNITS]
    lengths = {_UNITS[word.text] for word in mentions if _is_surely_a_unit(word)}
    if len(lengths) > 1:
        return Unit(doubt="names two units")
    if lengths:
        return Unit(lengths.pop())
    for word in mentions:
        is_standard = word.text == "std" and word.after.isalpha()
        if _UNITS[word.text] != 1 and not is_standard:
            return Unit(doubt=f"has '{word.text}', which may or may not be its unit")
    if not mentions and any(word.before == "(" and word.text not in _HARMLESS for word in context):
        return Unit(doubt="has something in brackets that is not a known unit")
    return Unit()


def _is_number(text: str) -> bool:
    return text[:1].isdigit()


def _is_scaled(word: _Word) -> bool:
    """As in '0.01 h' and '1/100 min', but not in 'Op 10 hrs'."""
    if word.text not in _UNITS or not _is_number(word.before):
        return False
    return word.earlier in {"/", "(", "x", "in"} or not word.before.isdigit()


def _is_surely_a_unit(word: _Word) -> bool:
    may_be_minimum = word.text == "min" and not word.before
    if word.text in _ORDINARY or may_be_minimum:
        if word.after == "(":
            return False
        return word.after in {"", ")", "of", *_PER, *_IN} or word.after in _UNITS
    if word.text not in _SHORT:
        return True
    if word.after in _PER:
        return word.later in _PIECES
    if word.after not in {"", ")"}:
        return False
    if word.text == "std":  # the German hour, or the English standard
        if word.before.endswith(("zeit", "dauer")):
            return True
        return word.before in {"", "/", *_IN} and word.earlier != "time"
    return word.text in {"s", "h"} or word.before in {"/", *_IN}


def _refuse_rates(context: list[_Word]) -> None:
    has_time_per_piece = any(word.text in _UNITS and word.after in _PER for word in context)
    for word in context:
        names_a_rate = word.text in _RATES and not has_time_per_piece
        if names_a_rate or _is_per_time(word):
            raise InputError("its title gives a rate, not a time. Add a column with the time per piece and its unit.")
        if _is_per_many(word):
            raise InputError(
                "its title gives the time of many pieces. Add a column with the time per piece and its unit."
            )


def _is_per_time(word: _Word) -> bool:
    """As in 'pcs/h', but not in 'time/h', which is how scientists write a unit."""
    if word.before not in _PER or not (word.text in _UNITS or word.text == "shift"):
        return False
    return word.before != "/" or not _TIME_WORD.fullmatch(word.earlier)


def _is_per_many(word: _Word) -> bool:
    if word.text in {"c", "k"}:  # the trade's letters for a hundred and a thousand
        return word.before in _PER and word.earlier in _UNITS
    is_several = _is_number(word.text) and word.text != "1"
    if word.text not in _MANY and not is_several:
        return False
    if word.before in _PER:
        return not _is_number(word.earlier)
    is_count = word.text in _MANY or word.text.startswith("100") or word.before in {"for", "für"}
    return is_count and word.after in _PIECES
