"""The pages' JavaScript modules in a form that one file can hold."""

import base64

from qbe_py.pages.templates import FOLDER


def import_map() -> dict[str, str]:
    """Each module of the report as a `data:` address, by a name such as `qbe/review/dom.js`."""
    modules = {}
    for folder in ("review", "report"):
        for path in sorted((FOLDER / folder).glob("*.js")):
            # A module at such an address has no folder for a relative import to start from.
            code = path.read_text("utf-8").replace('from "./', f'from "qbe/{folder}/')
            code = code.replace('from "../', 'from "qbe/')
            encoded = base64.b64encode(code.encode()).decode()
            modules[f"qbe/{folder}/{path.name}"] = f"data:text/javascript;base64,{encoded}"
    return modules
