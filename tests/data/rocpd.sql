-- A made-up run in the layout of rocprofv3's SQLite file, and the same as rocprof.json.
CREATE TABLE rocpd_metadata_a1 (tag, value);
INSERT INTO rocpd_metadata_a1 VALUES ('schema_version', '3');
CREATE TABLE rocpd_string_a1 (id INTEGER PRIMARY KEY, string);
INSERT INTO rocpd_string_a1 VALUES (1, 'HSA_AMD_EXT_API'), (2, 'HIP_RUNTIME_API_EXT'),
    (3, 'HIP_COMPILER_API_EXT'), (4, 'MARKER_CORE_RANGE_API'), (5, 'RCCL_API'), (6, 'KERNEL_DISPATCH'),
    (7, 'MEMORY_COPY'), (10, 'hsa_amd_memory_async_copy'), (20, 'hipLaunchKernel'),
    (21, 'hipEventRecord'), (22, 'hipStreamWaitEvent'), (23, 'hipMemcpy'), (24, 'hipStreamSynchronize'),
    (30, '__hipPushCallConfiguration'), (40, 'roctxMarkA'), (41, 'roctxThreadRangeA'),
    (50, 'ncclAllReduce');
CREATE TABLE rocpd_info_node_a1 (id, hostname);
INSERT INTO rocpd_info_node_a1 VALUES (1, 'node');
CREATE TABLE rocpd_info_process_a1 (id, pid, command, environment);
INSERT INTO rocpd_info_process_a1 VALUES (50, 50, '/home/me/app --token=private',
    '{"KEY":"private","RANK":"3","WORLD_SIZE":"8"}');
CREATE TABLE rocpd_info_thread_a1 (id, tid);
INSERT INTO rocpd_info_thread_a1 VALUES (1, 51);
CREATE TABLE rocpd_info_agent_a1 (id, type, type_index, uuid, name, product_name, extdata);
INSERT INTO rocpd_info_agent_a1 VALUES (0, 'CPU', 0, 0, 'CPU', '', '{}'),
    (1, 'GPU', 0, 29857, 'gfx942', 'Made-up GPU',
     '{"gpu_id":11,"cu_count":304,"wave_front_size":64,"max_waves_per_cu":32,"lds_size_in_kb":64}'),
    (2, 'GPU', 1, 29857, 'gfx942', 'Made-up GPU',
     '{"gpu_id":12,"cu_count":304,"wave_front_size":64,"max_waves_per_cu":32,"lds_size_in_kb":64}');
CREATE TABLE rocpd_info_kernel_symbol_a1 (id, kernel_name, display_name, arch_vgpr_count,
    accum_vgpr_count);
INSERT INTO rocpd_info_kernel_symbol_a1 VALUES (7, '_Z4gemmPf.kd', 'gemm(float*)', 40, 8);

CREATE TABLE rocpd_event_a1 (id INTEGER PRIMARY KEY, category_id, stack_id, extdata);
INSERT INTO rocpd_event_a1 VALUES (101, 4, 1, '{"message":"step"}'), (102, 3, 2, '{}'),
    (103, 2, 3, '{}'), (104, 2, 4, '{}'), (105, 2, 5, '{}'), (106, 2, 6, '{}'), (107, 2, 7, '{}'),
    (108, 2, 8, '{}'), (109, 1, 9, '{}'), (110, 4, 10, '{"message":"mark"}'), (111, 5, 11, '{}'),
    (201, 6, 3, '{}'), (202, 6, 6, '{}'), (203, 7, 9, '{}'), (204, 7, 99, '{}');
CREATE TABLE rocpd_region_a1 (tid, start, end, name_id, event_id);
INSERT INTO rocpd_region_a1 VALUES (1, 90000, 1910000, 41, 101), (1, 95000, 96000, 30, 102),
    (1, 100000, 120000, 20, 103), (1, 130000, 135000, 21, 104), (1, 140000, 145000, 22, 105),
    (1, 150000, 155000, 20, 106), (1, 160000, 1805000, 24, 107), (1, 1810000, 1900000, 23, 108),
    (1, 1812000, 1815000, 10, 109), (1, 1920000, 1920001, 40, 110), (1, 148000, 157000, 50, 111);
CREATE TABLE rocpd_arg_a1 (event_id, name, value);
INSERT INTO rocpd_arg_a1 VALUES (103, 'args', 'private'), (103, 'stream', '0xa0'),
    (104, 'event', '0xe0'), (104, 'stream', '0xa0'), (105, 'stream', '0xb0'), (105, 'event', '0xe0'),
    (106, 'stream', '0xb0'), (107, 'stream', '0xb0');
CREATE TABLE rocpd_kernel_dispatch_a1 (agent_id, kernel_id, queue_id, stream_id, start, end,
    group_segment_size, workgroup_size_x, workgroup_size_y, workgroup_size_z, grid_size_x,
    grid_size_y, grid_size_z, event_id);
INSERT INTO rocpd_kernel_dispatch_a1 VALUES
    (2, 7, 2, 1, 200000, 1000000, 1024, 128, 1, 1, 500, 2, 1, 201),
    (2, 7, 3, 2, 1002000, 1800000, 0, 64, 1, 1, 64, 1, 1, 202);
CREATE TABLE rocpd_memory_copy_a1 (start, end, src_agent_id, dst_agent_id, size, stream_id, event_id);
INSERT INTO rocpd_memory_copy_a1 VALUES (1820000, 1890000, 2, 0, 4096, 0, 203),
    (1950000, 1960000, 1, 2, 8, 2, 204);
CREATE TABLE rocpd_pmc_event_a1 (event_id, value);
