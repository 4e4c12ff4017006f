#include "lines/line_types.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "lines/line_type_builder.h"

static void drop_items(LineTypeIndex *types)
{
    VEC_EACH (type, types->items) {
        VEC_EACH (field, type->fields) {
            free(field->name);
            strings_free(&field->values);
        }
        VEC_FREE(type->fields);
        VEC_FREE(type->calls);
        free(type->flag);
        free(type->format);
    }
    VEC_FREE(types->items);
    types->is_built = false;
    types->line_count = types->uncounted = types->trace_lines = types->located_trace_lines = 0;
}

LineTypeIndex *line_types_open(Session *session, SourceTree *tree)
{
    LineTypeIndex *types = xmalloc(sizeof *types);
    *types = (LineTypeIndex){.session = session, .tree = tree, .stale = true};
    line_types_refresh(types);
    return types;
}

void line_types_close(LineTypeIndex *types)
{
    drop_items(types);
    VEC_EACH (scan, types->scans)
        template_scan_close(*scan);
    VEC_FREE(types->scans);
    source_tree_close(types->tree);
    free(types);
}

/* Removes the scans of logs that were rotated or deleted. */
static void remove_missing_logs(LineTypeIndex *types)
{
    for (size_t i = types->scans.count; i--;) {
        TemplateScan **scan = &types->scans.items[i];
        bool present = false;
        VEC_EACH (log, types->session->logs)
            present |= str_equals((*scan)->name, (*log)->name);
        if (present)
            continue;
        drop_items(types);
        template_scan_close(*scan);
        VEC_REMOVE(types->scans, scan);
        types->stale = true;
    }
}

void line_types_refresh(LineTypeIndex *types)
{
    remove_missing_logs(types);
    VEC_EACH (scan, types->scans)
        types->stale |= template_scan_refresh(*scan);
    VEC_EACH (log, types->session->logs) {
        bool known = false;
        VEC_EACH (scan, types->scans)
            known |= str_equals((*scan)->name, (*log)->name);
        TemplateScan *scan =
            known ? NULL : template_scan_open((*log)->name, &(*log)->file, (*log)->job.log_format, NULL);
        if (scan) {
            *VEC_PUSH(types->scans) = scan;
            types->stale = true;
        }
    }
}

typedef struct {
    VEC(TemplateScan *) unfinished;
    int64_t deadline;
} ScanJob;

static void advance_scan(void *context, size_t index)
{
    const ScanJob *job = context;
    if (!index || clock_get_monotonic() < job->deadline)
        template_scan_advance(job->unfinished.items[index], job->deadline);
}

/* Returns whether every scan is done. */
static bool advance_scans(LineTypeIndex *types, int64_t deadline)
{
    ScanJob job = {.deadline = deadline};
    VEC_EACH (scan, types->scans)
        if (!(*scan)->done)
            *VEC_PUSH(job.unfinished) = *scan;
    parallel_for_each(job.unfinished.count, types->session->options.threads, advance_scan, &job);
    bool is_done = true;
    VEC_EACH (scan, job.unfinished)
        is_done &= (*scan)->done;
    VEC_FREE(job.unfinished);
    return is_done;
}

bool line_types_advance(LineTypeIndex *types, int64_t deadline)
{
    while (types->stale) {
        if (!advance_scans(types, deadline))
            return true;
        if (types->tree)
            source_tree_advance(types->tree, deadline);
        if (types->tree && !types->tree->ready)
            return true;
        drop_items(types);
        types->is_built = line_types_build(types);
        types->stale = !types->is_built;
    }
    return false;
}

int line_types_get_percent_read(const LineTypeIndex *types)
{
    int64_t read = 0, size = 1;
    VEC_EACH (scan, types->scans) {
        read += (*scan)->cursor.next_offset;
        size += (*scan)->cursor.file->size;
    }
    return (int)(100 * read / size);
}
