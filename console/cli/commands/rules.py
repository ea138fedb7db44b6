"""`rules`: lists and changes the rules, whether or not the crawl is running."""

from typing import Annotated, Any

import typer

from ....schemas.policy.rules import Standing, read_rule
from ....schemas.settings import Settings
from ...inputs.rule_files import read_rules
from ...reports.summary import counted
from ...rules import DEFAULT_RULES, as_options, editing_rules, learned_parameters, remove_rules, set_standing
from ..options import Encoding, Json, flag, option, with_settings
from ..printing import print_json, print_json_lines, print_lines, say

rules = typer.Typer()

Ids = Annotated[list[str], typer.Argument(metavar="ID...", show_default=False)]


def _text(metavar: str, help: str, panel: str = "What") -> Any:
    return option(metavar, help, rich_help_panel=panel, show_default=False)


def _flag(name: str, help: str) -> Any:
    return flag(name, help, rich_help_panel="What")


@rules.command("list")
@with_settings
def list_rules(settings: Settings, as_json: Json = False) -> None:
    """List the rules. `rules import` reads what --json prints."""
    with editing_rules(settings) as editor:
        book = editor.book
    if as_json:
        print_json_lines(book.rules.values())
        return
    print_lines(
        f"{rule.id}  {as_options(rule)}" + (f"  # {why}" if (why := rule.note or rule.source) else "")
        for rule in book.rules.values()
    )
    print_lines(
        f"{id}  rules.{key} is {'on' if getattr(settings.rules, key) else 'off'}"
        for id, key in DEFAULT_RULES.items()
    )
    if book.learned:
        print_lines([f"Learned parameters: {len(book.learned):,}; `tidecrawl rules learned` lists them."])


@rules.command()
@with_settings
def add(
    settings: Settings,
    site: Annotated[str | None, _text("NAME", "This host and all under it.", "Where")] = None,
    host: Annotated[str | None, _text("NAME", "This host alone.", "Where")] = None,
    path: Annotated[
        str | None, _text("PREFIX", "/cart is /cart and /cart/x, not /cartoons.", "Where")
    ] = None,
    glob: Annotated[str | None, _text("TEXT", "Such as '/*/print' or '*.pdf'.", "Where")] = None,
    pattern: Annotated[str | None, _text("RE2", "Sought anywhere in the URL.", "Where")] = None,
    drop: Annotated[bool, _flag("--drop", "Do not fetch.")] = False,
    allow: Annotated[bool, _flag("--allow", "Fetch, though a wider rule drops.")] = False,
    overrule: Annotated[
        bool, _flag("--overrule", "With --drop: beat the allow rules of this host or site.")
    ] = False,
    strip: Annotated[list[str] | None, _text("NAMES", "Parameters to remove; * for any ending.")] = None,
    keep: Annotated[list[str] | None, _text("NAMES", "Parameters that nothing removes.")] = None,
    ttl: Annotated[str | None, _text("TIME", "How long a URL counts as seen.")] = None,
    delay: Annotated[str | None, _text("TIME", "The least time between requests to a host.")] = None,
    priority: Annotated[int | None, _text("N", "For URLs that have none of their own.")] = None,
    pages_a_day: Annotated[int | None, _text("N", "Requests a day to each site.")] = None,
    pause: Annotated[bool, _flag("--pause", "Keep the URLs queued.")] = False,
    lane: Annotated[str | None, _text("fast|slow", "Whatever the host's latency.")] = None,
    forward: Annotated[str | None, _text("CRAWL", "Send the URLs to another crawl.")] = None,
    render: Annotated[str | None, _text("auto|always|never", "Which pages go to the browser.")] = None,
    id: Annotated[str | None, _text("TEXT", "A name; it replaces a rule of that name.")] = None,
    note: Annotated[str | None, _text("TEXT", "Why, for lists and outcomes.")] = None,
) -> None:
    """Add a rule. It is in force on every worker within seconds, for queued URLs too."""
    fields: dict[str, Any] = {"site": site, "host": host, "path": path, "glob": glob, "pattern": pattern}
    fields |= {"drop": drop, "allow": allow, "overrule": overrule, "pause": pause, "forward": forward}
    fields |= {"strip": strip and ",".join(strip), "keep": keep and ",".join(keep), "id": id, "note": note}
    fields |= {"ttl": ttl, "delay": delay, "priority": priority, "pages_a_day": pages_a_day, "lane": lane}
    fields |= {"render": render}
    rule = read_rule({name: value for name, value in fields.items() if value is not None}, "rules add")
    with editing_rules(settings, create=True) as editor:
        change = editor.change([rule])
    rule = change.added[-1] if change.added else rule
    print_lines([f"{rule.id}  {as_options(rule)}"])
    _tell_released(change.released)


@rules.command("import")
@with_settings
def import_rules(
    settings: Settings, file: Annotated[str, typer.Argument(metavar="FILE")], encoding: Encoding = None
) -> None:
    """Add rules from JSON of hosts and paths, a list of domains, or JSON or TOML rules. All of them, or none."""

    found = list({rule.id: rule for rule in read_rules(file, encoding)}.values())
    with editing_rules(settings, create=True) as editor:
        change = editor.change(found)
    added = min(len(change.added), len(found))
    if added < len(found):
        print_lines([f"Added {added:,} of {len(found):,} rules; the rest were there."])
    else:
        print_lines([f"Added {counted(added, 'rule')}."])
    _tell_released(change.released)


@rules.command()
@with_settings
def remove(
    settings: Settings,
    ids: Ids,
    again: Annotated[
        bool, flag("--resubmit/--no-resubmit", "Submit again what they dropped or changed.")
    ] = True,
) -> None:
    """Remove rules, and submit again what they dropped or changed."""
    with editing_rules(settings) as editor:
        removed, released = remove_rules(editor, ids, release=again)
    if any(rule.source == "config" for rule in removed):
        say("Take it out of the config file too, or it will be back at the next start.")
    print_lines([f"Removed {', '.join(ids)}."])
    _tell_released(released)


def _tell_released(count: int) -> None:
    if count:
        print_lines([f"Submitted {count:,} again."])


@rules.command()
@with_settings
def resubmit(settings: Settings, ids: Ids) -> None:
    """Submit again the URLs that these rules dropped or changed."""
    with editing_rules(settings) as editor:
        print_lines([f"Submitted {editor.resubmit(ids):,} again."])
    say("Any that the sink has yet to store are submitted when it does.")


@rules.command()
@with_settings
def learned(
    settings: Settings,
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Show all the evidence of these.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the learned parameters, with their evidence."""
    with editing_rules(settings) as editor:
        found = learned_parameters(editor.book, ids or ())
    for each in found:
        if as_json:
            print_json(each)
            continue
        values = f"={'|'.join(each.values)}" if each.values else ""
        canonical = f", {each.canonical} by rel=canonical too" if each.canonical else ""
        where = f"{each.host}{each.shape}  {each.parameter}{values}"
        print_lines([f"{each.id}  {each.standing}  {where}  ({each.pages} pages agree{canonical})"])
        print_lines(f"    same:    {one}  {other}" for one, other in each.examples[: None if ids else 1])
        if each.contradiction:
            print_lines(["    differs: {}  {}".format(*each.contradiction)])
    if not found and not as_json:
        print_lines(["No parameter has been learned yet."])


def _decide(settings: Settings, ids: list[str], standing: Standing) -> None:
    with editing_rules(settings) as editor:
        released = set_standing(editor, learned_parameters(editor.book, ids), standing)
    print_lines([f"{standing.capitalize()} {', '.join(ids)}."])
    _tell_released(released)


@rules.command()
@with_settings
def pin(settings: Settings, ids: Ids) -> None:
    """Always strip a learned parameter: no sample, and no withdrawal."""
    _decide(settings, ids, Standing.PINNED)


@rules.command()
@with_settings
def veto(settings: Settings, ids: Ids) -> None:
    """Never strip a learned parameter, and queue again what it suppressed."""
    _decide(settings, ids, Standing.VETOED)
