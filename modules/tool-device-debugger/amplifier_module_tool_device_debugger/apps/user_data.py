"""The pasteboard, media, permissions and the keychain."""

from ..capture.ending import ending_apps
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.text import counted
from ..targets.abilities.user_data import Keychain, MediaLibrary, Pasteboard, Permissions
from .contract import AddMedia, AppReply, ChangePermission, Paste, PasteReply, PermissionReply
from .which_app import bundle_id_for

_DONE = {"grant": "Granted", "revoke": "Revoked", "reset": "Reset"}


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


def add_media(call: Call, request: AddMedia, library: MediaLibrary) -> AppReply:
    files = [call.project.path(text) for text in request.paths]
    for file in files:
        if not file.is_file():
            raise DebuggerError(
                "not_found", f"There is no file {file}. Nothing was added.", "Check the path."
            )
    library.add(files)
    summary = f"{library.target.label} accepted {counted(len(files), 'file')}."
    return AppReply(summary=summary, target=library.target.id)


def permissions(call: Call, request: ChangePermission, system: Permissions) -> PermissionReply:
    target = system.target
    bundle_id = bundle_id_for(call, target, request.bundle_id)
    with ending_apps(call, target.id, "a permission changed", bundle_id):
        was_ended = system.change(request.action, request.service, bundle_id)
    summary = f"{_DONE[request.action]} {request.service} for {bundle_id} on {target.label}"
    if was_ended:
        summary += "; the system ended the app, which is no crash, so call restart"
    return PermissionReply(
        summary=f"{summary}.", target=target.id, bundle_id=bundle_id, terminated=was_ended or None
    )


def reset_keychain(keychain: Keychain) -> AppReply:
    keychain.reset()
    summary = f"{keychain.target.label} accepted the reset of its keychain, for every app."
    return AppReply(summary=summary, target=keychain.target.id)
