/* opencl_faults SCENARIO [ENDING]: launches "nop" in some awkward way, then ends as told. */
#include "tests/programs/fork.h"
#include "tests/programs/opencl/session.h"

#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define LAUNCHES 100
#define THREADS 32
#define LONG_KERNEL_NS 30000000000

typedef struct {
    const char *name;
    void (*run)(void);
} Step;

static Session session;
static cl_command_queue queue;

static void launch_and_finish(void)
{
    session_launch_many(&session, queue, LAUNCHES);
    CHECK(clFinish(queue));
}

static cl_event launch_with_event(cl_command_queue target)
{
    session_launch_many(&session, target, LAUNCHES - 1);
    cl_event event = NULL;
    session_launch(target, session_kernel(&session, 0), NULL, &event);
    CHECK(clFlush(target));
    return event;
}

static void wait_for_event(void)
{
    cl_event event = launch_with_event(queue);
    CHECK(clWaitForEvents(1, &event));
}

static void wait_through_other_queue(void)
{
    cl_event event = launch_with_event(session_queue(&session, 0));
    CHECK(clEnqueueMarkerWithWaitList(queue, 1, &event, NULL));
    CHECK(clFinish(queue));
}

static void poll_event(void)
{
    cl_event event = launch_with_event(queue);
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE; usleep(100))
        CHECK(
            clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
}

static void read_blocking(void)
{
    session_launch_many(&session, queue, LAUNCHES);
    cl_uint value = 0;
    CHECK(clEnqueueReadBuffer(queue, session.counter, CL_TRUE, 0, sizeof value, &value, 0, NULL,
                              NULL));
}

static sem_t called_back;

static void CL_CALLBACK post(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)status, (void)unused;
    sem_post(&called_back);
}

/* A way of waiting that the collector does not see. */
static void await_callback(cl_event event)
{
    CHECK(clSetEventCallback(event, CL_COMPLETE, post, NULL));
    sem_wait(&called_back);
}

static void never_wait(void)
{
    await_callback(launch_with_event(queue));
}

static void pass_running_kernel(void)
{
    cl_command_queue unordered = session_queue(&session, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    session_launch(unordered, session_kernel(&session, LONG_KERNEL_NS), NULL, NULL);
    await_callback(launch_with_event(unordered));
    usleep(1200000);
}

static void release_in_flight(void)
{
    session_launch(queue, session_kernel(&session, 100000000), NULL, NULL);
    cl_event event = launch_with_event(queue);
    CHECK(clReleaseCommandQueue(queue));
    session_close(&session);
    await_callback(event);
}

static void gate_forever(void)
{
    cl_event gate = clCreateUserEvent(session.context, NULL);
    session_launch(session_queue(&session, 0), session_kernel(&session, 1), gate, NULL);
    launch_and_finish();
}

static void fail_gate(void)
{
    cl_event gate = clCreateUserEvent(session.context, NULL);
    cl_event event = NULL;
    session_launch(session_queue(&session, 0), session_kernel(&session, 1), gate, &event);
    CHECK(clSetUserEventStatus(gate, -1));
    printf("%d\n", clWaitForEvents(1, &event));
    launch_and_finish();
}

static void CL_CALLBACK launch_from_callback(cl_event event, cl_int status, void *target)
{
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    session_launch_many(&session, target, LAUNCHES);
    sem_post(&called_back);
}

static void launch_in_callback(void)
{
    cl_command_queue other = session_queue(&session, 0);
    CHECK(clSetEventCallback(launch_with_event(queue), CL_COMPLETE, launch_from_callback, other));
    sem_wait(&called_back);
    CHECK(clFinish(other));
}

static void *launch_in_thread(void *shared)
{
    cl_command_queue target = shared != NULL ? shared : session_queue(&session, 0);
    for (int round = 0; round < 10; round++) {
        cl_event event = launch_with_event(target);
        CHECK(round % 2 ? clFinish(target) : clWaitForEvents(1, &event));
        CHECK(clReleaseEvent(event));
    }
    return NULL;
}

/* Half of them share a queue. */
static void launch_in_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, launch_in_thread, i % 2 ? queue : NULL));
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL));
}

static void fork_with_work_in_flight(void)
{
    cl_event gate = clCreateUserEvent(session.context, NULL);
    session_launch(queue, session_kernel(&session, 1), gate, NULL);
    session_launch_many(&session, queue, LAUNCHES);
    if (fork_safely() == 0)
        exit(0);
    if (fork_safely() == 0)
        execl("/proc/self/exe", "child", "finish", NULL);
    while (wait(NULL) > 0)
        continue;
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
}

/* Needs a driver without threads. The child goes on with its parent's queue, and outlives it. */
static void continue_in_child(void)
{
    launch_and_finish();
    pid_t parent = getpid();
    if (fork_safely() != 0)
        return;
    launch_and_finish();
    while (getppid() == parent)
        usleep(10000);
    launch_and_finish();
}

static void disturb_surroundings(void)
{
    closefrom(3);
    CHECK(chdir("/"));
    launch_and_finish();
    closefrom(3);
    launch_and_finish();
}

static long heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (long)(heap.uordblks + heap.hblkhd);
}

/* Prints by how many bytes the heap grew after the first tenth. */
static void churn_objects(void)
{
    long warm_bytes = 0;
    for (int round = 0; round < 20000; round++) {
        if (round == 2000)
            warm_bytes = heap_bytes();
        cl_command_queue brief = session_queue(&session, 0);
        cl_kernel nop = session_kernel(&session, 0);
        cl_event event = NULL;
        session_launch(brief, nop, NULL, &event);
        CHECK(clWaitForEvents(1, &event));
        CHECK(clReleaseCommandQueue(brief) | clReleaseKernel(nop) | clReleaseEvent(event));
    }
    printf("%ld\n", heap_bytes() - warm_bytes);
}

static uintptr_t collector_code;
static size_t collector_code_bytes;

static int find_collector(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size, (void)data;
    for (int i = 0; strstr(object->dlpi_name, "ckeprof-collector") && i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_flags & PF_X) {
            collector_code = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
            collector_code_bytes = object->dlpi_phdr[i].p_memsz;
            return 1;
        }
    }
    return 0;
}

/* Only when it interrupts the collector: from within the allocator, exit() can hang any program. */
static void exit_from_handler(int number, siginfo_t *information, void *context)
{
    (void)number, (void)information;
    const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#ifdef __x86_64__
    uintptr_t interrupted = (uintptr_t)machine->gregs[REG_RIP];
#else
    uintptr_t interrupted = machine->pc;
#endif
    if (interrupted - collector_code < collector_code_bytes)
        exit(7); /* NOLINT(bugprone-signal-handler) */
}

static void launch_until_signal(void)
{
    launch_and_finish();
    if (!dl_iterate_phdr(find_collector, NULL))
        abort();
    struct sigaction action = {.sa_sigaction = exit_from_handler,
                               .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGALRM, &action, NULL);
    ualarm(1000, 1000);
    for (;;)
        launch_and_finish();
}

/* Launches 100 kernels for each line of its input, and answers each. */
static void launch_on_request(void)
{
    for (char line[16]; fgets(line, sizeof line, stdin) != NULL; puts("done"))
        launch_and_finish();
}

static const Step scenarios[] = {
    {"finish", launch_and_finish},
    {"event", wait_for_event},
    {"other-queue", wait_through_other_queue},
    {"poll", poll_event},
    {"blocking-read", read_blocking},
    {"no-wait", never_wait},
    {"running-kernel", pass_running_kernel},
    {"release", release_in_flight},
    {"endless-gate", gate_forever},
    {"failed-gate", fail_gate},
    {"callback", launch_in_callback},
    {"threads", launch_in_threads},
    {"fork", fork_with_work_in_flight},
    {"orphan", continue_in_child},
    {"surroundings", disturb_surroundings},
    {"churn", churn_objects},
    {"exit-in-handler", launch_until_signal},
    {"on-request", launch_on_request},
};

static void end(const char *how)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (strcmp(how, "exit") == 0)
        exit(3);
    if (strcmp(how, "_exit") == 0)
        _exit(4);
    if (strcmp(how, "exec") == 0)
        execlp("sh", "sh", "-c", "exit 5", NULL);
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "pthread_exit") == 0)
        pthread_exit(NULL);
    /* The driver's compiler installs handlers. Ctrl-C goes to the whole process group. */
    int number = (int)strtol(how, NULL, 10);
    signal(number, SIG_DFL);
    kill(number == SIGINT ? 0 : getpid(), number);
    pause();
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    sem_init(&called_back, 0, 0);
    const Step *scenario = NULL;
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenario = &scenarios[i];
    }
    if (scenario == NULL)
        return 2;
    session = session_open();
    /* Before the first queue, so that it runs after the collector's own handler. */
    if (argc > 2 && strcmp(argv[2], "atexit") == 0)
        atexit(scenario->run);
    queue = session_queue(&session, 0);
    scenario->run();
    if (argc > 2 && strcmp(argv[2], "atexit") != 0)
        end(argv[2]);
    return 0;
}
