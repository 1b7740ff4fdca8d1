#include "collector/stacks/modules.h"

#include "collector/ring/settings.h"
#include "collector/support/map.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static CkeMap modules; /* by the address of their program headers */

static bool contains(const struct dl_phdr_info *object, uintptr_t address)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return true;
    }
    return false;
}

/* The kernel knows the file even where the loader has no name, or one that is relative to a folder
 * that the program has left. NULL without /proc. */
static char *mapped_file(uintptr_t address)
{
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    size_t capacity = 0;
    char *path = NULL;
    while (maps != NULL && path == NULL && getline(&line, &capacity, maps) > 0) {
        char *rest = NULL;
        uintptr_t start = strtoumax(line, &rest, 16);
        uintptr_t end = strtoumax(rest + 1, &rest, 16);
        const char *name = strchr(rest, '/');
        if (address >= start && address < end && name != NULL) {
            const char *remark = strstr(name, " (deleted)\n");
            path = strndup(name, remark != NULL ? (size_t)(remark - name) : strcspn(name, "\n"));
        }
    }
    free(line);
    if (maps != NULL)
        fclose(maps);
    pthread_setcancelstate(cancel_state, NULL);
    return path;
}

static char *path_of(const struct dl_phdr_info *object, uintptr_t address)
{
    const char *name = object->dlpi_name;
    char *path = name[0] != '/' ? mapped_file(address) : NULL;
    return path != NULL ? path : strdup(name[0] ? name : cke_settings()->program);
}

static char *hexadecimal(const unsigned char *bytes, size_t count)
{
    char *text = calloc(2 * count + 1, 1);
    for (size_t i = 0; text != NULL && i < count; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return text;
}

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}

/* "" where it has none. */
static char *build_id_of(const struct dl_phdr_info *object)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const unsigned char *notes = (const void *)(object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type != PT_NOTE || !contains(object, (uintptr_t)notes))
            continue;
        size_t alignment = segment->p_align == 8 ? 8 : 4;
        for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
            ElfW(Nhdr) note;
            memcpy(&note, notes + at, sizeof note);
            size_t name = at + sizeof note;
            size_t value = round_up(name + note.n_namesz, alignment);
            at = round_up(value + note.n_descsz, alignment);
            if (value + note.n_descsz <= segment->p_memsz && note.n_type == NT_GNU_BUILD_ID &&
                note.n_namesz == sizeof "GNU" && memcmp(notes + name, "GNU", sizeof "GNU") == 0)
                return hexadecimal(notes + value, note.n_descsz);
        }
    }
    return strdup("");
}

static void free_module(CkeModule *module)
{
    cke_code_clear(&module->code);
    free(module);
}

static CkeModule *add_module(const struct dl_phdr_info *object, uintptr_t address)
{
    CkeModule *module = calloc(1, sizeof *module);
    if (module == NULL)
        return NULL;
    module->bias = object->dlpi_addr;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            module->dynamic = (const void *)(module->bias + object->dlpi_phdr[i].p_vaddr);
    }
    module->is_tracer = contains(object, (uintptr_t)&modules) ||
                        cke_module_symbol(module, "cuptiGetVersion") ||
                        cke_module_symbol(module, "sanitizerSubscribe");
    module->is_python = cke_module_symbol(module, "Py_GetVersion") != NULL;
    if (cke_code_init(&module->code, CKE_LANGUAGE_NATIVE, path_of(object, address),
                      build_id_of(object)) &&
        cke_map_put(&modules, object->dlpi_phdr, module))
        return module;
    free_module(module);
    return NULL;
}

typedef struct {
    uintptr_t address;
    struct dl_phdr_info object;
} Search;

static int copy_if_found(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    Search *search = data;
    search->object = *object;
    return contains(object, search->address);
}

const CkeModule *cke_module_at(uintptr_t address)
{
    Search search = {.address = address};
    if (!dl_iterate_phdr(copy_if_found, &search))
        return NULL;
    const CkeModule *module = cke_map_get(&modules, search.object.dlpi_phdr);
    return module != NULL ? module : add_module(&search.object, address);
}

static const void *dynamic_table(const CkeModule *module, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader has added the bias, unless the section is read-only. */
        uintptr_t address = entry->d_un.d_ptr;
        if (entry->d_tag == tag)
            return (const void *)(address < module->bias ? address + module->bias : address);
    }
    return NULL;
}

/* The head of a DT_GNU_HASH table. After the filter come the buckets, each the index of a chain's
 * first symbol, and then a word for each symbol, which is odd at the end of a chain. */
typedef struct {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint32_t filter_words;
    uint32_t filter_shift;
    ElfW(Addr) filter[];
} HashTable;

void *cke_module_symbol(const CkeModule *module, const char *name)
{
    const HashTable *table = dynamic_table(module, DT_GNU_HASH);
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    if (table == NULL || symbols == NULL || names == NULL || table->bucket_count == 0)
        return NULL;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const uint32_t *buckets = (const void *)(table->filter + table->filter_words);
    const uint32_t *chains = buckets + table->bucket_count;
    for (uint32_t i = buckets[hash % table->bucket_count]; i != 0; i++) {
        if (symbols[i].st_shndx != SHN_UNDEF && strcmp(names + symbols[i].st_name, name) == 0)
            return (void *)(module->bias + symbols[i].st_value);
        if (chains[i - table->first_symbol] & 1)
            break;
    }
    return NULL;
}

static int copy_unloads(struct dl_phdr_info *object, size_t size, void *unloads)
{
    (void)size;
    *(uint64_t *)unloads = object->dlpi_subs;
    return 1;
}

bool cke_modules_were_unloaded(void)
{
    static uint64_t unloads;
    uint64_t before = unloads;
    dl_iterate_phdr(copy_unloads, &unloads);
    return unloads != before;
}

void cke_modules_forget(void)
{
    for (size_t i = 0; i < modules.capacity; i++) {
        CkeModule *module = modules.slots[i].value;
        if (module != NULL)
            cke_code_clear(&module->code);
    }
    cke_map_clear(&modules);
}
