"""Totals, averages and the like: rows that sum up a table and are no part of its data.

A word alone decides nothing, since an order, a customer or an operator may be called Total or Max. The row must also
lack what the other rows have, or hold the very figure that the word announces.
"""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

Statistic = Callable[[Sequence[float]], float]
Texts = Sequence[str]


def _spread(values: Sequence[float]) -> float:
    return max(values) - min(values)


def _by_word(words: dict[Statistic, str]) -> dict[str, Statistic]:
    return {word: statistic for statistic, listed in words.items() for word in listed.split()}


_IN_A_PHRASE = _by_word(  # as in 'Grand total' and 'Summe Januar'
    {
        math.fsum: "total totals subtotal subtotals grandtotal sum summe gesamt gesamtsumme zwischensumme insgesamt "
        "ergebnis gesamtergebnis teilergebnis totaux somme totale subtotale suma soma somma totaal subtotaal summa "
        "totalt razem celkem toplam итого всего сумма 合计 总计 小计 总和 共计 汇总 合計 總計 総計 小計 합계 소계 총계",
        statistics.fmean: "average averages avg mean mittelwert durchschnitt moyenne promedio media média gemiddelde "
        "среднее 平均 均值 평균",
        statistics.median: "median médiane mediana 中位数",
        statistics.stdev: "stdev stddev dev deviation standardabweichung écart desviación 标准差",
    }
)
_ALONE = _by_word(
    {
        math.fsum: "σ ∑ overall all",
        statistics.fmean: "ø ave mittel",
        statistics.stdev: "sd std stdabw sigma",
        statistics.variance: "variance var varianz",
        min: "min minimum 最小 最小值",
        max: "max maximum 最大 最大值",
        _spread: "range",
        len: "count n anzahl 计数",
    }
)
_LETTERS = re.compile(r"[^\W\d_]+|∑")
_UNSPACED = re.compile("|".join(word for word in _IN_A_PHRASE if word >= "\u4e00"))
_FEWEST_UNLABELLED = 5  # so many values are not by chance followed by their sum


def announced(text: str) -> Statistic | None:
    """The figure that a label such as 'Total:' or 'Mean (s)' announces."""
    label = text.casefold().partition("(")[0]
    words = _LETTERS.findall(label)
    if unspaced := _UNSPACED.search(label):
        words = [unspaced[0]]
    for word in words[:1] + words[-1:]:
        if word in _IN_A_PHRASE:
            return _IN_A_PHRASE[word]
    if any(character.isdigit() for character in label):
        return None
    return _ALONE.get("".join(words))


def labelled(texts: Texts) -> dict[int, Statistic]:
    """By row, what the labels in a column announce."""
    distinct = set(texts)
    whole = " ".join(distinct).casefold()
    words = set(_LETTERS.findall(whole))
    if words.isdisjoint(_IN_A_PHRASE) and words.isdisjoint(_ALONE) and not _UNSPACED.search(whole):
        return {}
    labels = {text: statistic for text in distinct if (statistic := announced(text))}
    return {row: labels[text] for row, text in enumerate(texts) if text in labels}


class Amount(NamedTuple):
    value: float
    rounding: float  # how far it may be off, given the digits shown


@dataclass
class Amounts:
    """The column that a summary would add up."""

    texts: Texts
    read: Callable[[str], Amount | None]
    summaries: set[int]  # the rows that may be summaries, and so count in none

    @cached_property
    def values(self) -> dict[int, float]:
        """By row, of the ordinary rows."""
        amounts = {text: self.read(text) for text in set(self.texts)}
        rows = ((row, amounts[text]) for row, text in enumerate(self.texts) if row not in self.summaries)
        return {row: amount.value for row, amount in rows if amount}

    def _runs(self, row: int) -> Iterator[list[float]]:
        """The ordinary rows just above, and all of them."""
        above = row - 1
        while above in self.summaries and row - above < 20:
            above -= 1
        run = []
        while above >= 0 and above not in self.summaries:
            if above in self.values:
                run.append(self.values[above])
            above -= 1
        yield run
        if not 20 < row < len(self.texts) - 20:  # a grand total stands at the top or at the foot
            yield list(self.values.values())

    def gives(self, row: int, statistic: Statistic, among: Sequence[float] | None = None) -> bool:
        """Whether the row holds this figure of two or more others."""
        amount = self.read(self.texts[row])
        if amount is None or amount.value == 0:
            return False
        groups = self._runs(row) if among is None else [among]
        return any(
            len(group) > 1 and math.isclose(statistic(group), amount.value, abs_tol=amount.rounding) for group in groups
        )


@dataclass
class RecordRows:
    """Orders or steps of routes, each of which needs certain cells."""

    names: list[Texts]  # the columns that hold names
    lacking: dict[int, bool]  # the rows that cannot be data; True where it is a name that they lack
    kinds: Texts | None  # the product of each order, or the station of each step
    amounts: Texts | None
    read: Callable[[str], Amount | None]
    whole_row: Callable[[int], Texts]
    is_telling: bool  # whether a row that lacks nothing is surely data, as one with a product and an arrival is

    def summaries(self) -> set[int]:
        labels: dict[int, Statistic] = {}
        for column in self.names:
            labels |= labelled(column)
        found = {row for row in self.lacking if row in labels or self._has_label_elsewhere(row)}
        if self.amounts is None:
            return found
        amounts = Amounts(self.amounts, self.read, {*labels, *self.lacking})
        last = len(self.amounts) - 1
        is_nameless = self.lacking.get(last) and not any(column[last] for column in self.names)
        if is_nameless and amounts.gives(last, math.fsum):
            found.add(last)
        if self.is_telling:
            return found
        fitting = self._fitting(amounts, labels)
        if found or any(labels[row] is math.fsum for row in fitting):  # an ordinary row often equals the mean
            found |= fitting
        return found

    def _has_label_elsewhere(self, row: int) -> bool:
        """A misspelt product must not make a total of an order whose customer is Total."""
        if not self.lacking[row]:
            return False
        texts = self.whole_row(row)
        if all(column[row] for column in self.names):
            texts = texts[:1]
        return any(map(announced, texts))

    def _fitting(self, amounts: Amounts, labels: dict[int, Statistic]) -> set[int]:
        """The rows that hold what their label announces: of the table or, if they name one, of a product or station."""
        if self.kinds is None:
            return {row for row, statistic in labels.items() if amounts.gives(row, statistic)}
        sums = [row for row, statistic in labels.items() if statistic is math.fsum]
        if not sums:
            return set()
        by_kind = defaultdict[str, list[float]](list)
        for row, value in amounts.values.items():
            by_kind[self.kinds[row]].append(value)
        return {row for row in sums if amounts.gives(row, math.fsum, by_kind[self.kinds[row]])}


def _words_below_numbers(column: Texts) -> set[int]:
    """The last rows, if they have any words where all the others have a sample's number or a date."""
    end = len(column)
    while end > 0 and column[end - 1][:1].isalpha():
        end -= 1
    if not len(column) / 2 < end < len(column):
        return set()
    if not all(text[:1].isdigit() for text in column[:end]):
        return set()
    return set(range(end, len(column)))


class MeasurementRows:
    """One column of measured values, among others of which nothing is known."""

    def __init__(self, texts: Texts, others: Sequence[Texts], read: Callable[[str], Amount | None]) -> None:
        self._others = others
        self._own_labels = set(labelled(texts))
        self._labels = [labelled(column) for column in others]
        suspects = self._own_labels.union(*self._labels)
        self._amounts = Amounts(texts, read, suspects)
        self._ordinary = [row for row in range(len(texts)) if row not in suspects]
        self._always_filled = [column for column in others if all(column[row] for row in self._ordinary)]

    def summaries(self) -> set[int]:
        found = set(self._own_labels)
        for column, labels in zip(self._others, self._labels, strict=True):
            if labels:
                found |= self._summaries_by(column, labels)
            found |= _words_below_numbers(column)
        return found | self._unlabelled_total(found)

    def _summaries_by(self, column: Texts, labels: dict[int, Statistic]) -> set[int]:
        entries = [column[row] for row in range(len(column)) if row not in labels and column[row]]
        if entries and all(entry[0].isdigit() for entry in entries):  # a word among sample numbers or dates
            return set(labels)
        found = {row for row in labels if self._ordinary and self._has_gap(row)}
        is_remark = not entries and bool(self._always_filled)
        fitting = set()
        names = set()  # such as Max, whose rows mostly hold ordinary values
        for row, statistic in labels.items():
            if row in found:
                continue
            if self._is_figure(row, statistic, is_remark):
                fitting.add(row)
            elif statistic is not math.fsum or len(labels) > len(entries):
                names.add(column[row])
        return found | {row for row in fitting if column[row] not in names}

    def _has_gap(self, row: int) -> bool:
        return any(not column[row] for column in self._always_filled)

    def _is_figure(self, row: int, statistic: Statistic, is_remark: bool) -> bool:
        if statistic is math.fsum:  # also one that is out of date
            amount = self._amounts.read(self._amounts.texts[row])
            if amount is not None and amount.value > 2 * self._largest:
                return True
        if is_remark and statistic in {min, max}:
            return False
        return self._amounts.gives(row, statistic)

    @cached_property
    def _largest(self) -> float:
        return max(self._amounts.values.values(), default=math.inf)

    def _unlabelled_total(self, found: set[int]) -> set[int]:
        """The last value, if it sums up the rest: under no label, or under one in a language not known here."""
        texts = self._amounts.texts
        rows = [row for row in range(len(texts)) if row not in found]
        if len(rows) < 3:
            return set()
        *rest, last = rows
        amounts = Amounts(texts, self._amounts.read, {*found, last})
        values = list(amounts.values.values())
        has_gap = any(not column[last] and all(column[row] for row in rest) for column in self._others)
        if (has_gap or len(rest) >= _FEWEST_UNLABELLED) and amounts.gives(last, math.fsum, values):
            return {last}
        if has_gap and amounts.gives(last, statistics.fmean, values):
            return {last}
        return set()
