"""Operations on apps, their files, and the target's settings."""

from ...core.call import AsStep, Call
from ...core.history import InFlows
from ...manage.apps import models
from ...manage.apps.models import AppReply, ChangeReply, Configure, ConfigureReply, EffectReply
from ...targets.abilities.apps import Containers, Installer, MemoryPressure, Notifier, UrlOpener
from ...targets.abilities.system import Keychain, MediaLibrary, Pasteboard, Permissions
from ..registry import Risk, operation

_SLOW_S = 600

_EVENT = AsStep(is_unobserved=lambda step, reply: not (reply.get("logs") or reply.get("alert")))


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
def install(call: Call, request: models.Install, installer: Installer) -> models.InstallReply:
    """Install a built app without launching it. Its data is kept unless fresh=true."""
    from ...manage.apps.install import install

    return install(call, request, installer)


@operation(
    Risk.DESTRUCTIVE,
    example={"bundle_id": "com.example.Weather", "confirm": True},
    timeout_s=120,
    takes_turn=True,
    positional="bundle_id",
    idempotent=True,
    in_flows=InFlows.STEP,
)
def uninstall(call: Call, request: models.Uninstall, installer: Installer) -> AppReply:
    """Remove an app and its data."""
    from ...manage.apps.install import uninstall

    return uninstall(call, request, installer)


@operation(Risk.READ_ONLY, example={"query": "weather"}, positional="query")
def apps(call: Call, request: models.Apps, installer: Installer) -> models.AppsReply:
    """List the installed apps, running ones first."""
    from ...manage.apps.install import list_apps

    return list_apps(request, installer)


@operation(
    Risk.CHANGES_STATE,
    example={"action": "pull", "path": "Documents/notes.json", "local_path": "/tmp/notes.json"},
    timeout_s=_SLOW_S,
    positional="action",
    idempotent=True,
)
def container(
    call: Call, request: models.Container, containers: Containers
) -> models.ContainerReply:
    """List, pull or push an app's files, or read its UserDefaults.

    Nothing is replaced without force. action=defaults with path reads another property list.
    """
    from ...manage.apps.containers import container

    return container(call, request, containers)


@operation(
    Risk.CHANGES_STATE,
    example={"url": "weather://city/oslo"},
    positional="url",
    as_step=_EVENT,
    in_flows=InFlows.PICTURED,
)
def open_url(call: Call, request: models.OpenUrl, opener: UrlOpener) -> EffectReply:
    """Open a deep link or a web address, and report what the app did."""
    from ...manage.apps import events

    return events.open_url(call, request, opener)


@operation(
    Risk.CHANGES_STATE,
    example={"text": "Rain in 10 minutes"},
    positional="text",
    as_step=_EVENT,
    in_flows=InFlows.SAVED,
)
def push_notification(
    call: Call, request: models.PushNotification, notifier: Notifier
) -> EffectReply:
    """Send an app a push notification, and report what it did."""
    from ...manage.apps import events

    return events.push_notification(call, request, notifier)


@operation(
    Risk.CHANGES_STATE,
    example={"paths": ["fixtures/cat.jpg"]},
    timeout_s=_SLOW_S,
    takes_turn=True,
    in_flows=InFlows.SAVED,
)
def add_media(call: Call, request: models.AddMedia, library: MediaLibrary) -> ChangeReply:
    """Add photos, videos or contacts."""
    from ...manage.apps.events import add_media

    return add_media(call, request, library)


@operation(
    Risk.CHANGES_STATE,
    example={"text": "Zürich"},
    takes_turn=True,
    positional="text",
    idempotent=True,
    in_flows=InFlows.SAVED,
)
def pasteboard(call: Call, request: models.Paste, board: Pasteboard) -> models.PasteReply:
    """Read the pasteboard, or put text on it and check that it arrived."""
    from ...manage.apps.events import pasteboard

    return pasteboard(request, board)


@operation(
    Risk.CHANGES_STATE,
    example={"action": "grant", "service": "photos"},
    takes_turn=True,
    positional="action",
    idempotent=True,
    in_flows=InFlows.SAVED,
)
def permissions(
    call: Call, request: models.ChangePermission, system: Permissions
) -> models.PermissionReply:
    """Grant, revoke or reset one of an app's permissions.

    For every service except location, the system then ends the app. This is not a crash.
    """
    from ...manage.apps.events import permissions

    return permissions(call, request, system)


@operation(
    Risk.CHANGES_STATE,
    example={"appearance": "dark", "location": "59.91,10.75"},
    as_step=AsStep(is_unobserved=lambda step, reply: bool(reply.get("warnings"))),
    idempotent=True,
    in_flows=InFlows.PICTURED,
)
def configure(call: Call, request: Configure) -> ConfigureReply:
    """Change a target's settings. With none given, read them."""
    from ...manage.apps.configure import configure

    return configure(call, request)


@operation(Risk.CHANGES_STATE, example={}, in_flows=InFlows.SAVED, as_step=_EVENT)
def memory_warning(
    call: Call, request: models.EffectRequest, pressure: MemoryPressure
) -> EffectReply:
    """Send the app in front a memory warning, and report what it did."""
    from ...manage.apps import events

    return events.memory_warning(call, request, pressure)


@operation(
    Risk.DESTRUCTIVE,
    example={"confirm": True},
    takes_turn=True,
    idempotent=True,
    in_flows=InFlows.STEP,
)
def reset_keychain(call: Call, request: models.ResetKeychain, keychain: Keychain) -> ChangeReply:
    """Empty a simulator's keychain, for all of its apps."""
    from ...manage.apps.events import reset_keychain

    return reset_keychain(keychain)
