-- A made-up capture in the layout of an Nsight Systems export. Global ids are pid << 24 | tid.
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds VALUES (1, 'void gemm<8>(float*)'), (2, 'gemm'), (3, 'cudaLaunchKernel_v7000'),
    (4, 'cudaEventRecord_v3020'), (5, 'cudaStreamWaitEvent_v3020'), (6, 'cuMemcpyDtoH_v2'),
    (7, 'cudaStreamSynchronize_v3020'), (8, 'registered'), (9, 'cuLaunchKernel');

CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs);
INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (1700000000000000000);
CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value);
INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('Hostname', 'node');
CREATE TABLE META_DATA_CAPTURE (name, value);
INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:COMMAND', './app'), ('PROCESS_0:ARGUMENT_0', '-n'),
    ('PROCESS_0:ENVIRONMENT_VARIABLE', 'CUDA_DEVICE_MAX_CONNECTIONS="4"'),
    ('PROCESS_0:ENVIRONMENT_VARIABLE', 'PASSWORD="private"');
CREATE TABLE PROCESSES (pid, name);
INSERT INTO PROCESSES VALUES (50, 'app'), (1, 'init');

CREATE TABLE TARGET_INFO_GPU (id, name, uuid, smCount, computeMajor, computeMinor, threadsPerWarp,
    maxWarpsPerSm, maxBlocksPerSm, maxRegistersPerSm, maxShmemPerSm, asyncEngines);
INSERT INTO TARGET_INFO_GPU VALUES (0, 'Small GPU', 'aa', 40, 7, 5, 32, 32, 16, 65536, 65536, 2),
    (1, 'Big GPU', 'bb', 132, 9, 0, 32, 64, 32, 65536, 233472, 3);
CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1, 0, 50);
CREATE TABLE TARGET_INFO_CUDA_CONTEXT_INFO (nullStreamId, processId);
INSERT INTO TARGET_INFO_CUDA_CONTEXT_INFO VALUES (9, 50);
CREATE TABLE TARGET_INFO_CUDA_STREAM (streamId, processId, priority, flag);
INSERT INTO TARGET_INFO_CUDA_STREAM VALUES (13, 50, 0, 1), (14, 50, 4294967295, 2), (99, 50, 0, 2);

CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId, returnValue);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (102, 118, 50 << 24 | 51, 1, 9, 0),
    (100, 120, 50 << 24 | 51, 1, 3, 0), (130, 135, 50 << 24 | 51, 2, 4, 0),
    (140, 145, 50 << 24 | 51, 3, 5, 0), (150, 155, 50 << 24 | 51, 4, 4, 0),
    (160, 1300, 50 << 24 | 51, 5, 6, 0), (1310, 1320, 50 << 24 | 51, 6, 7, 0),
    (1330, 1340, 50 << 24 | 51, 7, 3, 9);

CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, contextId, streamId, correlationId,
    globalPid, demangledName, shortName, registersPerThread, gridX, gridY, gridZ, blockX, blockY,
    blockZ, staticSharedMemory, dynamicSharedMemory, graphNodeId);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES
    (200, 1000, 0, 1, 13, 1, 50 << 24, 1, 2, 40, 4, 2, 1, 128, 1, 1, 16, 1024, NULL),
    (900, 1100, 0, 1, 14, NULL, 50 << 24, 1, 2, 40, 1, 1, 1, 32, 1, 1, 0, 0, 77);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, deviceId, contextId, streamId, correlationId,
    globalPid, bytes, copyKind, srcKind, dstKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1200, 1290, 0, 1, 9, 5, 50 << 24, 4096, 2, 2, 0),
    (300, 400, 0, 1, 0, NULL, 50 << 24, 65536, 11, NULL, NULL);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET (start, end, deviceId, contextId, streamId, correlationId,
    globalPid, bytes, memKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET VALUES (1110, 1120, 0, 1, 14, NULL, 50 << 24, 8, 2);

CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (deviceId, contextId, streamId, correlationId, globalPid,
    eventId, eventSyncId);
INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (0, 1, 13, 4, 50 << 24, 5, 22),
    (0, 1, 13, 2, 50 << 24, 5, 21);
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (start, end, deviceId, contextId, streamId,
    correlationId, globalPid, syncType, eventId, eventSyncId);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (141, 144, 0, 1, 14, 3, 50 << 24, 2, 5, 21),
    (1311, 1319, 0, 1, 14, 6, 50 << 24, 3, 4294967295, 0);
CREATE TABLE CUPTI_ACTIVITY_KIND_OVERHEAD (start, end, globalTid, correlationId, overheadType);
INSERT INTO CUPTI_ACTIVITY_KIND_OVERHEAD VALUES (104, 110, 50 << 24 | 51, 1, 7);

CREATE TABLE NVTX_EVENTS (start, end, eventType, text, globalTid, textId);
INSERT INTO NVTX_EVENTS VALUES (90, 125, 59, 'step', 50 << 24 | 51, NULL),
    (95, NULL, 60, NULL, 50 << 24 | 51, 8), (96, NULL, 34, 'mark', 50 << 24 | 51, NULL);
