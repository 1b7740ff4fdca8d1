#include "recorder/verdicts.h"

#include "collector/ring/wire.h"

#include <signal.h>
#include <sys/wait.h>

/* However many captures a program marks, verdicts take at most a quarter of a core. */
#define REST_FACTOR 3

void cke_verdicts_update(CkeVerdicts *verdicts, const CkeRecordOptions *options, const char *path,
                         uint32_t readable)
{
    int64_t now_ns = cke_host_now();
    int status = 0;
    if (verdicts->pid && waitpid(verdicts->pid, &status, WNOHANG) != 0) {
        verdicts->pid = 0;
        verdicts->covered = status == 0 && verdicts->is_first ? verdicts->asked : 0;
        verdicts->rests_until_ns = now_ns + REST_FACTOR * (now_ns - verdicts->began_ns);
    }
    if (!options->judge || verdicts->pid || readable <= verdicts->asked ||
        now_ns < verdicts->rests_until_ns)
        return;
    verdicts->pid = options->judge(path, verdicts->asked + 1, readable);
    verdicts->is_first = verdicts->asked == 0;
    verdicts->asked = readable;
    verdicts->began_ns = now_ns;
}

void cke_verdicts_abandon(CkeVerdicts *verdicts)
{
    if (!verdicts->pid)
        return;
    kill(verdicts->pid, SIGKILL);
    waitpid(verdicts->pid, NULL, 0);
    verdicts->pid = 0;
}
