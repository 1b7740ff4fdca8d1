#include "viewer/timeline/estimate.h"

#include "report/explain/buffers.h"
#include "report/explain/sentences.h"
#include "report/summary.h"

/* The free row whose last operation was launched most shortly before this one, so that a branch
 * stays in its row; or else a new one. `rows` holds arrays of indices. */
static guint choose_row(const GPtrArray *rows, const CkeOperation *operations, uint32_t item)
{
    guint chosen = MIN(rows->len, CKE_STRIP_MAX_ROWS - 1);
    uint64_t nearest = UINT64_MAX;
    for (guint i = 0; i < rows->len; i++) {
        const GArray *row = rows->pdata[i];
        const CkeOperation *last = &operations[g_array_index(row, uint32_t, row->len - 1)];
        uint32_t distance = operations[item].id - last->id; /* a later one wraps round */
        if (last->end_ns <= operations[item].start_ns && distance < nearest) {
            nearest = distance;
            chosen = i;
        }
    }
    return chosen;
}

static GPtrArray *pack(const CkeOperation *operations, const GArray *items)
{
    GPtrArray *rows = g_ptr_array_new();
    for (guint i = 0; i < items->len; i++) {
        uint32_t item = g_array_index(items, uint32_t, i);
        guint row = choose_row(rows, operations, item);
        if (row == rows->len)
            g_ptr_array_add(rows, g_array_new(false, false, sizeof(uint32_t)));
        g_array_append_val(rows->pdata[row], item);
    }
    for (guint i = 0; i < rows->len; i++) {
        uint32_t count = ((GArray *)rows->pdata[i])->len;
        rows->pdata[i] = cke_strip_new((CkeStripSource){operations, sizeof *operations},
                                       (uint32_t *)g_array_free(rows->pdata[i], false), count);
    }
    g_ptr_array_set_free_func(rows, (GDestroyNotify)cke_strip_free);
    return rows;
}

static void add_lane(CkeEstimate *estimate, const CkeTrace *trace, uint32_t queue,
                     const GArray *items)
{
    CkeLane *lane = g_new(CkeLane, 1);
    *lane = (CkeLane){CKE_LANE_ESTIMATE, CKE_ITEM_OPERATION, queue,
                      cke_summary_queue_name(trace, queue),
                      pack((const CkeOperation *)estimate->forecast->operations->data, items)};
    lane->open_rows = lane->rows->len;
    g_ptr_array_add(estimate->section.lanes[CKE_MODE_QUEUES], lane);
}

static void add_lanes(CkeEstimate *estimate, const CkeTrace *trace)
{
    const GArray *operations = estimate->forecast->operations;
    g_autofree GArray **queues = g_new0(GArray *, trace->queue_count);
    for (uint32_t i = 0; i < operations->len; i++) {
        GArray **items = &queues[g_array_index(operations, CkeOperation, i).queue];
        *items = *items ? *items : g_array_new(false, false, sizeof(uint32_t));
        g_array_append_val(*items, i);
    }
    for (uint32_t queue = 0; queue < trace->queue_count; queue++) {
        if (queues[queue])
            add_lane(estimate, trace, queue, queues[queue]);
        g_clear_pointer(&queues[queue], g_array_unref);
    }
    cke_lanes_sort_queues(estimate->section.lanes[CKE_MODE_QUEUES], trace);
}

static char *word_title(const CkeFinding *finding)
{
    GString *title = g_string_new("Estimate with the fix for ");
    g_string_append(title, cke_cause_title(finding->cause));
    for (CkeCause cause = 0; cause < CKE_CAUSE_COUNT; cause++) {
        if (finding->with & CKE_CAUSE_BIT(cause))
            g_string_append_printf(title, " and %s", cke_cause_title(cause));
    }
    return g_string_free(title, false);
}

CkeEstimate *cke_estimate_new(unsigned document, const CkeFacts *facts,
                              const CkeSelection *selection, const CkeDeviceExplanation *device,
                              const CkeFinding *finding)
{
    CkeForecast *forecast = cke_forecast_new(facts, selection, device, finding);
    if (!forecast)
        return NULL;
    CkeEstimate *estimate = g_new(CkeEstimate, 1);
    *estimate = (CkeEstimate){
        document, finding->cause, forecast, {.device = forecast->device}, word_title(finding)};
    estimate->note =
        g_strdup_printf("%s%s → %s%s · predicted, not measured%s",
                        device->pace.source == CKE_STEPS_NONE ? "" : "this step: ",
                        cke_text_duration_typeset(cke_length_ns(forecast->measured)).text,
                        finding->is_bound ? "at best " : "",
                        cke_text_duration_typeset(cke_length_ns(forecast->predicted)).text,
                        cke_buffers_caveat(&finding->data));
    for (unsigned mode = 0; mode < CKE_MODE_COUNT; mode++)
        estimate->section.lanes[mode] = g_ptr_array_new_with_free_func(cke_lane_free);
    add_lanes(estimate, facts->trace);
    return estimate;
}

void cke_estimate_free(CkeEstimate *estimate)
{
    for (unsigned mode = 0; mode < CKE_MODE_COUNT; mode++)
        g_ptr_array_unref(estimate->section.lanes[mode]);
    cke_forecast_free(estimate->forecast);
    g_free(estimate->title);
    g_free(estimate->note);
    g_free(estimate);
}
