"""Writes perf.data files with several generic hardware events, and with branch records."""

import struct

from perf_data import ADDR, BASE, EXACT, ID, IP, PERIOD, TID, TIME, USER, Recording

CYCLES, INSTRUCTIONS, BRANCH_MISSES, FETCH_STALLS = 0, 1, 5, 7
BRANCH_STACK, ANY_BRANCH, ANY_CALL = 1 << 11, 1 << 3, 1 << 4


class CountedEvents(Recording):
    def __init__(self, program, configs, branches=ANY_BRANCH):
        super().__init__(None)
        self.configs, self.branches = configs, branches
        self.map(program)

    def count(self, config, offset, period, records=()):
        """`records` are the offsets of taken branches and their targets, newest first."""
        self.now += period // 3 if config == CYCLES else 0
        event = 1 + self.configs.index(config)
        fields = BASE + offset, 1, 1, self.now, 0, event, period, len(records)
        body = struct.pack("<QIIQQQQQ", *fields)
        entries = b"".join(struct.pack("<QQQ", BASE + at, BASE + to, 0) for at, to in records)
        self.add(9, USER | EXACT, body + entries)

    def write(self, path):
        fields = IP | TID | TIME | ADDR | ID | PERIOD | BRANCH_STACK
        ids = b"".join(struct.pack("<Q", 1 + i) for i in range(len(self.configs)))
        events = b"".join(
            struct.pack("<IIQQQQQ24xQ48x", 0, 128, config, 1000, fields, 0, 1 << 18, self.branches)
            + struct.pack("<QQ", 104 + 8 * i, 8)
            for i, config in enumerate(self.configs)
        )
        data, start = b"".join(self.records), 104 + len(ids)
        sections = (start, len(events), start + len(events), len(data))
        path.write_bytes(struct.pack("<8sQQQQQQ48x", b"PERFILE2", 104, 144, *sections)
                         + ids + events + data)
        return path
