#include "analysis/explain/facts/rules.h"

bool cke_rule_none(G_GNUC_UNUSED const CkeMoment *moment, G_GNUC_UNUSED CkeEvidence *evidence)
{
    return false;
}

static const struct {
    CkeCause cause;
    CkeRule *finds;
} rules[] = {
#define ALSO(name, rule) {CKE_CAUSE_##name, cke_rule_##rule},
#define CAUSE(name, number, traits, rule, ...) ALSO(name, rule)
#include "schema/causes.def"
};

CkeEvidence cke_rules_apply(const CkeMoment *moment)
{
    int64_t wait_ns = moment->waiter->start_ns - moment->ready_ns;
    for (size_t i = 0; wait_ns > CKE_HANDOVER_NS && i < G_N_ELEMENTS(rules); i++) {
        CkeEvidence evidence = {rules[i].cause, CKE_NONE, false, true, CKE_RESOURCE_COUNT};
        if (rules[i].finds(moment, &evidence))
            return evidence;
    }
    return (CkeEvidence){.blocker = CKE_NONE};
}
