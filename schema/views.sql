-- The public face of a trace. Columns may be added, but never renamed or removed.

CREATE VIEW devices AS
SELECT id, name, api, host, sm_count, vendor, compute_major, compute_minor, warp_size,
       threads_per_sm, blocks_per_sm, registers_per_sm, shared_bytes_per_sm, copy_engines
FROM device;

CREATE VIEW processes AS SELECT pid, name, environment FROM process;

CREATE VIEW ranks AS
SELECT p.pid, r.rank, r.ranks FROM rank r JOIN process p ON p.id = r.process;

CREATE VIEW collectives AS
SELECT nullif(n.text, '') AS name, nullif(g.text, '') AS communicator, c.sequence, c.ranks,
       c.operation AS kernel, p.pid, t.tid, c.start_ns
FROM collective c
JOIN string n ON n.id = c.name
JOIN string g ON g.id = c.communicator
LEFT JOIN thread t ON t.id = c.thread
LEFT JOIN operation o ON o.id = c.operation
LEFT JOIN queue q ON q.id = o.queue
LEFT JOIN process p ON p.id = coalesce(t.process, q.process);

CREATE VIEW queues AS
SELECT q.id, q.device, p.pid, q.name, q.flags & 1 AS out_of_order, q.priority, q.partition,
       q.flags & 2 != 0 AS is_default,
       CASE WHEN q.flags & 4 THEN 1 WHEN q.flags & 8 THEN 0 END AS blocking, q.partition_sms
FROM queue q JOIN process p ON p.id = q.process;

CREATE VIEW kernels AS
SELECT o.id, n.text AS name, q.device, o.queue, p.pid, c.start_ns AS launch_ns, o.start_ns,
       o.start_ns + o.duration_ns AS end_ns,
       CASE WHEN s.flags & 2 = 0 THEN s.grid_x * s.grid_y * s.grid_z END AS blocks,
       s.block_x * s.block_y * s.block_z AS threads_per_block,
       CASE WHEN s.flags & 2 = 0 THEN s.grid_x END AS grid_x,
       CASE WHEN s.flags & 2 = 0 THEN s.grid_y END AS grid_y,
       CASE WHEN s.flags & 2 = 0 THEN s.grid_z END AS grid_z,
       s.block_x, s.block_y, s.block_z, s.registers, s.shared_bytes, o.channel,
       s.flags & 1 AS in_graph, c.id AS call,
       CASE WHEN s.flags & 2 THEN s.grid_x END AS global_x,
       CASE WHEN s.flags & 2 THEN s.grid_y END AS global_y,
       CASE WHEN s.flags & 2 THEN s.grid_z END AS global_z,
       o.stack AS captured_stack,
       (SELECT a.flags & 1 = 0 FROM access_set a WHERE a.id = o.accesses) AS all_accesses
FROM operation o
JOIN shape s ON s.id = o.shape
JOIN string n ON n.id = s.name
JOIN queue q ON q.id = o.queue
JOIN process p ON p.id = q.process
LEFT JOIN call c ON c.id = o.call
WHERE s.kind = 0;

CREATE VIEW transfers AS
SELECT o.id,
       CASE s.kind WHEN 1 THEN 'h2d' WHEN 2 THEN 'd2h' WHEN 3 THEN 'd2d' WHEN 4 THEN 'p2p'
                   WHEN 5 THEN 'h2h' ELSE 'fill' END AS kind,
       s.bytes, q.device, o.queue, p.pid, c.start_ns AS launch_ns, o.start_ns,
       o.start_ns + o.duration_ns AS end_ns,
       CASE s.source_memory WHEN 1 THEN 'pageable' WHEN 2 THEN 'pinned' WHEN 3 THEN 'device'
                            WHEN 4 THEN 'managed' END AS source_memory,
       CASE s.target_memory WHEN 1 THEN 'pageable' WHEN 2 THEN 'pinned' WHEN 3 THEN 'device'
                            WHEN 4 THEN 'managed' END AS target_memory,
       o.channel, s.flags & 1 AS in_graph, c.id AS call,
       o.stack AS captured_stack,
       (SELECT a.flags & 1 = 0 FROM access_set a WHERE a.id = o.accesses) AS all_accesses
FROM operation o
JOIN shape s ON s.id = o.shape
JOIN queue q ON q.id = o.queue
JOIN process p ON p.id = q.process
LEFT JOIN call c ON c.id = o.call
WHERE s.kind != 0;

CREATE VIEW accesses AS
SELECT o.id AS operation, a.buffer,
       CASE a.mode WHEN 0 THEN 'read' WHEN 1 THEN 'unknown' ELSE 'write' END AS mode
FROM operation o JOIN access a ON a.access_set = o.accesses;

CREATE VIEW buffers AS
SELECT id, allocation, allocation_bytes, offset_bytes, bytes,
       CASE WHEN flags & 2 THEN 'managed' WHEN flags & 1 THEN 'host' ELSE 'device' END AS memory
FROM buffer;

CREATE VIEW calls AS
SELECT c.id, n.text AS name, p.pid, t.tid, c.start_ns, c.start_ns + c.duration_ns AS end_ns,
       c.flags & 1 != 0 AS failed, c.flags & 4 != 0 AS timed_event,
       CASE WHEN c.flags & 2 THEN 'blocking-copy' ELSE r.role END AS role, c.stack
FROM call c
JOIN string n ON n.id = c.name
JOIN thread t ON t.id = c.thread
JOIN process p ON p.id = t.process
LEFT JOIN role r ON r.name = c.name;

CREATE VIEW frames AS
WITH RECURSIVE walk (stack, depth, frame, caller) AS (
    SELECT id, 0, frame, caller FROM stack
    WHERE id IN (SELECT stack FROM call UNION SELECT stack FROM operation)
    UNION ALL
    SELECT w.stack, w.depth + 1, s.frame, s.caller FROM walk w JOIN stack s ON s.id = w.caller
)
SELECT w.stack, w.depth,
       CASE f.language WHEN 0 THEN 'native' WHEN 1 THEN 'python' WHEN 2 THEN 'operator'
                       ELSE 'annotation' END AS language,
       nullif(n.text, '') AS function, nullif(p.text, '') AS file, f.line,
       nullif(m.text, '') AS module, f.flags & 1 AS own, f.first_line, c.text AS context
FROM walk w
JOIN frame f ON f.id = w.frame
JOIN string n ON n.id = f.function
JOIN string p ON p.id = f.file
JOIN string m ON m.id = f.module
LEFT JOIN string c ON c.id = f.context;

CREATE VIEW ranges AS
SELECT r.id, n.text AS name, p.pid, t.tid, r.start_ns, r.start_ns + r.duration_ns AS end_ns
FROM host_range r
JOIN string n ON n.id = r.name
JOIN thread t ON t.id = r.thread
JOIN process p ON p.id = t.process;

CREATE VIEW dependencies AS
SELECT CASE s.kind WHEN 0 THEN 'marker' WHEN 1 THEN 'barrier' WHEN 2 THEN 'queue-wait'
                   WHEN 3 THEN 'wait-list' WHEN 4 THEN 'host-queue' WHEN 5 THEN 'host-event'
                   WHEN 6 THEN 'host-device' WHEN 7 THEN 'user-event' WHEN 8 THEN 'context-marker'
                   ELSE 'context-wait' END AS kind,
       s.call, s.queue, coalesce(s.target, r.call) AS target
FROM sync s
LEFT JOIN (SELECT event, max(call) AS call FROM sync WHERE kind = 0 GROUP BY event) r
       ON s.kind != 0 AND r.event = s.event;

CREATE VIEW host_functions AS
SELECT f.call, f.queue, p.pid, t.tid, f.start_ns, f.start_ns + f.duration_ns AS end_ns
FROM host_function f
JOIN call c ON c.id = f.call
JOIN thread caller ON caller.id = c.thread
JOIN process p ON p.id = caller.process
LEFT JOIN thread t ON t.id = f.thread;

CREATE VIEW migrations AS
SELECT CASE WHEN m.flags & 1 THEN 'd2h' ELSE 'h2d' END AS kind, m.bytes, m.device, p.pid,
       m.start_ns, m.start_ns + m.duration_ns AS end_ns, m.flags & 2 != 0 AS prefetched
FROM migration m JOIN process p ON p.id = m.process;

CREATE VIEW blocks AS
SELECT operation AS kernel, block, sm, start_ns, start_ns + duration_ns AS end_ns FROM block;

CREATE VIEW captures AS SELECT id, start_ns, start_ns + duration_ns AS end_ns FROM capture;

CREATE VIEW pauses AS
SELECT p.pid, a.start_ns, a.start_ns + a.duration_ns AS end_ns
FROM pause a JOIN process p ON p.id = a.process;

CREATE VIEW losses AS SELECT reason, count FROM loss;

CREATE VIEW notices AS SELECT topic, nullif(subject, '') AS subject, message FROM notice;
