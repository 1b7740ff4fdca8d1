-- Format 4. These tables are laid out for size and speed; people query the views in views.sql.
-- Times are nanoseconds on the trace's one clock. Kinds and flags are in schema/codes.h.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
CREATE TABLE loss (reason TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE notice (
    topic TEXT NOT NULL, subject TEXT NOT NULL, message TEXT NOT NULL,
    UNIQUE (topic, subject, message)
);
CREATE TABLE string (id INTEGER PRIMARY KEY, text TEXT NOT NULL);

CREATE TABLE device (
    id INTEGER PRIMARY KEY, name TEXT, api TEXT, host TEXT, vendor TEXT, flags INTEGER NOT NULL,
    sm_count INTEGER, compute_major INTEGER, compute_minor INTEGER, warp_size INTEGER,
    threads_per_sm INTEGER, blocks_per_sm INTEGER, registers_per_sm INTEGER,
    shared_bytes_per_sm INTEGER, copy_engines INTEGER, identity TEXT
);
CREATE TABLE process (id INTEGER PRIMARY KEY, pid INTEGER, name TEXT, environment TEXT);
CREATE TABLE thread (id INTEGER PRIMARY KEY, process INTEGER NOT NULL, tid INTEGER);
CREATE TABLE queue (
    id INTEGER PRIMARY KEY, device INTEGER NOT NULL, process INTEGER NOT NULL,
    context INTEGER NOT NULL, name TEXT, flags INTEGER NOT NULL, priority INTEGER,
    partition TEXT, partition_sms INTEGER
);

-- What repeats from launch to launch is stored once. With flag 2, the grid is an OpenCL global size.
CREATE TABLE shape (
    id INTEGER PRIMARY KEY, kind INTEGER NOT NULL, name INTEGER NOT NULL,
    grid_x INTEGER, grid_y INTEGER, grid_z INTEGER, block_x INTEGER, block_y INTEGER, block_z INTEGER,
    registers INTEGER, shared_bytes INTEGER, shared_carveout_bytes INTEGER, cluster_blocks INTEGER,
    bytes INTEGER, source_memory INTEGER NOT NULL, target_memory INTEGER NOT NULL,
    flags INTEGER NOT NULL
);
-- Formats 1 to 3 lack the columns `accesses` and `stack`, which is the one that captured a graph's node.
CREATE TABLE operation (
    id INTEGER PRIMARY KEY, queue INTEGER NOT NULL, shape INTEGER NOT NULL,
    start_ns INTEGER NOT NULL, duration_ns INTEGER NOT NULL, call INTEGER, channel INTEGER,
    accesses INTEGER, stack INTEGER
);
CREATE TABLE block (
    operation INTEGER NOT NULL, block INTEGER NOT NULL, sm INTEGER NOT NULL,
    start_ns INTEGER NOT NULL, duration_ns INTEGER NOT NULL
);

-- Formats 1 and 2 lack the column `stack`.
CREATE TABLE call (
    id INTEGER PRIMARY KEY, name INTEGER NOT NULL, thread INTEGER NOT NULL,
    start_ns INTEGER NOT NULL, duration_ns INTEGER NOT NULL, flags INTEGER NOT NULL, stack INTEGER
);
CREATE TABLE host_range (
    id INTEGER PRIMARY KEY, name INTEGER NOT NULL, thread INTEGER NOT NULL,
    start_ns INTEGER NOT NULL, duration_ns INTEGER NOT NULL
);
-- A wait names what it waits for by the call that enqueued it (target), or by the key that the
-- recording of an event also carries (event).
CREATE TABLE sync (
    kind INTEGER NOT NULL, call INTEGER NOT NULL, queue INTEGER, target INTEGER, event INTEGER
);
CREATE TABLE overhead (
    kind INTEGER NOT NULL, call INTEGER, thread INTEGER,
    start_ns INTEGER NOT NULL, duration_ns INTEGER NOT NULL
);

-- Format 1 lacks the tables from here on.
CREATE TABLE host_function (
    call INTEGER NOT NULL, queue INTEGER, thread INTEGER,
    start_ns INTEGER NOT NULL, duration_ns INTEGER NOT NULL
);
CREATE TABLE migration (
    device INTEGER NOT NULL, process INTEGER NOT NULL, start_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL, bytes INTEGER NOT NULL, flags INTEGER NOT NULL
);

-- Format 2 lacks the tables from here on.
-- The digest tells whether the source file at hand is the one that the line is in.
CREATE TABLE frame (
    id INTEGER PRIMARY KEY, language INTEGER NOT NULL, function INTEGER NOT NULL,
    file INTEGER NOT NULL, line INTEGER, module INTEGER NOT NULL, flags INTEGER NOT NULL,
    digest INTEGER, first_line INTEGER, context INTEGER
);
-- A stack is its innermost frame, on top of the stack that called it. Ids count from 1.
CREATE TABLE stack (id INTEGER PRIMARY KEY, frame INTEGER NOT NULL, caller INTEGER);
-- What the calls of each name are for. Only the views read it.
CREATE TABLE role (name INTEGER PRIMARY KEY, role TEXT NOT NULL);

-- Format 3 lacks the tables from here on.
-- A place that an argument points to. No address is stored: allocations are numbered from 0.
CREATE TABLE buffer (
    id INTEGER PRIMARY KEY, allocation INTEGER NOT NULL, allocation_bytes INTEGER NOT NULL,
    offset_bytes INTEGER NOT NULL, bytes INTEGER, flags INTEGER NOT NULL
);
-- Operations with the same buffers share a set. Ids count from 1.
CREATE TABLE access_set (id INTEGER PRIMARY KEY, flags INTEGER NOT NULL);
-- `place` counts a set's buffers in the order of the arguments.
CREATE TABLE access (
    access_set INTEGER NOT NULL, buffer INTEGER NOT NULL, mode INTEGER NOT NULL, place INTEGER NOT NULL,
    PRIMARY KEY (access_set, place)
) WITHOUT ROWID;

-- A process's place in its job. `job` is a digest of the launcher's name for it.
CREATE TABLE rank (process INTEGER PRIMARY KEY, rank INTEGER NOT NULL, ranks INTEGER, job INTEGER);
-- What the program said about a collective: of its kernel, or on the thread that then launches it.
CREATE TABLE collective (
    start_ns INTEGER NOT NULL, operation INTEGER, thread INTEGER, name INTEGER NOT NULL,
    communicator INTEGER NOT NULL, sequence INTEGER, ranks INTEGER
);

-- Ids count from 1, and the duration is NULL while it is on. Without --capture-range there is none.
CREATE TABLE capture (id INTEGER PRIMARY KEY, start_ns INTEGER NOT NULL, duration_ns INTEGER);
-- Another profiler had the process's CUDA work.
CREATE TABLE pause (
    process INTEGER NOT NULL, start_ns INTEGER NOT NULL, duration_ns INTEGER NOT NULL
);

-- The rest only saves time, and a reader does without it: see time_index.h and outline/outline.h.
CREATE TABLE time_index (
    key INTEGER NOT NULL, chunk INTEGER NOT NULL, source INTEGER NOT NULL,
    row_count INTEGER NOT NULL, low INTEGER NOT NULL, high INTEGER NOT NULL,
    PRIMARY KEY (key, chunk, source)
) WITHOUT ROWID;
CREATE TABLE outline_total (
    device INTEGER, start_ns INTEGER, end_ns INTEGER, kernels INTEGER, transfers INTEGER,
    queues INTEGER, kernel_sum_ns INTEGER, kernel_overlap_ns INTEGER, max_concurrent_kernels INTEGER,
    mix_0_ns INTEGER, mix_1_ns INTEGER, mix_2_ns INTEGER, mix_3_ns INTEGER,
    mix_4_ns INTEGER, mix_5_ns INTEGER, mix_6_ns INTEGER, mix_7_ns INTEGER
);
CREATE TABLE outline_lane (kind INTEGER, subject INTEGER, start_ns INTEGER, bin_ns INTEGER, bins BLOB);
