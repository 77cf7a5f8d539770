"""All the scenarios of the runtime and the monitor, on the file systems of containers."""

import pytest
from runtime_programs import file_systems, pass_on_file_system


@file_systems
@pytest.mark.parametrize("subject", [
    "api", "contexts", "doctor", "endings", "folder", "forks", "libraries", "memory", "misses",
    "monitor", "quiet_guest", "relink", "threads", "top", "trace"])
def test_the_scenarios_pass(ws, file_system, subject):
    pass_on_file_system(ws, file_system, f"test_{subject}.py")
