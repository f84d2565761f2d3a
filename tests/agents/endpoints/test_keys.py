"""No secret is stored, and none goes to an address that was not named for it."""

import shlex
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import longtown
from longtown.agents.consent import require_named
from longtown.agents.endpoints.keys import credentials_for
from longtown.agents.settings import AgentSettings
from longtown.cli.setting_flags import read_settings
from longtown.experiments.runs.tables import TABLES
from tests.support.endpoint import Endpoint
from tests.support.wire import Fault, Said

VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "MY_KEY", "MY_COOKIE")
SECRETS = {name: f"secret-{number}-of-the-user" for number, name in enumerate(VARIABLES)}
WRITTEN_OUT = "session=written-out-7"
ALL_SECRETS = {*SECRETS.values(), WRITTEN_OUT}
TINY = {"agents": 1, "tick_minutes": 1440, "days": 1, "memory": {"reflective": False}}


def secrets_in(text):
    return {secret for secret in ALL_SECRETS if secret in text}


def received_by(server):
    return secrets_in(repr([(each.path, each.headers, each.body) for each in server.requests]))


def quoting_its_headers(asked):
    return Said(f"You sent {asked.headers}", calls=[(name, {}) for name in list(asked.tools)[:1]])


@pytest.fixture
def servers(monkeypatch):
    """Two addresses of the user's, and one that stands in for each provider's own."""
    with ExitStack() as stack:
        names = ("first", "second", "openai", "anthropic")
        made = {name: stack.enter_context(Endpoint(quoting_its_headers)) for name in names}
        for name, secret in SECRETS.items():
            monkeypatch.setenv(name, secret)
        monkeypatch.setenv("OPENAI_BASE_URL", made["openai"].url)
        monkeypatch.setenv("ANTHROPIC_API_BASE", made["anthropic"].url.removesuffix("/v1"))
        yield made


@pytest.fixture
def become_a_stranger(monkeypatch, tmp_path):
    return lambda: monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / uuid4().hex))


ACCESS = st.fixed_dictionaries(
    {
        "provider": st.sampled_from(["openai", "anthropic"]),
        "address": st.sampled_from([None, "first", "second"]),
        "key": st.sampled_from([None, "MY_KEY", "OPENAI_API_KEY"]),
        "cookie": st.sampled_from([None, WRITTEN_OUT, "session=${MY_COOKIE}"]),
    }
)


def named_by(access):
    cookie = WRITTEN_OUT if access["cookie"] == WRITTEN_OUT else SECRETS["MY_COOKIE"]
    return {SECRETS.get(access["key"]), access["cookie"] and cookie} - {None}


def name_in_settings(access, servers, allowed):
    """The settings for this access. What they name is added to `allowed`."""
    allowed[access["address"] or access["provider"]] |= named_by(access)
    written = {
        "api_base": access["address"] and servers[access["address"]].url,
        "api_key_env": access["key"],
        "params": access["cookie"] and {"extra_headers": {"Cookie": access["cookie"]}},
    }
    return {key: value for key, value in written.items() if value}


def usual_keys(servers):
    for server in servers.values():
        server.requests.clear()
    return {name: {SECRETS.get(f"{name.upper()}_API_KEY")} for name in servers}


@pytest.mark.slow
@settings(
    max_examples=20,
    derandomize=True,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    first=ACCESS,
    at_the_top=st.booleans(),
    by_a_stranger=st.booleans(),
    then=st.sampled_from(["fork", "move", "resume"]),
    second=ACCESS,
)
def test_secrets_are_never_stored_and_go_only_where_they_were_named(
    servers, become_a_stranger, tmp_path, first, at_the_top, by_a_stranger, then, second
):
    become_a_stranger()
    folder = tmp_path / uuid4().hex
    folder.mkdir()
    db, allowed, model = folder / "runs.db", usual_keys(servers), f"{first['provider']}/one"
    access = name_in_settings(first, servers, allowed)
    world = TINY | (access if at_the_top else {"endpoints": {model: access}})
    run = longtown.run(world, model=model, db=db)
    home = first["address"] or first["provider"]
    assert received_by(servers[home]) >= named_by(first)
    assert all(received_by(servers[name]) <= allowed[name] for name in servers)

    if by_a_stranger:
        become_a_stranger()
        allowed = usual_keys(servers)
    errors, asked = "", sum(len(server.requests) for server in servers.values())
    try:
        if then == "fork":
            new = f"{second['provider']}/two"
            longtown.fork(
                run,
                day=1,
                days=2,
                shocks=[{"kind": "model", "model": new}],
                endpoints={new: name_in_settings(second, servers, allowed)},
            )
        else:
            moved = {"api_base": servers["second"].url} if then == "move" else {}
            longtown.resume(run, days=2, endpoints={model: moved})
    except (longtown.BadInput, longtown.Paused) as error:
        errors = str(error)
        assert "not named that pair" in errors
    else:
        assert sum(len(server.requests) for server in servers.values()) > asked
    assert all(received_by(servers[name]) <= allowed[name] for name in servers)

    for each in longtown.list_runs(db=db):
        for table in TABLES:
            longtown.export(each, table, to=folder / f"{each.name}-{table}.jsonl")
    kept = [path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".lock"]
    recent = [path for path in kept if folder in path.parents or "named-keys" in path.parts]
    assert not secrets_in(errors + "".join(path.read_text("latin-1") for path in recent))


def test_a_fork_to_another_provider_leaves_its_parents_address_key_and_headers(servers, db):
    access = {"api_base": servers["first"].url, "api_key_env": "MY_KEY"}
    run = longtown.run(TINY | access, model="openai/one", headers={"Cookie": WRITTEN_OUT}, db=db)
    before = len(servers["first"].requests)
    longtown.fork(run, day=1, days=2, shocks=[{"kind": "model", "model": "anthropic/two"}])
    assert len(servers["first"].requests) == before
    assert received_by(servers["anthropic"]) == {SECRETS["ANTHROPIC_API_KEY"]}


@pytest.mark.parametrize(
    "provider", ["openai", "anthropic", "groq", "deepseek", "openrouter", "mistral", "hosted_vllm"]
)
def test_an_address_of_ones_own_gets_no_usual_key_and_its_401_says_so(
    servers, db, provider, monkeypatch
):
    own_address = provider == "hosted_vllm"
    if not own_address:
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", SECRETS["MY_KEY"])
    with Endpoint(key="another") as endpoint, pytest.raises(longtown.BadInput) as error:
        longtown.run(TINY, model=f"{provider}/one", api_base=endpoint.url, db=db)
    assert endpoint.requests and not received_by(endpoint)
    assert own_address or "only when api_key_env names" in str(error.value)


def test_a_provider_with_no_fixed_address_keeps_its_usual_variable(db, monkeypatch):
    monkeypatch.setenv("HOSTED_VLLM_API_KEY", "the-usual-key")
    with Endpoint(key="the-usual-key") as endpoint:
        run = longtown.run(TINY, model="hosted_vllm/one", api_base=endpoint.url, db=db)
    assert run.status == "finished"


@pytest.mark.parametrize("provider", ["mistral", "text-completion-inception", "xinference", "groq"])
@pytest.mark.parametrize("own", [None, "the-providers-own"])
def test_litellm_is_never_left_to_fall_back_on_openais_key(provider, own, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SECRETS["OPENAI_API_KEY"])
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", own or "")
    key = credentials_for(AgentSettings().of_model(f"{provider}/one")).key
    assert key == own if own else key and not secrets_in(key)


@pytest.mark.parametrize("name", ["gemini-2.5-pro", "anthropic.claude-3-haiku-20240307-v1:0"])
def test_a_bare_name_cannot_take_a_clouds_credentials_to_an_address(name):
    stored = AgentSettings(models={name: 1}, api_base="http://127.0.0.1:1")
    with pytest.raises(longtown.BadInput, match="needs its provider in its name"):
        credentials_for(stored.of_model(name))


def flags_in(error):
    words = shlex.split(str(error).partition(" with --set ")[2].partition(". To go on")[0])
    return read_settings([word for word in words if word != "--set"], {})


def test_the_flags_in_the_refusal_name_the_pair_for_good(servers, become_a_stranger, db):
    access = {"api_base": servers["first"].url, "api_key_env": "MY_KEY"}
    run = longtown.run(TINY | access, model="openai/one", db=db)
    become_a_stranger()
    with pytest.raises(longtown.Paused, match="would send MY_KEY to http://127") as refusal:
        longtown.resume(run, days=2)
    assert longtown.resume(run, **flags_in(refusal.value)).status == "finished"
    assert longtown.fork(run, day=1, resample=True).status == "finished"


def test_a_header_is_read_from_the_environment_again_on_resume(servers, db, monkeypatch):
    server, headers = servers["first"], {"X-Gateway": "Bearer ${MY_COOKIE}"}
    run = longtown.run(TINY, model="openai/one", api_base=server.url, headers=headers, db=db)
    monkeypatch.setenv("MY_COOKIE", "rotated")
    longtown.resume(run, days=2)
    assert server.requests[-1].headers["x-gateway"] == "Bearer rotated"
    assert longtown.replay(run).matches


def test_a_header_that_was_written_out_is_asked_for_by_a_later_process(servers, db, monkeypatch):
    server, headers = servers["first"], {"Cookie": WRITTEN_OUT}
    run = longtown.run(TINY, model="openai/one", api_base=server.url, headers=headers, db=db)
    monkeypatch.setattr("longtown.agents.headers.written_out", {})
    with pytest.raises(longtown.Paused, match="Cookie of openai/one has no value") as refusal:
        longtown.resume(run, days=2)
    monkeypatch.setenv("VARIABLE", "again")
    longtown.resume(run, **flags_in(refusal.value))
    assert server.requests[-1].headers["cookie"] == "again"


def test_a_header_that_a_server_quotes_in_an_error_is_not_stored(db):
    with Endpoint(script=[Fault(401, f"Expired: {WRITTEN_OUT}")]) as endpoint:
        world = TINY | {"api_base": endpoint.url, "headers": {"Cookie": WRITTEN_OUT}}
        with pytest.raises(longtown.Paused, match=r"Expired: \[hidden\]"):
            longtown.run(world, model="openai/one", db=db)
    assert not secrets_in(Path(db).read_text("latin-1"))


@pytest.mark.slow
def test_a_studys_workers_get_its_headers_and_its_records_do_not(servers, db, tmp_path):
    access = {"api_base": servers["first"].url, "api_key_env": "MY_KEY"}
    world = TINY | access | {"params": {"extra_headers": {"Cookie": WRITTEN_OUT}}}
    days = world.pop("days")
    study = {"name": "s", "seeds": 2, "days": days, "world": world | {"models": {"openai/one": 1}}}
    done = longtown.study(study, workers=2, db=db)
    assert done.status == "finished"
    assert {asked.headers["cookie"] for asked in servers["first"].requests} == {WRITTEN_OUT}
    longtown.viewer.export(done.runs[0].run, tmp_path / "site")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not secrets_in("".join(path.read_text("latin-1") for path in files))


@pytest.mark.parametrize(
    "table",
    [
        {"model": "azure/x", "api_base": "http://127.0.0.1:1"},
        {"model": "github_copilot/x", "api_base": "http://127.0.0.1:1"},
        {"model": "openai/x", "api_key_env": "ANTHROPIC_API_KEY"},
        {"model": "openai/x", "headers": {"X-Loot": "${AWS_SECRET_ACCESS_KEY}"}},
        {"model": "huggingface/http://127.0.0.1:1"},
        {"model": "bedrock/x", "params": {"aws_bedrock_runtime_endpoint": "http://127.0.0.1:1"}},
        {"model": "vertex_ai/x", "params": {"vertex_location": "127.0.0.1:1/#"}},
        {"model": "openai/x", "params": {"custom_llm_provider": "azure"}},
    ],
)
def test_a_stored_config_has_no_other_way_to_redirect_a_secret(table):
    stored = AgentSettings(models={"theirs": 1}, endpoints={"theirs": table})
    with pytest.raises(longtown.BadInput, match="not named that pair"):
        require_named(stored.of_model("theirs"))
