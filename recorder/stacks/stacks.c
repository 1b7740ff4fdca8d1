#include "recorder/stacks/stacks.h"

#include "recorder/stacks/resolver.h"
#include "recorder/stacks/site.h"

/* These bound the recorder's memory. */
#define MOST_DIFFERENT_FRAMES (1 << 18)
#define MOST_FRAMES_IN_STACKS (1 << 24)
#define MOST_WAITING_CALLS (1 << 22)

/* How long an update may keep the recorder from the rings. */
#define TURN_US 2000

struct CkeSentStack {
    uint32_t count;
    uint32_t newest_frame;
    uint32_t row; /* or CKE_NO_STACK */
    bool is_cut;
    uint32_t frames[]; /* the resolver's numbers */
};

typedef struct {
    int64_t id;
    CkeSentStack *stack;
    bool is_operation; /* the node of a graph, in place of a call */
} WaitingCall;

struct CkeStacks {
    CkeWriter *writer;
    CkeResolver *resolver;
    GHashTable *frames; /* the resolver's numbers, by all that a frame has */
    GHashTable *stacks; /* a set */
    size_t frames_in_stacks;
    GArray *waiting;
    guint served; /* of `waiting` */
    int64_t cut_calls;
};

static guint hash_stack(const void *data)
{
    const CkeSentStack *stack = data;
    guint hash = stack->is_cut;
    for (uint32_t i = 0; i < stack->count; i++)
        hash = (hash ^ stack->frames[i]) * 16777619 + 1;
    return hash;
}

static gboolean same_stack(const void *first, const void *second)
{
    const CkeSentStack *one = first;
    const CkeSentStack *other = second;
    return one->count == other->count && one->is_cut == other->is_cut &&
           memcmp(one->frames, other->frames, one->count * sizeof *one->frames) == 0;
}

CkeStacks *cke_stacks_new(CkeWriter *writer, bool anonymous, int64_t began_ns)
{
    CkeStacks *stacks = g_new(CkeStacks, 1);
    *stacks = (CkeStacks){writer, cke_resolver_new(writer, anonymous, began_ns),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          g_hash_table_new_full(hash_stack, same_stack, g_free, NULL),
                          .waiting = g_array_new(FALSE, FALSE, sizeof(WaitingCall))};
    return stacks;
}

void cke_stacks_free(CkeStacks *stacks)
{
    cke_resolver_free(stacks->resolver);
    g_hash_table_unref(stacks->frames);
    g_hash_table_unref(stacks->stacks);
    g_array_unref(stacks->waiting);
    g_free(stacks);
}

static uint32_t number_of(CkeStacks *stacks, int pid, const CkeSentFrame *frame)
{
    /* Without a build id, two processes may have had different files at one path. */
    bool is_shared = frame->language == CKE_LANGUAGE_NATIVE && *frame->name;
    g_autofree char *key =
        g_strdup_printf("%d %u %" G_GINT64_MODIFIER "x %.256s\n%.4096s", is_shared ? 0 : pid,
                        frame->language, frame->position, frame->name, frame->path);
    void *known = NULL;
    if (g_hash_table_lookup_extended(stacks->frames, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t number = cke_resolver_ask(stacks->resolver, frame);
    g_hash_table_insert(stacks->frames, g_steal_pointer(&key), GUINT_TO_POINTER(number));
    return number;
}

CkeSentStack *cke_stacks_add(CkeStacks *stacks, int pid, const CkeSentFrame *frames, size_t count,
                             bool is_cut)
{
    bool is_full = g_hash_table_size(stacks->frames) >= MOST_DIFFERENT_FRAMES ||
                   stacks->frames_in_stacks >= MOST_FRAMES_IN_STACKS;
    CkeSentStack *stack = g_malloc0(sizeof *stack + count * sizeof *stack->frames);
    stack->count = is_full ? 0 : (uint32_t)count;
    stack->is_cut = is_cut || is_full;
    for (uint32_t i = 0; i < stack->count; i++) {
        stack->frames[i] = number_of(stacks, pid, &frames[i]);
        stack->newest_frame = MAX(stack->newest_frame, stack->frames[i]);
    }
    CkeSentStack *known = g_hash_table_lookup(stacks->stacks, stack);
    if (known) {
        g_free(stack);
        return known;
    }
    g_hash_table_add(stacks->stacks, stack);
    stacks->frames_in_stacks += stack->count;
    return stack;
}

static uint32_t write_frame(CkeWriter *writer, const CkeStackEntry *step)
{
    const CkeSentFrame *sent = step->frame;
    const CkePlace *place = step->place;
    bool is_native = sent->language == CKE_LANGUAGE_NATIVE;
    const char *slash = strrchr(sent->path, '/');
    const char *module = !is_native ? "" : slash ? slash + 1 : sent->path;
    g_autofree char *offset = is_native && !*place->function
                                  ? g_strdup_printf("%s%s0x%" G_GINT64_MODIFIER "x", module,
                                                    *module ? "+" : "", sent->position)
                                  : NULL;
    CkeFrame frame = {.language = sent->language,
                      .line = place->line,
                      .flags = step->is_own ? CKE_FRAME_OWN : 0,
                      .digest = step->is_own ? place->digest : 0};
    frame.function = cke_writer_add_string(writer, offset ? offset : place->function);
    frame.file = cke_writer_add_string(writer, place->file);
    frame.module = cke_writer_add_string(writer, module);
    return cke_writer_add_frame(writer, &frame);
}

static bool is_resolved(const CkeStacks *stacks, const CkeSentStack *stack)
{
    return cke_resolver_places(stacks->resolver, stack->newest_frame) != NULL;
}

static uint32_t row_of(CkeStacks *stacks, CkeSentStack *stack)
{
    if (stack->row != CKE_NO_STACK)
        return stack->row;
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(CkeStackEntry));
    for (uint32_t i = 0; i < stack->count; i++) {
        const GArray *places = cke_resolver_places(stacks->resolver, stack->frames[i]);
        for (guint j = 0; j < places->len; j++) {
            CkeStackEntry step = {cke_resolver_frame(stacks->resolver, stack->frames[i]),
                                  &g_array_index(places, CkePlace, j)};
            g_array_append_val(steps, step);
        }
    }
    cke_site_mark_own((CkeStackEntry *)steps->data, steps->len);
    for (guint i = steps->len; i-- > 0;) {
        uint32_t frame = write_frame(stacks->writer, &g_array_index(steps, CkeStackEntry, i));
        stack->row = cke_writer_add_stack(stacks->writer, frame, stack->row);
    }
    return stack->row;
}

static bool is_pending(const CkeStacks *stacks, const CkeSentStack *stack)
{
    return stack->row == CKE_NO_STACK && stack->count > 0 && !is_resolved(stacks, stack);
}

uint32_t cke_stacks_write_captured(CkeStacks *stacks, CkeSentStack *stack,
                                   const CkeOperation *operation, int64_t call)
{
    bool must_wait = is_pending(stacks, stack);
    uint32_t id = cke_writer_add_captured(stacks->writer, operation, call,
                                          must_wait ? CKE_NO_STACK : row_of(stacks, stack));
    if (must_wait && id != CKE_NONE && stacks->waiting->len < MOST_WAITING_CALLS)
        g_array_append_vals(stacks->waiting, &(WaitingCall){id, stack, true}, 1);
    return id;
}

uint32_t cke_stacks_for_call(CkeStacks *stacks, CkeSentStack *stack, int64_t call)
{
    bool must_wait = is_pending(stacks, stack);
    bool can_wait = stacks->waiting->len < MOST_WAITING_CALLS;
    stacks->cut_calls += stack->is_cut || (must_wait && !can_wait);
    if (must_wait && can_wait)
        g_array_append_vals(stacks->waiting, &(WaitingCall){call, stack}, 1);
    return must_wait ? CKE_NO_STACK : row_of(stacks, stack);
}

/* NULL unless the oldest call can have its stack now. */
static const WaitingCall *next_call(const CkeStacks *stacks)
{
    if (cke_stacks_are_up_to_date(stacks))
        return NULL;
    const WaitingCall *call = &g_array_index(stacks->waiting, WaitingCall, stacks->served);
    return is_resolved(stacks, call->stack) ? call : NULL;
}

static void serve_calls(CkeStacks *stacks, int64_t until_us)
{
    for (const WaitingCall *call; (call = next_call(stacks)) && g_get_monotonic_time() < until_us;
         stacks->served++) {
        uint32_t row = row_of(stacks, call->stack);
        if (call->is_operation)
            cke_writer_set_captured_stack(stacks->writer, (uint32_t)call->id, row);
        else
            cke_writer_set_call_stack(stacks->writer, call->id, row);
    }
    if (stacks->served > stacks->waiting->len / 2) {
        g_array_remove_range(stacks->waiting, 0, stacks->served);
        stacks->served = 0;
    }
}

bool cke_stacks_update(CkeStacks *stacks)
{
    cke_resolver_update(stacks->resolver);
    serve_calls(stacks, g_get_monotonic_time() + TURN_US);
    return next_call(stacks) != NULL;
}

bool cke_stacks_are_up_to_date(const CkeStacks *stacks)
{
    return stacks->served == stacks->waiting->len;
}

int cke_stacks_descriptor(const CkeStacks *stacks)
{
    return cke_resolver_descriptor(stacks->resolver);
}

void cke_stacks_finish(CkeStacks *stacks)
{
    if (!cke_stacks_are_up_to_date(stacks)) {
        cke_resolver_stop(stacks->resolver);
        serve_calls(stacks, INT64_MAX);
    }
    if (stacks->cut_calls == 0)
        return;
    g_autofree char *count = g_strdup_printf("%" G_GINT64_FORMAT, stacks->cut_calls);
    g_autofree char *message = g_strdup_printf("the stacks of %s %s lack some or all of their "
                                               "frames, because they were too deep or too many",
                                               count, stacks->cut_calls == 1 ? "call" : "calls");
    cke_writer_set_meta(stacks->writer, "cut_stacks", count);
    cke_writer_add_notice(stacks->writer, &(CkeNotice){"stacks", NULL, message});
}
