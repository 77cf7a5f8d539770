"""On real programs, COBRA's entry counts are those of clang's front end."""

import pytest
from independent_count import COUNTING_FLAGS, LEVELS, compare_entries
from processes import CORES, in_parallel
from workloads import REAL_PROGRAMS

FEWEST_FUNCTIONS = 30  # the smallest of the programs runs more


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("workload", REAL_PROGRAMS, ids=lambda workload: workload.name)
def test_entries_agree_with_the_front_end_count(ws, workload, level):
    units = workload.units()
    flags = [level, *COUNTING_FLAGS]
    driver = "cobra-cc" if all(unit.suffix == ".c" for unit in units) else "cobra-c++"
    compiler = [driver, *flags, *workload.expand(workload.cflags)]
    in_parallel(lambda unit: ws.run(*compiler, "-c", unit), units, CORES)
    ws.run(driver, *flags, *sorted(ws.path.glob("*.o")), *workload.libs, "-o", "program")
    ws.run("./program", *workload.expand(workload.train))
    assert len(compare_entries(ws)) >= FEWEST_FUNCTIONS
