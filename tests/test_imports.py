from graphlib import TopologicalSorter

import grimp


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions and under TYPE_CHECKING count too."""
    graph = grimp.build_graph("longtown", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    # A circle raises CycleError, which names its files.
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("longtown.errors") < order.index("longtown.cli.app")
