import re
from pathlib import Path

import httpx
import pytest

import longtown
from longtown.viewer.app import PAGE
from longtown.viewer.guard import POLICY, is_loopback


@pytest.mark.parametrize("host", ["other.test", "127.0.0.1.other.test", "192.0.2.1", "[", ""])
def test_a_foreign_host_header_is_refused(client, host):
    for path in ("", "api/runs"):
        assert client.get(path, headers={"Host": host}).status_code == 400


@pytest.mark.parametrize("host", ["localhost:8765", "LOCALHOST", "127.0.0.1", "[::1]:1"])
def test_loopback_names_are_answered(client, host):
    assert client.get("api/runs", headers={"Host": host}).status_code == 200


def test_a_browser_may_keep_the_icon_but_no_data_and_no_code(client):
    assert "max-age" in client.get("icon.svg").headers["Cache-Control"]
    for path in ("", "main.js", "api/runs"):
        assert client.get(path).headers["Cache-Control"] == "no-cache"


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE", "PATCH"])
def test_it_only_reads(client, method):
    assert client.request(method, "api/runs").status_code == 405


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "lab.test"])
def test_these_hosts_are_beyond_loopback(host):
    assert not is_loopback(host)


def test_a_viewer_that_others_can_reach_needs_its_token(staged):
    with longtown.viewer.serve(db=staged, port=0, allow_hosts=["lab.test"]) as viewer:
        base, token = viewer.url.split("?token=")
        with httpx.Client(base_url=base, trust_env=False) as client:
            for path in ("", "api/runs", "main.js", "?token=wrong", "?token=é"):
                assert client.get(path).status_code == 401
            bearer = {"Authorization": f"Bearer {token}"}
            assert client.get("api/runs", headers=bearer | {"Host": "lab.test"}).is_success
            assert client.get("api/runs", headers=bearer | {"Host": "other.test"}).is_error
            assert client.get(viewer.url, follow_redirects=True).url == base
            assert client.get("api/runs").is_success


def test_a_weak_token_is_refused(staged, monkeypatch):
    monkeypatch.setenv("LONGTOWN_VIEW_TOKEN", "short")
    with pytest.raises(longtown.BadInput, match="16 to 200"):
        longtown.viewer.serve(db=staged, port=0)


def test_the_server_and_a_static_copy_have_the_same_policy(client):
    page = client.get("")
    assert page.headers["content-security-policy"].startswith(POLICY)
    assert f'content="{POLICY}"' in page.text
    assert "unsafe" not in POLICY


def test_no_script_turns_text_into_markup():
    sinks = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|DOMParser|srcdoc|document\.write")
    scripts = list(Path(PAGE).rglob("*.js"))
    assert scripts
    assert [script.name for script in scripts if sinks.search(script.read_text("utf-8"))] == []
