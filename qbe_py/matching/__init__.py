"""Frames, and the kernel that aligns them. It stands below tokenizers, which may use it."""

import pkgutil

__path__ = pkgutil.extend_path(__path__, __name__)  # See qbe_py/__init__.py.
