from support.standins.devicectl.apps import url
from support.standins.devicectl.world import device

OPTIONS = {"--include-all-apps": False, "--bundle-id": True}
_SAFARI = {
    "bundleIdentifier": "com.apple.mobilesafari",
    "name": "Safari",
    "url": "file:///Applications/MobileSafari.app/",
    "defaultApp": True,
    "removable": False,
}


def main(invocation):
    with device(invocation) as found:
        apps = [
            {
                "bundleIdentifier": bundle_id,
                "name": app["info"]["CFBundleName"],
                "version": app["info"].get("CFBundleShortVersionString"),
                "bundleVersion": app["info"].get("CFBundleVersion"),
                "url": url(app, ""),
                "defaultApp": False,
                "removable": True,
            }
            for bundle_id, app in found.get("apps", {}).items()
        ]
    apps += [_SAFARI] if "--include-all-apps" in invocation.options else []
    wanted = invocation.options.get("--bundle-id")
    return {"apps": [app for app in apps if wanted in (None, app["bundleIdentifier"])]}
