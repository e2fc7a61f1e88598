"""The screenshots that reach the model's context, in a real kernel session."""

import base64
import copy
import io
import json

import pytest
from PIL import Image

from support.kernel import Kernel
from support.screens import screen, widget  # noqa: F401 (a fixture)


@pytest.fixture
async def start(project):
    kernels = []
    Image.new("RGB", (1200, 2400), "white").save(project / "before.png")
    Image.new("RGB", (1200, 2400), "black").save(project / "after.png")

    async def start(**options):
        kernels.append(await Kernel.start(project, **options))
        return kernels[-1]

    yield start
    for kernel in kernels:
        await kernel.session.cleanup()


def context(kernel):
    return kernel.session.coordinator.get("context")


def provider(kernel):
    return kernel.session.coordinator.get("providers")["provider"]


async def seen(kernel):
    """The images in the next request, each with the text before it."""
    await kernel.turn()
    contents = [message["content"] for message in context(kernel).messages]
    return [
        (note["text"], Image.open(io.BytesIO(base64.b64decode(image["source"]["data"]))))
        for note, image in (content for content in contents if isinstance(content, list))
        if image["type"] == "image"
    ]


async def diff(kernel):
    return (await kernel.call("visual_diff", baseline="before.png", path="after.png"))["path"]


async def test_a_screenshot_arrives_reduced_and_only_in_its_own_session(start, simulator):
    root = await start()
    delegate = await start(parent_id=root.session.session_id)
    reply = await delegate.call("screenshot", path="shot.PNG")
    ((note, image),) = await seen(delegate)
    assert reply["path"] in note and "untrusted" in note
    assert (image.format, image.height) == ("JPEG", 1000)
    assert len(await seen(delegate)) == 1 and not await seen(root)


async def test_a_failed_step_brings_the_screen(start, screen):  # noqa: F811
    screen.show(widget("button", "Pay", 200))
    kernel = await start()
    reply = await kernel.call("run", steps=[{"operation": "tap", "selector": "No", "wait_s": 0}])
    ((note, _),) = await seen(kernel)
    assert reply["verdict"] == "failed" and reply["screenshot"] in note


async def test_only_the_latest_stay_and_the_persons_own_image_is_left(start):
    kernel = await start(config={"images_kept": 2})
    first = await diff(kernel)
    assert first in (await seen(kernel))[0][0]
    own = copy.deepcopy(context(kernel).messages[0])
    own["content"][0]["text"] = "Make it look like this"
    context(kernel).messages.insert(0, own)
    paths = [await diff(kernel) for _ in range(3)]
    notes = [note for note, _ in await seen(kernel)]
    assert len(notes) == 3 and notes[0] == "Make it look like this"
    assert paths[1] in notes[1] and "not shown: 1" in notes[1] and paths[2] in notes[2]
    assert "removed" in context(kernel).messages[1]["content"][1]["text"]


async def test_a_resumed_context_that_hands_out_copies_is_trimmed_too(start):
    earlier, kernel = await start(), await start(config={"images_kept": 1})
    await diff(earlier)
    await seen(earlier)
    history = context(kernel).messages
    history += json.loads(json.dumps(context(earlier).messages))

    async def set_messages(messages):
        history[:] = messages

    context(kernel).get_messages.side_effect = lambda: copy.deepcopy(history)
    context(kernel).set_messages = set_messages
    latest = await diff(kernel)
    ((note, _),) = await seen(kernel)
    assert latest in note


@pytest.mark.parametrize(
    ("setting", "model", "provider_can", "images", "is_told"),
    [
        ("auto", "blind", ["vision"], 0, True),
        ("auto", "unlisted", [], 0, True),
        ("auto", "unlisted", ["vision"], 2, False),
        ("always", "unlisted", [], 2, False),
        ("never", "sighted", ["vision"], 0, False),
    ],
)
async def test_who_is_shown_images(start, setting, model, provider_can, images, is_told):
    kernel = await start(config={"show_images": setting})
    provider(kernel).model, provider(kernel).capabilities = model, provider_can
    for _ in range(2):
        await diff(kernel)
        shown = await seen(kernel)
    assert len(shown) == images
    assert str(context(kernel).messages).count("No image is attached") == is_told


async def test_a_change_to_a_model_without_vision_takes_the_images_out(start):
    kernel = await start()
    await diff(kernel)
    assert await seen(kernel)
    provider(kernel).model = "blind"
    assert not await seen(kernel)


async def test_a_resumed_session_follows_the_settings_before_its_first_call(start):
    config = {"show_images": "always", "images_kept": 4}
    earlier, kernel = await start(config=config), await start(config=config)
    await diff(earlier)
    await seen(earlier)
    context(kernel).messages += [copy.deepcopy(context(earlier).messages[0]) for _ in range(4)]
    provider(kernel).model = "unlisted"
    assert len(await seen(kernel)) == 4


async def test_one_failure_to_list_the_models_does_not_blind_the_session(start):
    kernel = await start()
    provider(kernel).list_models = None
    await diff(kernel)
    assert not await seen(kernel)
    del provider(kernel).list_models
    await diff(kernel)
    assert await seen(kernel)
