import pytest

from longtown.agents.deciders import require_same_requests
from longtown.agents.settings import AgentSettings
from longtown.errors import BadInput
from longtown.files.settings import validate


def settings(**data):
    return validate(AgentSettings, data, "world.toml")


@pytest.mark.parametrize(
    "data",
    [
        {"api_base": "https://me:hunter2@example.org/v1"},
        {"api_base": "https://example.org/v1?key=hunter2"},
        {"api_key_env": "sk-hunter2"},
        {"params": {"api_key": "hunter2"}},
        {"endpoints": {"a": {"params": {"aws_secret_access_key": "hunter2"}}}},
        {"endpoints": {"a": {"api_key": "hunter2"}}},
        {"params": {"extra_body": {"provider": {"api_key": "hunter2"}}}},
        {"params": {"extra_body": {"extra_headers": {"X-Team": "hunter2"}}}},
        {"params": {"extra_query": {"key": "hunter2"}}},
    ],
)
def test_a_secret_in_the_config_is_refused_without_being_repeated(data):
    with pytest.raises(BadInput, match="api_key_env") as error:
        settings(**data)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    "data",
    [
        {"headers": {"Cookie": "hunter2\r\nX-Injected: 1"}},
        {"headers": {"Cookie": "hunter2${REST}"}},
        {"headers": {"Cookie: hunter2": ""}},
        {"params": {"provider_specific_header": {"extra_headers": {"Cookie": "hunter2"}}}},
    ],
)
def test_a_header_that_cannot_be_sent_or_kept_apart_is_refused(data):
    with pytest.raises(BadInput, match="headers"):
        settings(**data)


@pytest.mark.parametrize("address", ["localhost:8089", "ftp://x", "http://", "http://x:port", ""])
def test_an_incomplete_address_is_refused(address):
    with pytest.raises(BadInput, match="whole address"):
        settings(api_base=address)


def test_an_address_may_be_pasted_with_its_route():
    assert settings(api_base=" http://x/v1/chat/completions/ ").api_base == "http://x/v1"


@pytest.mark.parametrize("name", ["stream", "max_tokens", "messages", "api_base"])
def test_params_cannot_override_what_longtown_relies_on(name):
    with pytest.raises(BadInput, match=name):
        settings(params={name: 1})


def test_a_run_may_move_to_another_address_but_not_to_other_requests():
    before = settings(models={"openai/x": 1})
    moved = {"api_base": "http://x/v1", "price": {"input": 1, "output": 2}}
    require_same_requests(before, settings(endpoints={"openai/x": moved}))
    with pytest.raises(BadInput, match="max_tokens of openai/x"):
        require_same_requests(before, settings(endpoints={"openai/x": {"max_tokens": 99}}))


def test_a_parameter_that_only_sounds_like_a_secret_is_taken():
    params = {"extra_body": {"eos_token": "</s>", "prompt_cache_key": "town"}}
    assert settings(params=params).params == params
