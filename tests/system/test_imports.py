from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count too, and so do those that are only for types."""
    graph = grimp.build_graph("vcray", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "vcray.errors" in imports["vcray.settings"]
    TopologicalSorter(imports).prepare()  # Its error names the circle.
