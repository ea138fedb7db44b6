"""`allowed`: the seeds that are exempt from the address guard."""

from typing import Annotated

from ....schemas.settings import Settings
from ...exemptions import list_exemptions, revoke_exemptions
from ..options import flag, option, with_settings
from ..printing import print_json, print_lines, say


@with_settings
def allowed(
    settings: Settings,
    revoke: Annotated[str | None, option("HOST[:PORT]", "End the exemptions of this server.")] = None,
    as_json: Annotated[bool, flag("--json", "One JSON object a line.")] = False,
) -> None:
    found = list_exemptions(settings) if revoke is None else revoke_exemptions(settings, revoke)
    for each in found:
        if as_json:
            print_json({"server": each.server, "seed": each.seed})
        else:
            seed = each.seed or "any URL submitted for it, on any port"
            print_lines([f"{'Revoked ' * (revoke is not None)}{each.server}  {seed}"])
    if not found:
        say("No URL is exempt from the address guard.")
