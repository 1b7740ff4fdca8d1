/* Watches tokens for variables that outlive a kernel.
 *
 * A twin would have its own copy of them, and so compute other results than the original. So
 * whatever might be one is reported. */
#pragma once

#include "collector/opencl/lexer.h"

typedef struct {
    bool has_global_variable; /* outside any function */
    bool may_keep_state;      /* might have one, if the compiler allows them */
} CkeVariables;

/* What has been seen of the current declaration at file scope. Starts zeroed. */
typedef struct {
    unsigned words;
    bool is_type;
    bool is_constant;
    bool is_global;
    bool is_function;
    bool has_value;
    bool ends_with_brace;
    bool after_attribute;
} CkeDeclaration;

/* For a token outside all braces and parentheses; the outermost brackets themselves count. */
void cke_declaration_add(CkeDeclaration *declaration, CkeToken token, CkeVariables *found);

/* For a token inside braces; `rest` stands after it. */
void cke_variables_check_body(CkeToken token, CkeLexer rest, CkeVariables *found);

/* `rest` stands after the word `define`. */
void cke_variables_check_macro(CkeLexer rest, CkeVariables *found);

/* Whether compiled code declares such a variable. */
bool cke_variables_in_ptx(const char *ptx);
