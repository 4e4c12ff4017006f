#include "panes/registers.h"

#include "base/parallel.h"
#include "diagnose/coverage.h"
#include "registers/page.h"

bool has_register_lines(Session *session)
{
    VEC_EACH (process, session_get_latest(session)->evidence.processes)
        if (process_logs_event(process, EVENT_DOORBELL))
            return true;
    return false;
}

typedef struct {
    IndexedLog *log;
    int64_t end, byte_budget;
    bool is_finished;
} HistoryJob;

static void advance_history(void *jobs, size_t index)
{
    HistoryJob *job = (HistoryJob *)jobs + index;
    job->is_finished =
        register_history_advance(&job->log->registers, &job->log->file, job->end, job->byte_budget);
}

bool advance_register_histories(Session *session, int64_t byte_budget)
{
    const Evidence *evidence = &session_get_snapshot(session)->evidence;
    VEC(HistoryJob) jobs = {0};
    bool is_finished = true;
    VEC_EACH (log, evidence->logs) {
        IndexedLog *indexed = session->logs.items[log_get_index(evidence, log)];
        if (log->role != ROLE_GEM5)
            continue;
        if (!(is_finished = byte_budget > 0))
            break;
        *VEC_PUSH(jobs) = (HistoryJob){indexed, log->model->offset, byte_budget, false};
        int64_t read_offset = indexed->registers ? indexed->registers->reader.cursor.next_offset : 0;
        byte_budget -= MAX(log->model->offset - read_offset, 0);
    }
    parallel_for_each(jobs.count, session->options.threads, advance_history, jobs.items);
    VEC_EACH (job, jobs)
        is_finished &= job->is_finished;
    VEC_FREE(jobs);
    return is_finished;
}

void render_registers_pane(Session *session, Page *page)
{
    advance_register_histories(session, REGISTER_ALL_BYTES);
    const Evidence *evidence = &session_get_snapshot(session)->evidence;
    size_t initial_row_count = page->rows.count;
    VEC_EACH (log, evidence->logs) {
        int index = log_get_index(evidence, log);
        const RegisterHistory *history = session->logs.items[index]->registers;
        if (log->role != ROLE_GEM5 || !(history->access_count || history->doorbells.count))
            continue;
        if (page->rows.count > initial_row_count)
            page_add_row(page);
        page_add_line(page, STYLE_HEADING, "%s", log->name);
        render_register_history(history, log->model, index, page);
    }
    if (page->rows.count > initial_row_count)
        return;
    if (has_register_lines(session))
        page_add_line(page, STYLE_DIM, "no register access is logged up to here");
    else
        page_add_line(page, STYLE_DIM, "not collected: register accesses need the debug flag %s",
                      tracing_get_field_flag("register"));
}
