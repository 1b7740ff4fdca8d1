#include "collector/opencl/sm/rewrite.h"

#include "collector/opencl/lexer.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const insertions[] = {
    [CKE_SITE_PARAMETERS] = "CKE_PARAMETERS, ",
    [CKE_SITE_NO_PARAMETERS] = "CKE_PARAMETERS",
    [CKE_SITE_ENTER] = " CKE_ENTER ",
    [CKE_SITE_LEAVE] = " CKE_LEAVE }",
};

/* Only the compiler knows for sure which version of the language it compiles. */
static const char state_marker[] = "#if __OPENCL_C_VERSION__ == 200 || "
                                   "defined(__opencl_c_program_scope_global_variables)\n"
                                   "__kernel void " CKE_STATE_MARKER "(void) {}\n"
                                   "#endif\n";

/* Used up by one CKE_ENTER and one CKE_LEAVE. */
static const char meanings_of_return[] = "#pragma push_macro(\"return\")\n"
                                         "#define return CKE_RETURN\n"
                                         "#pragma push_macro(\"return\")\n"
                                         "#undef return\n";

bool cke_entry_is_stamped(const CkeEntryPoint *entry)
{
    return entry->wanted && entry->defined && !entry->called;
}

char *cke_source_rewrite(const char *prelude, const char *source, size_t length,
                         const CkeScan *scan)
{
    char *text = NULL;
    size_t text_length = 0;
    FILE *stream = open_memstream(&text, &text_length);
    if (!stream)
        return NULL;
    fputs(prelude, stream);
    for (size_t index = 0; index < scan->site_count; index++) {
        if (scan->sites[index].kind == CKE_SITE_ENTER)
            fputs(meanings_of_return, stream);
    }
    fprintf(stream, "%s#line 1\n", scan->variables.may_keep_state ? state_marker : "");

    /* Compilers accept a byte order mark only at the very start. */
    size_t copied = (size_t)(cke_lexer_start(source, length).next - source);

    for (size_t index = 0; index < scan->site_count; index++) {
        const CkeSite *site = &scan->sites[index];
        if (!cke_entry_is_stamped(site->entry))
            continue;
        fwrite(source + copied, 1, site->offset - copied, stream);
        fputs(insertions[site->kind], stream);
        if (site->kind == CKE_SITE_LEAVE)
            fprintf(stream, " void cke_after_%zu(void) {}", index);
        copied = site->offset + site->length;
    }
    fwrite(source + copied, 1, length - copied, stream);

    bool failed = ferror(stream);
    if (fclose(stream) != 0 || failed) {
        free(text);
        return NULL;
    }
    return text;
}
