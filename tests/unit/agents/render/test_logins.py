import pytest

from tidecrawl.agents.fetch.visit.disposition import judge
from tidecrawl.agents.render.logins import is_logged_out
from tidecrawl.infra.http.response import Response
from tidecrawl.schemas.messages import Request
from tidecrawl.schemas.settings import Fetch

FORM, TEXT = '<h1>Sign in</h1><input name="p" type="password">', "<h1>Orders</h1><p>None yet.</p>"


@pytest.mark.parametrize(
    ("credential", "status", "html", "logged_out"),
    [
        ("shop", 401, FORM, True),
        ("shop", 403, FORM, True),
        ("shop", 404, FORM, False),
        ("shop", 401, TEXT, False),
        ("", 401, FORM, False),
    ],
)
def test_a_login_form_after_a_refusal_is_an_expired_login(credential, status, html, logged_out):
    request = Request(id="r", url="https://shop.example/orders", at=0, credential=credential)
    detail = judge(request, Response(status=status), 1, Fetch()).detail
    assert is_logged_out(request, [f"https://shop.example/api: {detail}"], html) == logged_out
