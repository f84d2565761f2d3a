"""A saved warning with a known threshold, in the format of the first release."""

import json


def saved_alarm(path, signal, *, above, weight=1):
    """It sounds on a day when `weight` times the signal's excess over `above` is positive."""
    term = {"signal": signal, "summary": "level", "centre": above, "scale": 1, "weight": weight}
    formula = {"base": 0, "shrinkage": 1, "offset": 0, "alarm_score": 0, "terms": [term]}
    saved = {
        **{"format": "longtown-warning", "version": 1, "source": "s", "trained_on": {}},
        **{"worlds": 99, "outcome": "collapse", "horizon": 9, "within": 3, "by_day": {}},
        **{"verdicts": {"rolling": "skill"}, "rolling": formula},
    }
    path.write_text(json.dumps(saved))
    return str(path)
