"""Reading the YAML files under config/."""

from pathlib import Path
from typing import Any

import yaml

from capstudy.errors import InputError


class _Loader(yaml.SafeLoader):
    """A YAML loader that refuses a repeated key, which would silently drop the first value."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: {error.problem}.") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{path} cannot be read as YAML. Save it as UTF-8 text.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} should hold `key: value` lines.")
    return {str(key): value for key, value in content.items()}
