"""Asking a viewer."""

import httpx


def client_of(viewer):
    return httpx.Client(base_url=viewer.url, trust_env=False, timeout=120)


def ask(client, path, **params):
    response = client.get(path, params=params)
    assert response.status_code == 200, response.text
    return response.json()
