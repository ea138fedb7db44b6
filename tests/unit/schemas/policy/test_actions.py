"""Links that act are left out by default, and pages that are only named after an action are not."""

import pytest

from tidecrawl.schemas.messages import Request
from tidecrawl.schemas.policy.rulebook import Rulebook
from tidecrawl.schemas.policy.rules import read_rule
from tidecrawl.schemas.settings import Rules

SITE = "https://shop.test"


def dropped_by(target, book=None, parent=SITE + "/"):
    fate = (book or Rulebook()).ruling(Request(id="r", url=SITE + target, at=0, parent=parent)).removed_by
    return fate and fate.id


@pytest.mark.parametrize(
    "target",
    [
        "/shop/?add-to-cart=12",
        "/product/tea/?add_to_wishlist=12",
        "/cart/?remove_item=ab12&_wpnonce=3f",
        "/cart/add?id=12",
        "/cart/4012:1",
        "/cart?add=1&id_product=3",
        "/checkout/cart/add/uenc/aHR0/product/12/",
        "/index.php?route=checkout/cart/add",
        "/index.php?main_page=logoff",
        "/wp-login.php?action=logout",
        "/buy-now?sku=12",
        "/add-to-bag/12",
        "/logout",
        "/users/sign_out",
        "/customer/account/logout/",
        "/ja/logout",
        "/bbs/logout.php",
        "/unsubscribe?email=a%40b.test",
        "/newsletter/unsubscribe/8f3a91c07d2e",
        "/?unsubscribe=1",
    ],
)
def test_a_link_that_acts_is_dropped(target):
    assert dropped_by(target) == "default-actions"


@pytest.mark.parametrize(
    "target",
    [
        "/docs/logout.html",
        "/docs/auth/logout",
        "/api/logout.html",
        "/manual/en/logout.php",
        "/blog/how-to-unsubscribe",
        "/how-to-unsubscribe-from-anything/",
        "/help/unsubscribe",
        "/wiki/Logout",
        "/tag/add-to-cart/",
        "/plugins/add-to-cart/",
        "/search?q=logout",
        "/?s=unsubscribe",
        "/w/index.php?title=Logout&action=history",
        "/cart",
        "/products/bag?color=red",
        "/products/clear-bag",
        "/collections/clear-bag/",
        "/clear-bag/",
        "/item/clear-bag-12",
        "/item/clear-bag/12",
        "/products/unsubscribe",
        "/buy-now/",
        "/opt-out",
        "/outlet?offset=20",
    ],
)
def test_an_ordinary_page_is_kept(target):
    assert dropped_by(target) is None


def test_the_operator_can_ask_for_such_a_url():
    assert dropped_by("/logout", parent="") is None
    assert dropped_by("/logout", Rulebook(Rules(drop_actions=False))) is None
    book, rule = Rulebook(), read_rule({"host": "shop.test", "path": "/logout", "allow": True}, "test")
    book.put(rule.id, rule)
    assert dropped_by("/logout", book) is None
    assert dropped_by("/?add-to-cart=1", book) == "default-actions"
