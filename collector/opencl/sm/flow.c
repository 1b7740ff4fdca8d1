#include "collector/opencl/sm/flow.h"

#include <string.h>

/* words->count for a name that is not there. */
static size_t find(const CkeFlowWords *words, CkeToken name)
{
    size_t index = 0;
    while (index < words->count &&
           (words->words[index].name.length != name.length ||
            memcmp(words->words[index].name.text, name.text, name.length) != 0))
        index++;
    return index;
}

static CkeFlowWord meaning_of(const CkeFlowWords *words, CkeToken token)
{
    size_t index = find(words, token);
    if (index < words->count)
        return words->words[index];
    return (CkeFlowWord){
        .returns = cke_token_is(token, "return"),
        .waits = cke_token_is(token, "barrier") || cke_token_is(token, "work_group_barrier") ||
                 cke_token_is(token, "wait_group_events"),
    };
}

void cke_flow_learn(CkeFlowWords *words, CkeToken owner, bool is_macro, CkeToken token)
{
    CkeFlowWord held = meaning_of(words, token);
    held.returns &= is_macro;
    if (owner.kind != CKE_TOKEN_WORD || (!held.returns && !held.waits))
        return;
    size_t index = find(words, owner);
    if (index == sizeof words->words / sizeof *words->words)
        return;
    if (index == words->count)
        words->words[words->count++].name = owner;
    words->words[index].returns |= held.returns;
    words->words[index].waits |= held.waits;
}

CkeFlow cke_flow_advance(const CkeFlowWords *words, CkeFlow flow, CkeToken token)
{
    CkeFlowWord word = meaning_of(words, token);
    if (word.returns && flow == CKE_FLOW_PLAIN)
        flow = CKE_FLOW_RETURNED;
    if (word.waits && flow == CKE_FLOW_RETURNED)
        flow = CKE_FLOW_WAITED;
    return word.returns && flow == CKE_FLOW_WAITED ? CKE_FLOW_FRAGILE : flow;
}
