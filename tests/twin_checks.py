"""What the tests of --sm on PoCL and on NVIDIA's OpenCL have in common."""

import os
import random
import subprocess

RANGES = ["16x4x6/4x2x3", "1024/64", "240x8"]
BLOCKS_PER_KERNEL = """
    SELECT k.name, k.blocks, count(b.block), count(DISTINCT b.block), max(b.block) + 1
    FROM kernels k LEFT JOIN blocks b ON b.kernel = k.id GROUP BY k.id ORDER BY k.id"""


def record_unchanged(ckeprof, *arguments, flags=("--sm",), env=None):
    """Records run_kernels, and checks that it prints what it prints untraced."""
    command = [ckeprof.program("run_kernels"), *map(str, arguments)]
    plain = subprocess.run(
        command,
        capture_output=True,
        text=True,
        check=True,
        cwd=ckeprof.folder,
        env={**os.environ, **(env or {})},
    )
    trace = ckeprof.record(*command, flags=flags, env=env)
    assert "output" in plain.stdout
    assert trace.result.stdout == plain.stdout
    return trace


def write_source(ckeprof, source):
    path = ckeprof.folder / "kernels.cl"
    path.write_text(source)
    return path


def refusals(trace):
    return dict(trace.rows("SELECT subject, message FROM notices WHERE topic = 'sm'"))


def assert_every_block_once(trace):
    rows = trace.rows(BLOCKS_PER_KERNEL)
    assert rows
    for name, launched, recorded, distinct, numbered in rows:
        assert recorded == distinct == numbered == (launched or recorded) > 0, name
    assert not trace.rows(
        """SELECT * FROM blocks b JOIN kernels k ON k.id = b.kernel
           JOIN devices d ON d.id = k.device
           WHERE b.start_ns < k.start_ns OR b.end_ns > k.end_ns OR b.sm >= d.sm_count"""
    )
    assert trace.losses() == {}
    assert refusals(trace) == {}


def random_kernel(seed):
    """Barriers, loops and returns in any nesting, for work-groups of 64.

    Until the last barrier, whole work-groups take each branch together."""
    chance = random.Random(seed)

    def block(depth, uniform):
        return " ".join(statement(depth, uniform) for _ in range(chance.randint(1, 3)))

    def statement(depth, uniform):
        subject = "get_group_id(0) + round" if uniform else "lane + value"
        condition = f"({subject}) % {chance.randint(2, 5)} == {chance.randint(0, 1)}"
        kinds = ["work", "return", "barrier" if uniform else "work"] + ["if", "for"] * (depth < 2)
        kind = chance.choice(kinds)
        if kind == "return":
            return f"if ({condition}) return;"
        if kind == "barrier":
            wait = "barrier(CLK_LOCAL_MEM_FENCE);"
            return f"shared[lane] = value; {wait} value += shared[(lane + 1) % 64]; {wait}"
        if kind == "if":
            first, second = block(depth + 1, uniform), block(depth + 1, uniform)
            return f"if ({condition}) {{ {first} }} else {{ {second} }}"
        if kind == "for":
            limit = "2 + get_group_id(0) % 3" if uniform else "lane % 4"
            body = block(depth + 1, uniform)
            return f"for (uint i = 0; i < {limit}; i++, round++) {{ {body} }}"
        return f"value = value * {chance.randint(3, 99)} + lane; *mine += value;"

    return f"""kernel void random_{seed}(global uint *out) {{
        local uint shared[64];
        uint lane = get_local_id(0), value = get_global_id(0), round = 0;
        global uint *mine = out + get_global_id(0) - get_global_offset(0);
        {block(0, True)} {block(0, True)} {block(0, False)} *mine ^= value;
    }}
    """
