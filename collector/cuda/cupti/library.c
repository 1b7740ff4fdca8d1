#include "collector/cuda/cupti/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* Some wheels add a hash to the name, as in libcupti-ae79a72e.so.12. */
static bool is_cupti(const char *file)
{
    return strstr(file, "libcupti.so") == file || strstr(file, "libcupti-") == file;
}

static void *open_loaded(void)
{
    char path[PATH_MAX];
    return cke_library_find_loaded(is_cupti, 0, path) ? cke_library_open_loaded(path) : NULL;
}

static void *open_installed(const char *path)
{
    static const char *const files[] = {"libcupti.so.13", "libcupti.so.12", "libcupti.so", NULL};
    static const char *const folders[] = {"lib64", "extras/CUPTI/lib64", "lib", NULL};
    struct stat status;
    if (!path || !*path)
        return cke_library_open_in_toolkit(folders, files);
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return cke_library_open_in(path, files);
    return dlopen(path, RTLD_LAZY);
}

static const char *bind_functions(CkeCupti *table, void *library)
{
    const CkeLibraryFunction functions[] = {
        {"cuptiActivityEnableRuntimeApi", &table->enable_runtime_call, .is_optional = true},
        {"cuptiActivityEnableDriverApi", &table->enable_driver_call, .is_optional = true},
        {"cuptiGetGraphNodeId", &table->get_node_id, .is_optional = true},
        {"cuptiGetGraphExecId", &table->get_graph_id, .is_optional = true},
        CKE_CUPTI_FUNCTIONS(CKE_LIBRARY_ROW)};
    return cke_library_bind(library, functions, CKE_COUNT(functions));
}

bool cke_cupti_load(CkeCupti *cupti, const char *path, char *problem, size_t problem_bytes)
{
    static const char way_out[] = "name a libcupti.so of CUDA 12 or 13 with --cupti (the toolkit "
                                  "has one, and so has PyPI's nvidia-cuda-cupti)";
    void *library = open_loaded();
    if (!library)
        library = open_installed(path);
    if (!library) {
        snprintf(problem, problem_bytes, "CUPTI could not be loaded (%s); %s", dlerror(), way_out);
        return false;
    }
    const char *missing = bind_functions(cupti, library);
    if (missing) {
        snprintf(problem, problem_bytes, "the CUPTI library lacks %s; %s", missing, way_out);
        return false;
    }
    CUptiResult result = cupti->get_version(&cupti->version);
    if (result != CUPTI_SUCCESS) {
        snprintf(problem, problem_bytes,
                 "CUPTI did not start (%s); check that it is no newer than the driver, or %s",
                 cke_cupti_result_name(cupti, result), way_out);
        return false;
    }
    if (cupti->version < CKE_CUPTI_12_0 || cupti->version >= CKE_CUPTI_14_0) {
        snprintf(problem, problem_bytes, "the records of CUPTI version %u are not known; %s",
                 cupti->version, way_out);
        return false;
    }
    return true;
}

void *cke_cupti_find_loaded(const char *function)
{
    void *library = open_loaded();
    return library ? dlsym(library, function) : NULL;
}

const char *cke_cupti_result_name(const CkeCupti *cupti, CUptiResult result)
{
    const char *name = NULL;
    cupti->get_result_string(result, &name);
    return name ? name : "an unknown error";
}
