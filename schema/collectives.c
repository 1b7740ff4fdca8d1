#include "schema/collectives.h"

#include <glib.h>
#include <string.h>

/* No message is this large, and one hash in a million is this small. */
#define LEAST_HASH (UINT64_C(1) << 44)

/* The first row whose word is in the name applies. Case and underscores do not count. */
static const struct {
    const char *word;
    CkeCollectiveKind kind;
} words[] = {
    {"allreduce", CKE_COLLECTIVE_ALL_REDUCE},
    {"crossdevicereduce", CKE_COLLECTIVE_ALL_REDUCE}, /* vLLM */
    {"barrier", CKE_COLLECTIVE_ALL_REDUCE},
    {"allgather", CKE_COLLECTIVE_ALL_GATHER},
    {"reducescatter", CKE_COLLECTIVE_REDUCE_SCATTER},
    {"alltoall", CKE_COLLECTIVE_ALL_TO_ALL},
    {"broadcast", CKE_COLLECTIVE_BROADCAST},
    {"bcast", CKE_COLLECTIVE_BROADCAST},
    {"reduce", CKE_COLLECTIVE_REDUCE},
    {"gather", CKE_COLLECTIVE_GATHER},
    {"scatter", CKE_COLLECTIVE_SCATTER},
    {"sendrecv", CKE_COLLECTIVE_EXCHANGE},
    {"send", CKE_COLLECTIVE_PAIR},
    {"recv", CKE_COLLECTIVE_PAIR},
};

CkeCollectiveKind cke_collective_kind_of(const char *name)
{
    char plain[128];
    size_t length = 0;
    for (; *name && !strchr("(<", *name) && length + 1 < sizeof plain; name++) {
        if (*name != '_')
            plain[length++] = g_ascii_tolower(*name);
    }
    plain[length] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strstr(plain, words[i].word))
            return words[i].kind;
    }
    return CKE_COLLECTIVE_UNKNOWN;
}

CkeCollectiveKind cke_collective_kind_of_range(const char *name)
{
    if (!g_str_has_prefix(name, "nccl"))
        return CKE_COLLECTIVE_UNKNOWN;
    /* An all-to-all is made of ncclSend and ncclRecv too. PyTorch's "nccl:send" is never that. */
    CkeCollectiveKind kind = cke_collective_kind_of(name);
    return kind == CKE_COLLECTIVE_PAIR && !g_str_has_prefix(name, "nccl:") ? CKE_COLLECTIVE_EXCHANGE
                                                                           : kind;
}

char *cke_collective_communicator(uint64_t first_word)
{
    return first_word < LEAST_HASH ? NULL
                                   : g_strdup_printf("0x%" G_GINT64_MODIFIER "x", first_word);
}
