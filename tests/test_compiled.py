import sys

from graph import Workspace

LOOPS = """
import sys
import numpy as np
from capstudy.compiled import compiled

@compiled
def doubled(values):
    return 2 * values

for kind in sys.argv[1:]:
    print(doubled(np.arange(3, dtype=kind)).sum(), "scipy.linalg" in sys.modules)
"""


def test_kept_code_loads_without_the_compilers_imports_and_more_can_be_compiled(tmp_path):
    (tmp_path / "loops.py").write_text(LOOPS)
    command = sys.executable, "loops.py", "int64"
    assert Workspace(tmp_path).call(*command).stdout == "6 True\n"
    assert Workspace(tmp_path).call(*command, "float32").stdout == "6 False\n6.0 True\n"
