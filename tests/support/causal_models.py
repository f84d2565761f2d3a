"""The textbook causal models, as the data of their TOML files."""


def vote(yes, no, needed):
    variables = {f"v{i}": {"actual": int(i < yes)} for i in range(yes + no)}
    return {"outcome": f"{' + '.join(variables)} >= {needed}", "variables": variables}


def fire(joiner):
    variables = {"lightning": {"actual": 1}, "match": {"actual": 1}}
    return {
        "outcome": "fire == 1",
        "variables": variables | {"fire": {"equation": f"lightning {joiner} match"}},
    }


def rocks():
    return {
        "outcome": "shattered",
        "variables": {
            "suzy": {"actual": 1},
            "billy": {"actual": 1},
            "suzy_hits": {"equation": "suzy"},
            "billy_hits": {"equation": "billy and not suzy_hits"},
            "shattered": {"equation": "suzy_hits or billy_hits"},
        },
    }


def investment(*choices):
    variables = {
        name: {"equation" if isinstance(choice, str) else "actual": choice}
        | {"agent": name, "default": 1}
        for name, choice in zip("ABC", choices, strict=True)
    }
    return {"outcome": "A + B + C < 2", "variables": variables}


def firing_squad():
    shooters = {f"s{i}": {"actual": 1, "agent": f"shooter {i}"} for i in range(10)}
    live = {"actual": 3, "values": list(range(10)), "background": True}
    for name, shooter in shooters.items():
        shooter["knew"] = [other for other in shooters if other != name]
    return {
        "outcome": " or ".join(f"live == {i} and s{i}" for i in range(10)),
        "variables": shooters | {"live": live},
    }
