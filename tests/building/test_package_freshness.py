"""What makes a package's build stale, beyond its own files. No swift is needed to see it."""

from amplifier_module_tool_device_debugger.build.freshness import product_stamp
from amplifier_module_tool_device_debugger.build.swiftpm.plan import PackagePlan


def plan_in(folder):
    return PackagePlan(
        folder, folder / "Package.swift", folder / ".build", "host", None, "debug", []
    )


def test_links_at_any_depth_of_the_sources_are_inputs(tmp_path):
    top = tmp_path.resolve()
    package, shared, file = top / "shop", top / "shared", top / "Price.swift"
    (package / "Sources/shop").mkdir(parents=True)
    shared.mkdir()
    file.touch()
    (package / "Sources/shop/Shared").symlink_to("../../../shared")
    (shared / "Price.swift").symlink_to(file)
    (shared / "loop").symlink_to(".")
    assert plan_in(package).source_folders() == [package, shared, file]


def test_resources_that_another_products_build_rewrote_alter_an_executable(tmp_path):
    product, resource = tmp_path / "shop", tmp_path / "Shop_Kit.resources/prices.txt"
    resource.parent.mkdir()
    product.touch()
    resource.write_text("3")

    def stamp():
        return product_stamp(product, *plan_in(tmp_path).loaded_by(product))

    before = stamp()
    (tmp_path / "worker").touch()
    assert stamp() == before
    resource.write_text("30")
    assert stamp() != before
