"""No module needs itself, however late it imports. Imports for type annotations never run, so they are left out."""

from graphlib import TopologicalSorter

import grimp


def test_there_is_no_import_circle():
    graph = grimp.build_graph("memtui", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # its CycleError names the modules of a circle
    assert order.index("memtui.errors") < order.index("memtui.cli")
