"""docs/api.md against the code."""

import dataclasses
import inspect
import pkgutil
import re

import pytest
from graph import CHECKOUT
from pages import blocks, prose

import capstudy

PAGE = CHECKOUT / "docs/api.md"
SIGNATURES = {
    name: " ".join(parameters.split())
    for _, text in blocks(PAGE, "text")
    for name, parameters in re.findall(r"^([\w.]+)(\(.*?\))$", text, re.DOTALL | re.MULTILINE)
}


def test_it_has_a_section_for_each_public_name():
    assert sorted(re.findall(r"^### `(\w+)`", prose(PAGE), re.MULTILINE)) == capstudy.__all__


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_signature_is_that_of_the_code(name):
    parameters = inspect.signature(pkgutil.resolve_name(f"capstudy:{name}")).parameters.values()
    bare = [
        parameter.replace(annotation=parameter.empty)
        for parameter in parameters
        if parameter.name != "self"
    ]
    assert SIGNATURES[name] == str(inspect.Signature(bare))


def test_every_public_function_and_method_has_its_signature():
    wanted = set()
    for name in capstudy.__all__:
        public = getattr(capstudy, name)
        members = vars(public) if inspect.isclass(public) else {}
        methods = [member for member in members if inspect.isroutine(getattr(public, member, None))]
        wanted |= {f"{name}.{method}" for method in methods if not method.startswith("_")}
        wanted |= {name} if inspect.isfunction(public) else set()
    # pydantic calls this one itself.
    assert wanted - SIGNATURES.keys() <= {"Settings.model_post_init"}


def test_every_field_of_a_comparison_is_described():
    comparison = capstudy.compare(
        {"a": {1: "a dog"}}, {1: ["a dog"]}, metrics=["bleu"], resamples=0
    )
    fields = [*dataclasses.fields(comparison), *dataclasses.fields(comparison.systems["a"])]
    table = prose(PAGE).partition("| Field of the result")[2].partition("###")[0]
    assert [field.name for field in fields if not re.search(rf"[`.\[]{field.name}\b", table)] == []
