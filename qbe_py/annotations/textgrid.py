"""Praat's TextGrid files, long or short, in UTF-8 or UTF-16."""

from pathlib import Path

from qbe_py.annotations.tiers import Interval, Tiers
from qbe_py.errors import InputError


def read_textgrid(path: Path) -> Tiers:
    """The interval tiers."""
    from praatio import textgrid
    from praatio.utilities.errors import PraatioException

    try:
        grid = textgrid.openTextgrid(str(path), True, "silence", "rename")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8 or UTF-16. Save it from Praat as text.") from None
    except (PraatioException, ValueError, LookupError, AttributeError) as error:
        cause = f" ({error})" if isinstance(error, PraatioException) else ""
        raise InputError(f"{path}: not a well-formed TextGrid text file{cause}") from None
    tiers = {}
    for tier in grid.tiers:
        if isinstance(tier, textgrid.IntervalTier):
            tiers[tier.name] = intervals = [Interval(*entry) for entry in tier.entries]
            # praatio stops quietly where a file does. A tier with blank intervals fills its span.
            if not all(i.label for i in intervals) and intervals[-1].end < tier.maxTimestamp - 0.01:
                raise InputError(
                    f"{path}: cut short: tier '{tier.name}' stops at {intervals[-1].end:g} s of "
                    f"{tier.maxTimestamp:g} s, or the last line has no line break"
                )
    return tiers
