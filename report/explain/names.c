#include "report/explain/names.h"

#include "report/text.h"

void cke_wording_append_name(GString *out, const char *name)
{
    g_autofree char *brief = cke_text_short_name(name);
    g_autofree char *fitted = cke_text_fit(*brief ? brief : "unnamed", CKE_WORDING_NAME_COLUMNS);
    g_string_append_printf(out, "`%s`", fitted);
}
