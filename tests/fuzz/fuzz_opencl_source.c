/* Whatever the source, the rewriter only adds whole tokens to code, and never moves a line.
 * The reader of parameters survives it. */
#include "collector/opencl/accesses/parameters.h"
#include "collector/opencl/lexer.h"
#include "collector/opencl/sm/rewrite.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

static size_t count_lines(const char *text, size_t length)
{
    size_t lines = 0;
    for (size_t index = 0; index < length; index++)
        lines += text[index] == '\n';
    return lines;
}

/* The next token that the rewriter did not add. */
static CkeToken next_own(CkeLexer *lexer, size_t *added)
{
    for (;;) {
        CkeToken token = cke_lexer_next(lexer);
        if (!cke_token_is(token, "CKE_PARAMETERS") && !cke_token_is(token, "CKE_ENTER") &&
            !cke_token_is(token, "CKE_LEAVE"))
            return token;
        g_assert_false(lexer->in_directive);
        ++*added;
        if (cke_token_is(token, "CKE_LEAVE")) {
            CkeToken brace = cke_lexer_next(lexer);
            while (!cke_token_is(cke_lexer_next(lexer), "}"))
                g_assert_true(lexer->next < lexer->end);
            return brace;
        }
        CkeLexer ahead = *lexer;
        if (cke_token_is(token, "CKE_PARAMETERS") && cke_token_is(cke_lexer_next(&ahead), ","))
            *lexer = ahead;
    }
}

static void check_tokens(const char *source, size_t length, const char *rewritten, size_t sites)
{
    CkeLexer before = cke_lexer_start(source, length);
    CkeLexer after = cke_lexer_start(rewritten, strlen(rewritten));
    size_t added = 0;
    CkeToken expected;
    do {
        size_t added_before = added;
        expected = cke_lexer_next(&before);
        CkeToken found = next_own(&after, &added);
        if (added > added_before && cke_token_is(expected, "void") && cke_token_is(found, ")"))
            expected = cke_lexer_next(&before);
        g_assert_cmpint(found.kind, ==, expected.kind);
        g_assert_cmpmem(found.text, found.length, expected.text, expected.length);
    } while (expected.kind != CKE_TOKEN_END);
    g_assert_cmpuint(added, ==, sites);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *source = (const char *)data;
    size_t length = strnlen(source, size);
    g_autofree char *terminated = g_strndup(source, length);
    uint8_t modes[3];
    cke_parameters_read(terminated ? terminated : "", "-DA=1", "first", modes, sizeof modes);
    CkeEntryPoint entries[] = {{.name = "first", .wanted = true},
                               {.name = "second", .wanted = true},
                               {.name = "k", .wanted = true},
                               {.name = "unwanted"}};
    CkeScan scan;
    if (!cke_source_scan(source, length, entries, G_N_ELEMENTS(entries), &scan))
        return 0;

    size_t position = 0;
    size_t stamped = 0;
    for (size_t index = 0; index < scan.site_count; index++) {
        g_assert_cmpuint(scan.sites[index].offset, >=, position);
        position = scan.sites[index].offset + scan.sites[index].length;
        g_assert_cmpuint(position, <=, length);
        stamped += cke_entry_is_stamped(scan.sites[index].entry);
    }

    g_autofree char *text = cke_source_rewrite("", source, length, &scan);
    const char *rewritten = strstr(text, "#line 1\n") + strlen("#line 1\n");
    g_assert_cmpuint(count_lines(rewritten, strlen(rewritten)), ==, count_lines(source, length));
    if (!memmem(source, length, "CKE_", 4))
        check_tokens(source, length, rewritten, stamped);
    free(scan.sites);
    return 0;
}
