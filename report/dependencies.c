#include "report/dependencies.h"

struct CkeDependencyList {
    const CkeTrace *trace;
    GArray *all;      /* NULL without buffers */
    uint32_t *firsts; /* by operation: where its dependencies begin, if it has any */
};

const char *cke_hazard_name(CkeHazard hazard)
{
    static const char *const names[] = {[CKE_READ_AFTER_WRITE] = "read-after-write",
                                        [CKE_WRITE_AFTER_WRITE] = "write-after-write",
                                        [CKE_WRITE_AFTER_READ] = "write-after-read",
                                        [CKE_SHARED_BUFFER] = "shared-buffer",
                                        [CKE_UNSEEN_BUFFERS] = "unseen-buffers"};
    return names[hazard];
}

CkeDependencyList *cke_dependency_list_new(const CkeTrace *trace)
{
    CkeDependencyList *list = g_new0(CkeDependencyList, 1);
    list->trace = trace;
    if (!trace->access_set_count)
        return list;
    g_autoptr(CkeFootprints) footprints = cke_footprints_new(trace);
    list->all = cke_dependencies_of_all(footprints);
    list->firsts = g_new0(uint32_t, trace->operation_count);
    for (guint i = list->all->len; i-- > 0;)
        list->firsts[g_array_index(list->all, CkeDataDependency, i).later] = i;
    return list;
}

void cke_dependency_list_free(CkeDependencyList *list)
{
    g_clear_pointer(&list->all, g_array_unref);
    g_free(list->firsts);
    g_free(list);
}

void cke_dependency_list_write(const CkeDependencyList *list, uint32_t operation, CkeJson *json)
{
    if (!list->all) {
        cke_json_null(json, "depends_on");
        return;
    }
    cke_json_begin_array(json, "depends_on");
    for (guint i = list->firsts[operation]; i < list->all->len; i++) {
        const CkeDataDependency *dependency = &g_array_index(list->all, CkeDataDependency, i);
        if (dependency->later != operation)
            break;
        cke_json_begin_object(json, NULL);
        cke_json_integer(json, "id", list->trace->operations[dependency->earlier].id);
        cke_json_string(json, "kind", cke_hazard_name(dependency->hazard));
        cke_json_integer_if(json, "buffer", dependency->buffer != CKE_NONE, dependency->buffer);
        cke_json_end_object(json);
    }
    cke_json_end_array(json);
}
