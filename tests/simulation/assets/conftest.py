import pytest


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """No proxy, and no key or service of the developer's, is ever used."""
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
