"""All the rules in force, indexed so that a URL costs about the same with a hundred thousand as with none.

For each effect the most specific rule decides: a host's before a site's before a general one, then the one with
the longer path, glob or pattern, then `allow` before `drop`. Between equals, the longer delay and the smaller daily
cap hold. Parameters to strip and keep add up. An erasure drops its URLs whatever the rules say.
"""

import re
from functools import lru_cache
from hashlib import blake2b
from itertools import islice
from typing import Any
from zlib import crc32

import re2
from msgspec import Struct, json
from msgspec.structs import replace

from ..messages import Purpose, Request
from ..settings import Rules
from ..urls import dedup_key, host_of, target_of, without_route
from .actions import acts
from .erasures import ERASED_RULE, Erasure, Erasures
from .file_endings import NO_TEXT, ending_of
from .parameters import Names, parameters_of, shape_of, without
from .rules import (
    ACTIONS,
    FILES,
    MOST_SEGMENTS,
    SESSION_PARAMETERS,
    SESSIONS,
    TRACKING,
    TRACKING_PARAMETERS,
    Learned,
    Release,
    Rule,
    Standing,
    expression_of,
    quiet,
)

MOST_PATTERNS = 1000
"""Globs and patterns for one host, for one site, or for everywhere. They are matched in one pass."""

_SESSION_IN_PATH = re.compile(r";(jsessionid|phpsessid)=[^/;]*", re.IGNORECASE)
_SEGMENT_END = re.compile(r"[/;]|$")
_HEAD = re.compile(r"[^/;?]*")
_FILE_RULE = Rule(id=FILES, action="drop", note="its file type holds no text")
_ACTION_RULE = Rule(
    id=ACTIONS, action="drop", note="the link acts, as one that fills a cart or logs out does"
)
_names = lru_cache(maxsize=10_000)(Names)


class Ruling(Struct):
    """What the rules say of one URL. Each rule is the one that decides that effect."""

    url: str  # with parameters stripped
    stripped_by: tuple[str, ...] = ()
    removed_by: Rule | None = None  # one that drops or forwards it
    ttl: Rule | None = None
    priority: Rule | None = None
    budget: Rule | None = None
    pause: Rule | None = None
    as_of: float = 0  # the rulebook's


def scope_of(rule: Rule) -> str:
    return f"={rule.host}" if rule.host else rule.site


def scopes_over(host: str) -> list[str]:
    """From the most specific to the least."""
    names = ["=" + host, host]
    while host:
        host = host.partition(".")[2]
        names.append(host)
    return names


def _place_length(rule: Rule) -> int:
    return len(rule.path or rule.glob or rule.pattern)


def _rank(rule: Rule) -> tuple[int, bool, str]:
    return -_place_length(rule), rule.action != "allow", rule.id


def _overrules(rule: Rule, narrower: Rule) -> bool:
    return rule.overrule and scope_of(rule) == scope_of(narrower)


def _is_tighter_cap(rule: Rule, other: Rule) -> bool:
    """Between two rules that are equally specific."""
    is_tie = scope_of(rule) == scope_of(other) and _place_length(rule) == _place_length(other)
    return is_tie and (rule.pages_a_day or 0) < (other.pages_a_day or 0)


def _matcher(expressions: list[str]) -> Any:
    """From a URL's bytes to the indexes of the expressions that match it."""
    together = re2.Set.SearchSet(quiet())
    try:
        for expression in expressions:
            together.Add(expression)
        together.Compile()
    except re2.error:  # each fits in memory, but not all in one automaton
        singly = [re2.compile(expression.encode(), quiet()) for expression in expressions]
        return lambda url: [index for index, each in enumerate(singly) if each.search(url)]
    return together.Match


class _Scope:
    __slots__ = ("by_path", "compiled", "heads", "patterned")

    def __init__(self) -> None:
        self.by_path: dict[str, list[Rule]] = {}  # "" holds those for every path
        self.heads: set[str] = set()  # the first segments of those paths, which most URLs do not have
        self.patterned: list[Rule] = []
        self.compiled: Any = None

    def _list_for(self, rule: Rule) -> list[Rule]:
        if rule.glob or rule.pattern:
            self.compiled = None
            return self.patterned
        if rule.path:
            self.heads.add(_head(rule.path))
        return self.by_path.setdefault(dedup_key(rule.path), [])

    def add(self, rule: Rule) -> None:
        self._list_for(rule).append(rule)

    def remove(self, rule: Rule) -> None:
        self._list_for(rule).remove(rule)

    def matching(self, url: str, head: str) -> list[Rule]:
        if head in self.heads or "" in self.heads:
            found = [rule for prefix in _prefixes(url) for rule in self.by_path.get(prefix, ())]
        else:
            found = list(self.by_path.get("", ()))
        if self.patterned:
            self.compiled = self.compiled or _matcher([expression_of(rule) for rule in self.patterned])
            if indexes := self.compiled(url.encode()):
                found += [self.patterned[index] for index in indexes]
        return sorted(found, key=_rank) if len(found) > 1 else found


def _head(target: str) -> str:
    head = _HEAD.match(target, 1)[0]  # type: ignore[index]
    return dedup_key(head) if "%" in head else head


def _prefixes(url: str) -> list[str]:
    """Every prefix that the path has in whole segments, with and without the slash that follows."""
    path = dedup_key(target_of(url).partition("?")[0])
    ends = [match.start() for match in islice(_SEGMENT_END.finditer(path), MOST_SEGMENTS)]
    return list({path[:end] for end in ends} | {path[: end + 1] for end in ends})


class Rulebook:
    def __init__(self, settings: Rules | None = None) -> None:
        self.rules: dict[str, Rule] = {}
        self.learned: dict[str, Learned] = {}
        self.erasures = Erasures()
        self.digest = 0  # of `rules` and `erasures`
        self.releases: dict[str, float] = {}  # the time of each rule's latest release, by its id
        self.as_of = 0.0  # the latest of those times
        self._settings = settings = settings or Rules()
        self._scopes: dict[str, _Scope] = {}
        self._shapes: dict[str, dict[str, dict[str, Learned]]] = {}  # by host, shape and parameter
        lists = {TRACKING: TRACKING_PARAMETERS, SESSIONS: SESSION_PARAMETERS}
        wanted = {TRACKING: settings.strip_tracking, SESSIONS: settings.strip_sessions}
        self._default_strips = [(id, Names(names)) for id, names in lists.items() if wanted[id]]

    def put(self, id: str, rule: Rule | None) -> None:
        if old := self.rules.pop(id, None):
            self._scopes[scope_of(old)].remove(old)
            self.digest ^= crc32(json.encode(old))
        if rule:
            self.rules[id] = rule
            self.digest ^= crc32(json.encode(rule))
            if (scope := scope_of(rule)) not in self._scopes:
                self._scopes[scope] = _Scope()
            self._scopes[scope].add(rule)

    def put_erasure(self, erasure: Erasure) -> None:
        if self.erasures.add(erasure):
            self.digest ^= crc32(erasure.id.encode())

    def put_learned(self, id: str, learned: Learned | None) -> None:
        if old := self.learned.pop(id, None):
            del self._shapes[old.host][old.shape][old.parameter]
        if learned:
            self.learned[id] = learned
            by_shape = self._shapes.setdefault(learned.host, {})
            by_shape.setdefault(learned.shape, {})[learned.parameter] = learned

    def put_release(self, id: str, release: Release) -> None:
        self.releases[id] = max(release.at, self.releases.get(id, 0))
        self.as_of = max(release.at, self.as_of)

    def learned_for(self, host: str, shape: str) -> dict[str, Learned]:
        """By parameter, in force or not."""
        return self._shapes.get(host, {}).get(shape, {})

    def _scopes_of(self, host: str) -> list[_Scope]:
        scopes = self._scopes
        return [scopes[name] for name in scopes_over(host) if name in scopes] if scopes else []

    def for_host(self, host: str, effect: str) -> Rule | None:
        """The rule that decides an effect for a whole host."""
        for scope in self._scopes_of(host):
            if found := [rule for rule in scope.by_path.get("", ()) if effect in rule.fields()]:
                if effect == "delay":
                    return max(found, key=lambda rule: (rule.delay, rule.id))
                return min(found, key=lambda rule: (not (effect == "action" and rule.overrule), _rank(rule)))
        return None

    def over(self, host: str) -> list[Rule]:
        """All that apply to a host, or to some of its URLs."""
        lists = (
            each for scope in self._scopes_of(host) for each in (*scope.by_path.values(), scope.patterned)
        )
        return [rule for rules in lists for rule in rules]

    def matching(self, url: str) -> list[Rule]:
        """The most specific first."""
        if not self._scopes or not (scopes := self._scopes_of(host_of(url))):
            return []
        url = without_route(url)
        head, found = _head(url[url.index("/", 8) :]), []
        for scope in scopes:
            found += scope.matching(url, head)
        return found

    def render_mode(self, url: str) -> str:
        """Empty if no rule sets one."""
        return next((rule.render for rule in self.matching(url) if rule.render), "")

    def ruling(self, request: Request) -> Ruling:
        url = request.url
        ruling, rules = Ruling(url, as_of=self.as_of), self.matching(url)
        decided = None
        for rule in reversed(rules):
            if (rule.action or rule.forward) and not (decided and _overrules(decided, rule)):
                decided = rule
            ruling.ttl = rule if rule.ttl is not None else ruling.ttl
            ruling.priority = rule if rule.priority is not None else ruling.priority
            if rule.pages_a_day is not None and not (ruling.budget and _is_tighter_cap(ruling.budget, rule)):
                ruling.budget = rule
            ruling.pause = rule if rule.pause else ruling.pause
        if decided:
            # A URL that came from that crawl, or through it, would go round for ever.
            returning = decided.forward and f"@{decided.forward}@" in request.id
            ruling.removed_by = None if decided.action == "allow" or returning else decided
        elif self._settings.drop_files and request.purpose is Purpose.PAGE and ending_of(url) in NO_TEXT:
            ruling.removed_by = _FILE_RULE
        elif self._settings.drop_actions and request.parent and request.purpose is Purpose.PAGE and acts(url):
            ruling.removed_by = _ACTION_RULE
        if request.purpose is Purpose.PAGE and ("?" in url or ";" in url):
            stripped, acted = self._strip(request, rules)
            # A server that redirects in order to add a parameter needs it.
            if acted and not (request.chain and dedup_key(stripped) in map(dedup_key, request.chain)):
                ruling.url, ruling.stripped_by = stripped, tuple(acted)
        if self.erasures.of_url(url) or (ruling.stripped_by and self.erasures.of_url(ruling.url)):
            ruling.removed_by = ERASED_RULE
        return ruling

    def _strip(self, request: Request, rules: list[Rule]) -> tuple[str, dict[str, None]]:
        url, first = request.url, request.unstripped or request.url
        acted: dict[str, None] = {}
        keeps = [_names(rule.keep) for rule in rules if rule.keep]
        strips = [*((rule.id, _names(rule.strip)) for rule in rules if rule.strip), *self._default_strips]

        def is_kept(name: str) -> bool:
            return any(name in names for names in keeps)

        def is_listed(name: str, value: str = "") -> bool:
            for id, names in strips:
                if name in names and not is_kept(name):
                    acted[id] = None
                    return True
            return False

        if ";" in url:
            front = without_route(url).partition("?")[0]
            kept = _SESSION_IN_PATH.sub(lambda match: "" if is_listed(match[1]) else match[0], front)
            url = kept + url[len(front) :]
        url = without(url, is_listed)
        uses_learned = self._settings.learn and not (request.probe or request.next_page)
        if not uses_learned or (host := host_of(url)) not in self._shapes:
            return url, acted
        known = self.learned_for(host, shape_of(url))
        idle = {
            pair
            for pair in parameters_of(url)
            if _covers(known.get(pair[0]), pair[1]) and not is_kept(pair[0])
        }
        for name, value in sorted(idle):
            # By the URL as it first came, so that the gate and the frontier choose the same sample.
            is_sample = _random_share(f"{name} {first}") < self._settings.sample
            if is_sample and known[name].standing is Standing.LEARNED:
                idle.remove((name, value))
            else:
                acted[known[name].id] = None
        return without(url, lambda *pair: pair in idle), acted


def _random_share(text: str) -> float:
    return int.from_bytes(blake2b(text.encode(), digest_size=4).digest()) / 2**32


def _covers(learned: Learned | None, value: str) -> bool:
    return learned is not None and learned.in_force and (not learned.values or value in learned.values)


def with_rules_as_of(request: Request, ruling: Ruling) -> Request:
    """Notes which releases came before a rule acted on the request. Of several rulings, the first counts."""
    return request if request.rules else replace(request, rules_as_of=ruling.as_of)


def stripped(request: Request, ruling: Ruling) -> Request:
    """The request for the ruling's URL, with what is needed to undo that."""
    return replace(
        with_rules_as_of(request, ruling),
        url=ruling.url,
        submitted=request.submitted_url,
        unstripped=request.unstripped or request.url,
        rules=list(dict.fromkeys([*request.rules, *ruling.stripped_by])),
    )
