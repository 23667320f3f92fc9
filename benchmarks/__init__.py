"""Speed and accuracy beside other tools. See docs/performance.md and docs/accuracy.md."""

import os

# These pin OpenBLAS to an older kernel on some machines, which would slow the peers.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
