"""Whether a host will run this project's hooks for this user, going by what the host keeps in the home folder."""

import json
import os
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress

from xledger.commands.adapters import environment, host_homes
from xledger.commands.adapters.checkout import Checkout, read_generated
from xledger.ledger.digest import digest
from xledger.ledger.formats import host_settings
from xledger.ledger.formats.exact_json import Object, object_of, texts_of
from xledger.ledger.formats.host_settings import Host
from xledger.ledger.named_tuple import NamedTuple


class Distrust(NamedTuple):
    cause: str
    fix: str


def can_tell(host: Host) -> bool:
    """Cursor keeps its answer in a database of its own."""
    return host.name in _DISTRUST and host_homes.is_installed(host.name)


def distrust(checkout: Checkout, host: Host, settings: Object) -> Distrust | None:
    """Why the host would skip the hooks in `settings`."""
    return next(_DISTRUST[host.name](checkout, host, settings), None)


def _by_claude(checkout: Checkout, host: Host, settings: Object) -> Iterator[Distrust]:
    """It asks for no trust in a hook, and does not start in a folder that the user refuses."""
    local = (read_generated(checkout, ".claude/settings.local.json") or b"").decode(errors="replace")
    levels = {
        "settings.local.json": _json(local),
        host.path: settings,
        "your own settings": _home_json(host, "settings.json"),
    }
    deciding = next((name for name, each in levels.items() if "disableAllHooks" in each), None)
    if deciding and levels[deciding]["disableAllHooks"] is True:
        yield Distrust(f"disableAllHooks is set in {deciding}", "Remove that setting.")


def _by_codex(checkout: Checkout, host: Host, settings: Object) -> Iterator[Distrust]:
    config: Object = {}
    with suppress(tomllib.TOMLDecodeError):
        config = tomllib.loads(host_homes.text("codex", "config.toml"))
    projects, states = object_of(config.get("projects")), object_of(object_of(config.get("hooks")).get("state"))
    levels = (object_of(projects.get(root)).get("trust_level") for root in _roots(checkout))
    if object_of(config.get("features")).get("hooks") is False:
        yield Distrust("features.hooks is off in its config.toml", "Remove that setting.")
    if next(filter(None, levels), None) != "trusted":
        yield Distrust("Codex does not trust this project", "Start codex here, and trust the project and its hooks.")
    for event, place, fingerprint in _codex_fingerprints(settings):
        keys = (f"{os.path.join(root, *host.path.split('/'))}:{place}" for root in _roots(checkout))
        known = (object_of(states.get(key)) for key in keys)
        if not any(each.get("trusted_hash") == fingerprint and each.get("enabled", True) for each in known):
            yield Distrust(f"Codex skips its {event} hook", "Start codex here, and trust the hooks in /hooks.")


def _codex_fingerprints(settings: Object) -> Iterator[tuple[str, str, str]]:
    """For each of our handlers: its event, the key under which Codex notes its trust, and the hash that it notes."""
    for event, entries in settings["hooks"].items():
        name = "".join(f"_{char.lower()}" if char.isupper() else char for char in event).lstrip("_")
        for entry_number, entry in enumerate(map(object_of, entries)):
            for number, handler in enumerate(entry.get("hooks", ())):
                if host_settings.our_commands(handler):
                    hashed = {"event_name": name, "hooks": [{"timeout": 600, "async": False, **handler}]}
                    hashed |= {"matcher": entry["matcher"]} if "matcher" in entry else {}
                    text = json.dumps(hashed, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
                    yield event, f"{name}:{entry_number}:{number}", f"sha256:{digest(text.encode())}"


def _by_copilot(checkout: Checkout, host: Host, settings: Object) -> Iterator[Distrust]:
    config = _home_json(host, "config.json") | _home_json(host, "settings.json")
    if config.get("disableAllHooks") is True:
        yield Distrust("disableAllHooks is set in your own settings", "Remove that setting.")
    is_trusted = _is_under(checkout, texts_of(config.get("trustedFolders")))
    if not is_trusted and environment.variable("COPILOT_ALLOW_ALL") != "true":
        yield Distrust("Copilot CLI does not trust this folder", "Start copilot here, and have it remember the folder.")


def _by_gemini(checkout: Checkout, host: Host, settings: Object) -> Iterator[Distrust]:
    own = _home_json(host, "settings.json")
    if (object_of(own.get("hooksConfig")) | object_of(settings.get("hooksConfig"))).get("enabled") is False:
        yield Distrust("hooksConfig.enabled is false", "In gemini, run /hooks enable-all.")
    asks = object_of(object_of(own.get("security")).get("folderTrust")).get("enabled") is not False
    levels = _home_json(host, "trustedFolders.json")
    levels = {os.path.dirname(path) if level == "TRUST_PARENT" else path: level for path, level in levels.items()}
    nearest = max((path for path in levels if _is_under(checkout, [path])), key=len, default="")
    is_trusted = levels.get(nearest) in ("TRUST_FOLDER", "TRUST_PARENT")
    if asks and not is_trusted and environment.variable("GEMINI_CLI_TRUST_WORKSPACE") != "true":
        yield Distrust("Gemini CLI does not trust this folder", "Start gemini here, and trust the folder.")


def _roots(checkout: Checkout) -> list[str]:
    """Codex takes a linked worktree's trust, and its hooks, from the main checkout."""
    if (repository := checkout.repository) is None:
        return [checkout.root]
    main = os.path.dirname(repository.common)
    in_main = os.path.normpath(os.path.join(main, os.path.relpath(checkout.root, repository.top)))
    return [checkout.root, in_main, repository.top, main]


def _is_under(checkout: Checkout, folders: Iterable[str]) -> bool:
    return any(os.path.join(checkout.root, "").startswith(os.path.join(os.path.realpath(each), "")) for each in folders)


def _home_json(host: Host, name: str) -> Object:
    return _json(host_homes.text(host.name, name))


def _json(text: str) -> Object:
    """Copilot CLI puts lines of comment into its files."""
    with suppress(ValueError):
        return object_of(json.loads("\n".join(line for line in text.split("\n") if not line.lstrip().startswith("//"))))
    return {}


_DISTRUST = {"claude": _by_claude, "codex": _by_codex, "copilot": _by_copilot, "gemini": _by_gemini}
