"""Agreement between raters."""

from collections.abc import Sequence

import numpy as np

from ..values import Floats


def interval_alpha(units: Sequence[Floats]) -> float:
    """Krippendorff's alpha for interval data. Each unit is one item's two or more values. NaN if none vary."""
    values = np.concatenate(units)
    within = sum(len(unit) * unit.var(ddof=1) for unit in units) / len(values)
    return float(1 - within / values.var(ddof=1)) if np.ptp(values) else np.nan
