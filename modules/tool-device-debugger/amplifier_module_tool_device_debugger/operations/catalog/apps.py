"""Operations on apps, their files, and the target's settings."""

from ...apps import contract
from ...apps.configure_contract import Configure, ConfigureReply
from ...apps.contract import AppReply, ChangeReply, EffectReply
from ...core.call import Call
from ...core.history import InFlows
from ...targets.abilities.app_events import MemoryPressure, Notifier, UrlOpener
from ...targets.abilities.containers import Containers
from ...targets.abilities.installing import Installer
from ...targets.abilities.user_data import Keychain, MediaLibrary, Pasteboard, Permissions
from ..registry import Risk, operation

_SLOW_S = 600


@operation(
    Risk.CHANGES_STATE,
    example={"app_path": "build/Weather.app"},
    timeout_s=_SLOW_S,
    takes_turn=True,
    positional="app_path",
    idempotent=True,
    in_flows=InFlows.STEP,
    destroys_with="fresh",
)
def install(call: Call, request: contract.Install, installer: Installer) -> contract.InstallReply:
    """Install a built app without launching it. Its data is kept unless fresh=true."""
    from ...apps import installing

    return installing.install(call, request, installer)


@operation(
    Risk.DESTRUCTIVE,
    example={"bundle_id": "com.example.Weather", "confirm": True},
    timeout_s=120,
    takes_turn=True,
    positional="bundle_id",
    idempotent=True,
    in_flows=InFlows.STEP,
)
def uninstall(call: Call, request: contract.Uninstall, installer: Installer) -> AppReply:
    """Remove an app and its data."""
    from ...apps import installing

    return installing.uninstall(call, request, installer)


@operation(Risk.READ_ONLY, example={"query": "weather"}, positional="query")
def apps(call: Call, request: contract.Apps, installer: Installer) -> contract.AppsReply:
    """List the installed apps, running ones first."""
    from ...apps import installing

    return installing.list_apps(request, installer)


@operation(
    Risk.CHANGES_STATE,
    example={"action": "pull", "path": "Documents/notes.json", "local_path": "/tmp/notes.json"},
    timeout_s=_SLOW_S,
    positional="action",
    idempotent=True,
)
def container(
    call: Call, request: contract.Container, containers: Containers
) -> contract.ContainerReply:
    """List, pull or push an app's files, or read its UserDefaults.

    Nothing is replaced without force. action=defaults with path reads another property list.
    """
    from ...apps.containers import container

    return container(call, request, containers)


@operation(
    Risk.CHANGES_STATE,
    example={"url": "weather://city/oslo"},
    positional="url",
    in_flows=InFlows.PICTURED,
)
def open_url(call: Call, request: contract.OpenUrl, opener: UrlOpener) -> EffectReply:
    """Open a deep link or a web address, and report what the app did."""
    from ...apps import events

    return events.open_url(call, request, opener)


@operation(
    Risk.CHANGES_STATE,
    example={"text": "Rain in 10 minutes"},
    positional="text",
    in_flows=InFlows.SAVED,
)
def push_notification(
    call: Call, request: contract.PushNotification, notifier: Notifier
) -> EffectReply:
    """Send an app a push notification, and report what it did."""
    from ...apps import events

    return events.push_notification(call, request, notifier)


@operation(
    Risk.CHANGES_STATE,
    example={"paths": ["fixtures/cat.jpg"]},
    timeout_s=_SLOW_S,
    takes_turn=True,
    in_flows=InFlows.SAVED,
)
def add_media(call: Call, request: contract.AddMedia, library: MediaLibrary) -> ChangeReply:
    """Add photos, videos or contacts."""
    from ...apps import user_data

    return user_data.add_media(call, request, library)


@operation(
    Risk.CHANGES_STATE,
    example={"text": "Zürich"},
    takes_turn=True,
    positional="text",
    idempotent=True,
    in_flows=InFlows.SAVED,
)
def pasteboard(call: Call, request: contract.Paste, board: Pasteboard) -> contract.PasteReply:
    """Read the pasteboard, or put text on it and check that it arrived."""
    from ...apps import user_data

    return user_data.pasteboard(request, board)


@operation(
    Risk.CHANGES_STATE,
    example={"action": "grant", "service": "photos"},
    takes_turn=True,
    positional="action",
    idempotent=True,
    in_flows=InFlows.SAVED,
)
def permissions(
    call: Call, request: contract.ChangePermission, system: Permissions
) -> contract.PermissionReply:
    """Grant, revoke or reset one of an app's permissions.

    For every service except location, the system then ends the app. This is not a crash.
    """
    from ...apps import user_data

    return user_data.permissions(call, request, system)


@operation(
    Risk.CHANGES_STATE,
    example={"appearance": "dark", "location": "59.91,10.75"},
    idempotent=True,
    in_flows=InFlows.PICTURED,
)
def configure(call: Call, request: Configure) -> ConfigureReply:
    """Change a target's settings. With none given, read them."""
    from ...apps import configuring

    return configuring.configure(call, request)


@operation(Risk.CHANGES_STATE, example={}, in_flows=InFlows.SAVED)
def memory_warning(
    call: Call, request: contract.EffectRequest, pressure: MemoryPressure
) -> EffectReply:
    """Send the app in front a memory warning, and report what it did."""
    from ...apps import events

    return events.memory_warning(call, request, pressure)


@operation(
    Risk.DESTRUCTIVE,
    example={"confirm": True},
    takes_turn=True,
    idempotent=True,
    in_flows=InFlows.STEP,
)
def reset_keychain(call: Call, request: contract.ResetKeychain, keychain: Keychain) -> ChangeReply:
    """Empty a simulator's keychain, for all of its apps."""
    from ...apps import user_data

    return user_data.reset_keychain(keychain)
