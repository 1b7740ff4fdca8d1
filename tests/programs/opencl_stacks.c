/* opencl_stacks PART [ARGUMENT...]
 *
 * Calls OpenCL from awkward places. The tests find a line by the comment at its end. */
#include "tests/programs/opencl/session.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define THREADS 4

static Session session;
static cl_command_queue queue;
static char **arguments;
static volatile int after_call; /* writing it keeps a call from becoming a jump */

NOINLINE static void finish(void)
{
    CHECK(clFinish(queue)); /* finish */
}

static int count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    CHECK(folder == NULL);
    while (folder != NULL && readdir(folder) != NULL)
        count++;
    if (folder != NULL)
        closedir(folder);
    return count;
}

static void every_call(void)
{
    int value = 0;
    size_t one = 1;
    cl_event done = NULL;
    cl_int progress = CL_QUEUED;
    cl_kernel nop = session_kernel(&session, 0);
    cl_mem data = clCreateBuffer(session.context, 0, sizeof value, NULL, NULL);     /* allocate */
    CHECK(clEnqueueWriteBuffer(queue, data, CL_TRUE, 0, 4, &value, 0, NULL, NULL)); /* copy */
    void *map = clEnqueueMapBuffer(queue, data, 1, CL_MAP_READ, 0, 4, 0, 0, 0, 0);  /* map */
    CHECK(clEnqueueUnmapMemObject(queue, data, map, 0, NULL, NULL));
    for (int i = 0; i < 3; i++)
        CHECK(clEnqueueNDRangeKernel(queue, nop, 1, NULL, &one, &one, 0, NULL, NULL)); /* launch */
    CHECK(clEnqueueMarker(queue, &done));
    CHECK(clFlush(queue));
    cl_event_info status = CL_EVENT_COMMAND_EXECUTION_STATUS;
    while (progress != CL_COMPLETE)
        CHECK(clGetEventInfo(done, status, sizeof progress, &progress, NULL)); /* poll */
    CHECK(clWaitForEvents(1, &done));                                          /* wait */
    clReleaseEvent(done);
    clReleaseMemObject(data);
    clReleaseKernel(nop);
}

/* A call that the driver refuses at once, so that any change is the collector's. */
static void undisturbed(void)
{
    CHECK(dlopen("/no/such/library", RTLD_NOW) != NULL);
    errno = EDOM;
    clFinish(NULL);
    int error = errno;
    printf("%d %d %d\n", error, dlerror() != NULL, count_descriptors());
}

NOINLINE static void with_array(int size)
{
    volatile unsigned char array[size];
    array[0] = 0;
    finish(); /* array */
    after_call = array[0];
}

/* GCC finds this frame's caller by an expression, so the first walk needs libgcc. */
NOINLINE static void with_aligned_array(int size)
{
    _Alignas(64) volatile unsigned char aligned[64] = {0};
    volatile unsigned char array[size];
    array[0] = 0;
    with_array(size); /* aligned */
    after_call = array[0] + aligned[0];
}

static void on_signal(int number)
{
    finish(); /* handler */
    after_call = number;
}

static void coroutine(void)
{
    finish(); /* coroutine */
    after_call = 0;
}

static void odd_frames(void)
{
    for (volatile int size = 1; size < 1000; size += 333) {
        with_array(size);         /* calls array */
        with_aligned_array(size); /* calls aligned */
    }
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    raise(SIGUSR1); /* raise */

    static char stack[1 << 18];
    static ucontext_t caller;
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    context.uc_link = &caller;
    makecontext(&context, coroutine, 0);
    swapcontext(&caller, &context);
}

static void *work(void *is_odd)
{
    for (int i = 0; i < 200; i++) {
        if (is_odd != NULL)
            with_array(i + 1); /* odd thread */
        else
            finish(); /* even thread */
    }
    return NULL;
}

static void threads(void)
{
    pthread_t started[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&started[i], NULL, work, i % 2 ? started : NULL));
    for (int i = 0; i < THREADS; i++)
        pthread_join(started[i], NULL);
}

static atomic_bool has_forked;

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;

/* Fork handlers, as a library has them that keeps its calls under a lock. */
static void lock_guard(void)
{
    pthread_mutex_lock(&guard);
    clFinish(NULL);
}

static void unlock_guard(void)
{
    pthread_mutex_unlock(&guard);
}

static void *keep_calling(void *is_guarded)
{
    while (!has_forked) {
        if (is_guarded != NULL) {
            lock_guard();
            usleep(100);
            clFinish(NULL);
            unlock_guard();
        }
        clFinish(NULL);
        usleep(1);
    }
    return NULL;
}

/* Each child calls from the very stack that its parent has sent, while other threads are busy. */
static void forks(void)
{
    pthread_t others[2];
    CHECK(pthread_create(&others[0], NULL, keep_calling, NULL));
    CHECK(pthread_create(&others[1], NULL, keep_calling, &guard));
    for (volatile int i = 0; i <= 10; i++) {
        volatile pid_t child = i == 0 ? -1 : fork();
        clWaitForEvents(0, NULL); /* fork */
        if (child == 0)
            _exit(0);
        int status = 0;
        CHECK(child > 0 && (waitpid(child, &status, 0) != child || status != 0));
    }
    has_forked = true;
    pthread_join(others[0], NULL);
    pthread_join(others[1], NULL);
}

/* Prints where each library's function was. It is opened by a relative path, which is then left. */
static void libraries(void)
{
    char *folder = getcwd(NULL, 0);
    for (char **name = arguments; *name != NULL; name++) {
        CHECK(chdir(folder));
        void *library = dlopen(*name, RTLD_NOW);
        CHECK(library == NULL || chdir("/") != 0);
        void (*call_back)(void (*)(void)) = dlsym(library, "call_back");
        for (int i = 0; i < 2; i++)
            call_back(finish); /* library */
        printf("%p\n", (void *)call_back);
        dlclose(library);
    }
    free(folder);
}

NOINLINE static void descend(int depth)
{
    if (depth == 0)
        finish(); /* bottom */
    else
        descend(depth - 1);
    after_call = depth;
}

static void deep(void)
{
    descend(10000);
}

/* The last 7 levels have 5 ways each, and so each of 78,125 leaves has a stack of its own. */
NOINLINE static void branch(int depth)
{
    if (depth == 0) {
        clFinish(NULL);
    } else if (depth > 7) {
        branch(depth - 1);
    } else {
        branch(depth - 1);
        branch(depth - 1);
        branch(depth - 1);
        branch(depth - 1);
        branch(depth - 1);
    }
    after_call = depth;
}

static void tree(void)
{
    branch(16);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {{"every-call", every_call},
                 {"undisturbed", undisturbed},
                 {"odd-frames", odd_frames},
                 {"threads", threads},
                 {"forks", forks},
                 {"libraries", libraries},
                 {"deep", deep},
                 {"tree", tree}};
    for (size_t i = 0; argc > 1 && i < sizeof parts / sizeof *parts; i++) {
        if (strcmp(argv[1], parts[i].name) != 0)
            continue;
        arguments = argv + 2;
        if (parts[i].run == forks)
            pthread_atfork(lock_guard, unlock_guard, unlock_guard);
        session = session_open();
        queue = session_queue(&session, 0);
        parts[i].run(); /* main */
        clReleaseCommandQueue(queue);
        session_close(&session);
        return 0;
    }
    return 2;
}
