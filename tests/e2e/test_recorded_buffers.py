"""Sets of buffers on their way from any collector into the file. `sender` makes them up."""

MOST_ACCESSES = 160
MOST_SETS = 1 << 18
SETS = "SELECT count(*) FROM access_set"


def test_a_set_is_stored_once(send):
    trace = send("pointers=6", "threads=100")
    assert trace.value(SETS) == 1
    assert trace.value("SELECT count(*) FROM accesses") == 6 * 3200
    assert trace.rows("SELECT DISTINCT all_accesses FROM kernels") == [(1,)]


def test_a_set_beyond_the_limit_is_partial(send):
    trace = send(
        f"pointers={MOST_ACCESSES}", "launch=1", f"pointers={MOST_ACCESSES + 1}", "launch=1"
    )
    assert trace.rows("SELECT all_accesses FROM kernels ORDER BY id") == [(1,), (0,)]


def test_pointers_that_always_advance_meet_the_limit(send):
    trace = send("pointers=1", "stride=8", f"launch={MOST_SETS + 10}", flags=["-q"])
    assert trace.value(SETS) == MOST_SETS
    assert trace.value("SELECT count(*) FROM kernels WHERE all_accesses IS NULL") == 10
    assert trace.rows("SELECT topic FROM notices") == [("dependencies",)]
    assert trace.losses() == {}


def test_each_process_has_its_own_allocations(send):
    trace = send("pointers=2", "launch=1", "fork=2", "pointers=2", "launch=1")
    users = trace.rows(
        "SELECT count(DISTINCT pid), count(*) FROM kernels k JOIN accesses ON operation = k.id"
        " JOIN buffers b ON b.id = buffer GROUP BY allocation"
    )
    assert users == [(1, 2)] * 4


def test_sets_outside_the_window_are_not_stored(send):
    assert send("pointers=2", "launch=5", flags=["--delay", "100s"]).value(SETS) == 0


def test_a_node_has_the_stack_that_captured_it(ckeprof, send, tmp_path):
    frames = "".join(f"1\t{line}\tstep\t{tmp_path}/model.py\n\n" for line in (7, 20))
    trace = send("stack", "captured", "stack", "launch=3", input=frames)
    ckeprof.run("import", trace.path, "-o", "copy.ckeprof")
    query = (
        "SELECT captured.line, replayed.line FROM kernels k JOIN calls c ON c.id = k.call"
        " JOIN frames captured ON captured.stack = k.captured_stack"
        " JOIN frames replayed ON replayed.stack = c.stack"
    )
    assert trace.rows(query) == ckeprof.open("copy.ckeprof").rows(query) == [(7, 20)] * 3
