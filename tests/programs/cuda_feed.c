/* Plays the CUDA driver's part without a GPU: starts the collector as cuInit would, and gives it
 * CUPTI's own structs through the library in fake_cuda/.
 *
 * Its arguments are steps, run in order. Those of the process's life are here, the others in
 * cuda_feed/. */
#include "tests/programs/cuda_feed/feed.h"
#include "tests/programs/fork.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void *fake(const char *function)
{
    return dlsym(dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD), function);
}

static void init(void)
{
    CUdevice device = 0;
    cuDeviceGet(&device, 0);
    void *injected = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_LAZY);
    int (*initialize)(void) = dlsym(injected, "InitializeInjection");
    if (!initialize())
        exit(99);
    set_origin();
}

static void fork_and_exit(void)
{
    if (fork_safely() == 0)
        exit(0);
    wait(NULL);
}

static void idle(void)
{
    sleep(1);
}

static void await_empty(void)
{
    while (((size_t(*)(void))fake("fake_cupti_buffers"))() > 0)
        usleep(10000);
}

static void jam(void)
{
    ((void (*)(void))fake("fake_cupti_jam"))();
}

static void die(void)
{
    raise(SIGKILL);
}

static const Step *find_step(const char *name);

/* Runs the steps on each line of its input, and answers with an empty line. */
static void serve(void)
{
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        for (char *rest = line, *name = NULL; (name = strtok_r(rest, " \n", &rest));)
            find_step(name)->run();
        puts("");
        fflush(stdout);
    }
}

static const Step life_steps[] = {
    STEP(init),        STEP(serve), STEP(fork_and_exit), STEP(idle),
    STEP(await_empty), STEP(jam),   STEP(die),           {0},
};

static const Step *find_step(const char *name)
{
    const Step *const tables[] = {life_steps,        record_steps,  driver_call_steps,
                                  stream_work_steps, client_steps,  range_steps,
                                  launch_steps,      capture_steps, NULL};
    for (const Step *const *table = tables; *table; table++) {
        for (const Step *step = *table; step->name; step++) {
            if (strcmp(step->name, name) == 0)
                return step;
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const Step *step = find_step(argv[i]);
        if (!step)
            return 2;
        step->run();
    }
    return 0;
}
