"""A settings file: YAML, and so JSON too."""

from typing import Any

import yaml  # type: ignore[import-untyped, unused-ignore]

from vcray.errors import UsageError
from vcray.storage.local import is_uploaded
from vcray.storage.stores import store_of


def read_settings(location: str) -> dict[str, Any]:
    """Its sections by name. A name may be spelt as its option is: `base-model`."""
    store = store_of(location)
    file = store.stat(location)
    if not file or file.is_folder:
        hint = " A job uploads only vcray/ and jobs/: put it in jobs/." * is_uploaded(location)
        raise UsageError(f"There is no settings file at {location}.{hint}")
    try:
        sections = yaml.load(store.read(file), _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"{location}, line {line}: {error.problem}.") from None
    except yaml.YAMLError:
        raise UsageError(f"{location} is not text. Save it as UTF-8.") from None
    except RecursionError:
        raise UsageError(f"{location} is nested too deeply to hold settings.") from None
    if not isinstance(sections, dict):  # An empty file too, which would mean every default.
        raise UsageError(f"{location} should hold sections such as `train:`, each with settings.")
    return sections


class _Loader(yaml.SafeLoader):  # type: ignore[misc, unused-ignore]
    def construct_object(self, node: Any, deep: bool = False) -> Any:
        """PyYAML does not say where a value is that it cannot make, such as a 13th month."""
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError) as error:
            kind = node.tag.rpartition(":")[2]
            problem = f"{str(node.value)[:40]!r} is not a {kind}"
            raise yaml.MarkedYAMLError(None, None, problem, node.start_mark) from error

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        """YAML itself lets the later of two equal names win, in silence."""
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            name = str(key.value).replace("-", "_")
            if name in seen:
                raise yaml.MarkedYAMLError(None, None, f"{name} is given twice", key.start_mark)
            seen.add(name)
        values = super().construct_mapping(node, deep)
        return {str(name).replace("-", "_"): value for name, value in values.items()}
