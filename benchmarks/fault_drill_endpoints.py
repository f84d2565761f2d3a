"""Does a failing endpoint change a world or escape its bill, and can a malformed reply crash one?

python -m benchmarks.fault_drill_endpoints
"""

import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from longtown.experiments.runs.lifecycle import run
from tests.support.endpoint import TRANSPORT_FAULTS, Endpoint
from tests.support.malformed import digest_reply, malformed_replies


@dataclass
class Drill:
    calm_hash: str | None
    rough_hash: str | None
    actions: int
    requests: int
    failed: int
    kinds_of_fault: int
    tokens_reported: int
    tokens_paid_for: int


def transport_drill(model: str, agents: int, days: float, faults: list[str], seed: int) -> Drill:
    """One town twice: on a sound endpoint, and on one that fails 30% of its requests."""
    rough = Endpoint(delay=(0, 0.02), fault_rate=0.3, faults=faults, seed=seed)
    retries = {"backoff_seconds": 0.002, "timeout_seconds": 5}
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        for endpoint in Endpoint(), rough:
            with endpoint:
                world = {"agents": agents, "days": days, "seed": seed, "retries": retries}
                # At a dollar a token, the run's cost is the number of tokens that it counted.
                world["endpoints"] = {model: {"price": {"input": 1e6, "output": 1e6}}}
                db = Path(folder, "drill.db")
                runs.append(run(world, model=model, api_base=endpoint.url, db=db))
    return Drill(
        runs[0].state_hash,
        runs[1].state_hash,
        runs[1].actions,
        len(rough.requests),
        len(rough.failed),
        len(set(map(id, rough.failed))),
        rough.tokens_reported,
        round(runs[1].cost_usd or 0),
    )


def main() -> None:
    for model in "openai/loop", "anthropic/loop":
        drill = transport_drill(model, 5, 1, list(TRANSPORT_FAULTS), seed=1)
        print(
            f"{model}: {drill.failed} of {drill.requests} requests failed, in "
            f"{drill.kinds_of_fault} of {len(TRANSPORT_FAULTS)} ways; {drill.actions} actions; "
            f"hash {drill.rough_hash}, and without faults {drill.calm_hash}; "
            f"{drill.tokens_reported:,} tokens reported, {drill.tokens_paid_for:,} counted"
        )
        if drill.rough_hash != drill.calm_hash:
            raise SystemExit("The faults changed the world.")
        if drill.tokens_paid_for != drill.tokens_reported:
            raise SystemExit("The run did not count what the server reported.")
    outcomes = Counter(map(digest_reply, malformed_replies(seed=0, count=100_000)))
    print(f"{outcomes.total():,} malformed replies raised nothing: {dict(outcomes)}")


if __name__ == "__main__":
    main()
