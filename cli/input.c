#include "cli/input.h"

#include "report/console.h"
#include "report/meter.h"
#include "schema/open.h"

bool cke_input_open(CkeInput *input, const char *path, unsigned parts, const CkeFilter *filter)
{
    g_autoptr(GError) error = NULL;
    CkeMeter meter;
    CkeProgress progress = cke_meter_begin(&meter);
    g_autoptr(CkeReader) reader =
        cke_reader_open(path, parts | cke_filter_load_parts(filter), &progress, &error);
    *input = (CkeInput){.trace = reader ? cke_filter_load(filter, reader, progress, &error) : NULL};
    cke_meter_end(&meter);
    if (input->trace && cke_filter_select(filter, input->trace, &input->selection, &error)) {
        if (input->selection.held_up)
            cke_say("%s: %s", path, cke_filter_held_up_remark);
        return true;
    }
    cke_say("%s", error->message);
    return false;
}

void cke_input_clear(CkeInput *input)
{
    cke_selection_clear(&input->selection);
    g_clear_pointer(&input->trace, cke_trace_free);
}
