/* CUDA programs that end badly, or do what tracers trip over. */
#include "tests/programs/cuda_program.cuh"

#include <csignal>
#include <sys/wait.h>
#include <thread>

static void launch(int count, cudaStream_t stream = nullptr)
{
    for (int i = 0; i < count; i++)
        nop<<<1, 1, 0, stream>>>();
    CHECK(cudaGetLastError());
}

static void launch_and_wait(int count)
{
    launch(count);
    CHECK(cudaDeviceSynchronize());
}

/* Leaves 1,000 kernels that finished over a second ago, though nobody waited for them. */
static void launch_and_idle()
{
    launch(1000);
    usleep(1200000);
}

static void end_by_exit(int)
{
    launch(1000);
    exit(3);
}

static void end_by_underscore_exit(int)
{
    launch_and_idle();
    _exit(3);
}

static void end_by_exec(int)
{
    launch_and_idle();
    execlp("sh", "sh", "-c", "exit 3", nullptr);
}

static void end_by_signal(int number)
{
    launch_and_idle();
    raise(number);
}

/* 2,000 kernels finish around one that is still running when signal `number` (or exit) comes. */
static void end_behind_running_kernel(int number)
{
    auto streams = create_streams(2);
    load(spin);
    launch(1000, streams[0]);
    spin<<<1, 32, 0, streams[1]>>>(2500 * MILLISECOND);
    launch(1000, streams[0]);
    CHECK(cudaStreamSynchronize(streams[0]));
    usleep(1200000);
    raise(number);
}

static void outlast_running_kernel(int)
{
    end_behind_running_kernel(0);
    CHECK(cudaDeviceSynchronize());
}

/* Dies over a second after its 20th kernel, with later ones still running. */
static void die_never_idle(int)
{
    cudaEvent_t twentieth;
    CHECK(cudaEventCreate(&twentieth));
    for (int i = 1; i <= 60; i++) {
        spin<<<1, 32>>>(50 * MILLISECOND);
        if (i == 20)
            CHECK(cudaEventRecord(twentieth));
    }
    CHECK(cudaEventSynchronize(twentieth));
    usleep(1100000);
    raise(SIGKILL);
}

/* The child ends through exit(), so it runs the handlers that it inherited. */
static void forks(int)
{
    launch_and_wait(100);
    for (bool execute : {false, true}) {
        pid_t child = fork();
        if (child == 0 && execute)
            execlp("true", "true", nullptr);
        if (child == 0)
            exit(0);
        int status;
        waitpid(child, &status, 0);
        CHECK(status);
    }
    launch_and_wait(100);
}

static void processes(int count)
{
    for (int i = 0; i < count; i++) {
        if (fork() == 0) {
            launch_and_wait(100);
            exit(0);
        }
    }
    for (int status; wait(&status) > 0;)
        CHECK(status);
}

/* The parent ends once the child has begun to use the GPU. */
static void orphan(int)
{
    int begun[2];
    CHECK(pipe(begun));
    if (fork() == 0) {
        launch_and_wait(100);
        close(begun[1]);
        usleep(500000);
        launch_and_wait(100);
        exit(0);
    }
    close(begun[1]);
    char nothing;
    CHECK(read(begun[0], &nothing, 1));
}

static void threads(int count)
{
    std::vector<std::thread> workers;
    for (cudaStream_t stream : create_streams(count))
        workers.emplace_back(launch, 1000, stream);
    for (std::thread &worker : workers)
        worker.join();
    CHECK(cudaDeviceSynchronize());
}

static void launch_from_exit_handler(int)
{
    launch_and_wait(100);
    atexit([] { launch_and_wait(100); });
}

/* A handler older than CUDA's own runs after CUDA has shut down. Prints how many kernels ran. */
static void launch_from_early_exit_handler(int)
{
    atexit([] {
        nop<<<1, 1>>>();
        bool ran = cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
        printf("%d\n", 100 + ran);
    });
    launch_and_wait(100);
}

static void lose_surroundings(int)
{
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        close(descriptor);
    CHECK(chdir("/"));
    launch_and_wait(200);
}

static void destroy_busy_stream(int)
{
    cudaStream_t stream = create_streams(1)[0];
    spin<<<1, 32, 0, stream>>>(20 * MILLISECOND);
    launch(199, stream);
    CHECK(cudaStreamDestroy(stream));
    CHECK(cudaDeviceSynchronize());
}

static void reset_device(int)
{
    for (int i = 0; i < 2; i++) {
        launch(100);
        CHECK(cudaDeviceReset());
    }
}

static void fail_a_launch(int)
{
    nop<<<1, 4096>>>();
    CHECK(cudaGetLastError() == cudaSuccess);
    launch_and_wait(200);
}

/* Kills its recorder, and then launches far more than the ring holds. */
static void kill_recorder(int)
{
    launch_and_idle();
    kill(getppid(), SIGKILL);
    launch_and_wait(300000);
    puts("finished");
}

int main(int argc, char **argv)
{
    const Scenario scenarios[] = {
        {"exit", end_by_exit},
        {"_exit", end_by_underscore_exit},
        {"exec", end_by_exec},
        {"signal", end_by_signal},
        {"behind-running-kernel", end_behind_running_kernel},
        {"outlast-running-kernel", outlast_running_kernel},
        {"never-idle", die_never_idle},
        {"fork", forks},
        {"processes", processes},
        {"orphan", orphan},
        {"threads", threads},
        {"atexit", launch_from_exit_handler},
        {"early-atexit", launch_from_early_exit_handler},
        {"lose-surroundings", lose_surroundings},
        {"destroy-busy-stream", destroy_busy_stream},
        {"reset", reset_device},
        {"failed-launch", fail_a_launch},
        {"kill-recorder", kill_recorder},
    };
    return run_scenario(scenarios, argc, argv);
}
