"""The check of `make lint` on the source tree's folders."""

import subprocess

import pytest
from workspace import TEST_SUITE

SOUND = {
    "support/error.h": "",
    "profile/format/live_layout.h": "",
    "profile/store.h": "profile/format/live_layout.h",
    "phases/table.h": "support/error.h",
    "analysis/flow.h": "profile/store.h",
    "runtime/core/abi.h": "profile/format/live_layout.h",
    **{f"monitor/{number}.h": "" for number in range(40)},
}


def check(folder, tree):
    for name, header in tree.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f'#include "{header}"\n' if header else "")
    return subprocess.run([TEST_SUITE.parent / "scripts/check_layers.py"], input="\n".join(tree),
                          cwd=folder, text=True, capture_output=True)


def test_a_sound_tree_passes(tmp_path):
    assert check(tmp_path, SOUND).returncode == 0


@pytest.mark.parametrize("file, header, complaint", [
    ("phases/table.c", "profile/store.h", "profile/ is not a layer below phases/"),
    ("phases/table.c", "../profile/store.h", "profile/ is not a layer below phases/"),
    ("path-numbering/graph.c", "phases/table.h", "phases/ is not a layer below path-numbering/"),
    ("runtime/core/image.c", "profile/store.h", "includes profile/store.h, but may take only"),
    ("profile/format/header.c", "profile/store.h", "folders include each other"),
    ("extras/thing.c", "support/error.h", "extras/thing.c: its folder is in no layer"),
    ("monitor/40.h", "", "monitor/: 41 files"),
])
def test_each_fault_is_named(tmp_path, file, header, complaint):
    done = check(tmp_path, {**SOUND, file: header})
    assert done.returncode == 1 and complaint in done.stderr
