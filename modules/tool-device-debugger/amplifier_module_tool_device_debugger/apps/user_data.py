"""The pasteboard, media, permissions and the keychain."""

from ..capture.ending import ending_apps
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.text import counted
from ..targets.abilities.user_data import Keychain, MediaLibrary, Pasteboard, Permissions
from .contract import AddMedia, ChangePermission, ChangeReply, Paste, PasteReply, PermissionReply
from .which_app import bundle_id_for

_DONE = {"grant": "Granted", "revoke": "Revoked", "reset": "Reset"}
_UNSEEN = "but the effect was not observed"


def pasteboard(request: Paste, board: Pasteboard) -> PasteReply:
    target = board.target
    if request.text is None:
        text = board.read()
        summary = f"The pasteboard of {target.label} holds {counted(len(text), 'character')}."
        return PasteReply(summary=summary, target=target.id, text=text)
    board.write(request.text)
    amount = counted(len(request.text), "character")
    summary = f"Copied {amount} to the pasteboard of {target.label}, and read them back."
    return PasteReply(summary=summary, target=target.id)


def add_media(call: Call, request: AddMedia, library: MediaLibrary) -> ChangeReply:
    files = [call.project.path(text) for text in request.paths]
    for file in files:
        if not file.is_file():
            raise DebuggerError(
                "not_found", f"There is no file {file}. Nothing was added.", "Check the path."
            )
    target, amount = library.target, counted(len(files), "file")
    if is_verified := library.add(files):
        summary = f"Added {amount} to {target.label}."
    else:
        summary = f"{target.label} accepted {amount}, {_UNSEEN}: look in Photos or Contacts."
    return ChangeReply(summary=summary, target=target.id, verified=is_verified)


def permissions(call: Call, request: ChangePermission, system: Permissions) -> PermissionReply:
    target = system.target
    bundle_id = bundle_id_for(call, target, request.bundle_id)
    with ending_apps(call, target.id, "a permission changed", bundle_id):
        change = system.change(request.action, request.service, bundle_id)
    what = f"{request.service} for {bundle_id}"
    if change.is_verified:
        summary = f"{_DONE[request.action]} {what} on {target.label}"
    else:
        summary = f"{target.label} accepted the call to {request.action} {what}, {_UNSEEN}"
    if change.ended_app:
        summary += "; the system ended the app, which is no crash, so call restart"
    return PermissionReply(
        summary=f"{summary}.",
        target=target.id,
        bundle_id=bundle_id,
        verified=change.is_verified,
        terminated=change.ended_app or None,
    )


def reset_keychain(keychain: Keychain) -> ChangeReply:
    target = keychain.target
    if is_verified := keychain.reset():
        summary = f"Reset the keychain of {target.label}: every app's passwords are gone."
    else:
        summary = f"{target.label} accepted the reset of its keychain, {_UNSEEN}."
    return ChangeReply(summary=summary, target=target.id, verified=is_verified)
