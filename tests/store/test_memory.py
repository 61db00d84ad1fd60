import subprocess
import sys

import pytest


def test_a_process_that_imported_triton_ends_in_silence():
    pytest.importorskip("triton")
    program = (
        "import gc, triton; from capstudy.store.memory import skip_collection_at_exit;"
        "gc.freeze(); skip_collection_at_exit()"
    )
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert ended.stderr == b""
