"""Reading the buffers of CUDA programs whose allocations all differ in size."""


def accesses(trace, view="kernels", where="1"):
    """For each operation, a set of (its allocation's KiB, offset, bytes, mode); or None where not
    all of its buffers were seen."""
    query = (
        "SELECT allocation_bytes / 1024, offset_bytes, coalesce(bytes, 0), mode"
        " FROM accesses JOIN buffers ON buffer = id WHERE operation = ?"
    )
    operations = trace.rows(f"SELECT id, all_accesses FROM {view} WHERE {where} ORDER BY start_ns")
    return [set(trace.rows(query, each)) if is_whole else None for each, is_whole in operations]


def passes(source, target, modes=("read", "write")):
    return {(source, 0, 0, modes[0]), (target, 0, 0, modes[1])}


UNKNOWN = ("unknown", "unknown")
