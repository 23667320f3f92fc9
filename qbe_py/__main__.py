import sys

from qbe_py.cli.main import main

sys.exit(main())
