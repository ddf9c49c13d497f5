"""Building SDF as XML elements, so that values are always escaped."""

from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np


def element(tag: str, *children: Element, name: str = "", **fields: Any) -> Element:
    """Each field is a child that holds a value, a sequence of values, or a dict of further fields."""
    made = Element(tag, {"name": name} if name else {})
    for key, value in fields.items():
        if isinstance(value, dict):
            made.append(element(key, **value))
        else:
            ElementTree.SubElement(made, key).text = " ".join(map(str, np.ravel(value).tolist()))
    made.extend(children)
    return made


def with_attributes(made: Element, **attributes: str) -> Element:
    made.attrib |= attributes
    return made


def document(root: Element) -> str:
    return ElementTree.tostring(with_attributes(element("sdf", root), version="1.11"), encoding="unicode")
