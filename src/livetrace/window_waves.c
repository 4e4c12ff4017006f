#include "livetrace/window_waves.h"

#include "ingest/log_cursor.h"
#include "format/json.h"
#include "waves/wave_state.h"

enum { MAX_REPORTED_WAVES = 16, MAX_REPORTED_INSTRUCTIONS = 64, MAX_COMPUTE_UNITS = 1024 };

/* One placeholder workgroup for each compute unit adopts all of that unit's waves. */
static void add_compute_unit(Waves *waves, int64_t compute_unit)
{
    VEC_EACH (group, waves->groups)
        if (group->workgroup.cu == compute_unit)
            return;
    if (waves->groups.count < MAX_COMPUTE_UNITS)
        VEC_PUSH(waves->groups)->workgroup = (Workgroup){.id = UNKNOWN, .cu = compute_unit};
}

static Waves *fold_window(const LogFile *log, int64_t start_offset, const RuleSet *rules)
{
    Waves *waves = xcalloc(1, sizeof *waves);
    waves->tracks_all_groups = true;
    LogCursor cursor = log_cursor_open(log, rules, LOG_FORMAT_GEM5);
    log_cursor_seek_before(&cursor, make_position(0, 1, log_file_find_line_start(log, start_offset)));
    while (log_cursor_next(&cursor)) {
        log_cursor_parse_events(&cursor);
        VEC_EACH (event, cursor.parser.events) {
            if (event->kind != EVENT_WAVE_ACTIVITY)
                continue;
            event->position.line = cursor.position.line;
            event->gpu = -1; /* a session's gem5 has one GPU */
            add_compute_unit(waves, event->wave.cu);
            waves_fold(waves, event);
        }
    }
    log_cursor_close(&cursor);
    return waves;
}

static json_t *instruction_to_json(const Instruction *instruction)
{
    if (!instruction)
        return json_null();
    return json_pack("{s:o, s:o, s:I}", "pc", json_from_address(instruction->pc), "text",
                     json_from_text(instruction->code.text), "count", (json_int_t)instruction->count);
}

static json_t *wave_to_json(const WaveView *view)
{
    const Instruction *key_instruction = wave_find_access_instruction(view);
    json_t *loop = json_array();
    VEC_EACH (instruction, view->wave->instructions) {
        if (wave_loop_contains(view, instruction) && json_array_size(loop) < MAX_REPORTED_INSTRUCTIONS)
            json_array_append_new(loop, instruction_to_json(instruction));
        if (!key_instruction && instruction->last_use == view->wave->executed_count)
            key_instruction = instruction;
    }
    Buf description = {0};
    format_wave(&description, view);
    json_t *wave = json_pack("{s:o, s:o, s:s, s:o, s:o, s:o, s:o}", "id", json_from_optional(view->wave->id),
                             "cu", json_from_optional(view->wave->cu), "state", wave_state_names[view->state],
                             "description", json_from_text(buf_get_text(&description)), "address",
                             json_from_address(view->access ? view->access->min_address : UNKNOWN),
                             "instruction", instruction_to_json(key_instruction), "loop", loop);
    buf_free(&description);
    return wave;
}

void window_waves_add_to_report(json_t *report, const LogFile *log, int64_t start_offset)
{
    const RuleSet *rules = waves_get_rules(rules_get_builtin());
    Waves *waves = fold_window(log, start_offset, rules);
    /* Without clocks no wave is found to be blocked, which a short window cannot show. */
    WaveViews views = waves_build_views(waves, make_position(0, 0, 0));
    json_t *wave_list = json_array();
    for (size_t i = 0; i < MIN(views.count, MAX_REPORTED_WAVES); i++)
        json_array_append_new(wave_list, wave_to_json(&views.items[i]));
    json_object_set_new(report, "wave_count", json_integer((json_int_t)views.count));
    json_object_set_new(report, "waves", wave_list);
    VEC_FREE(views);
    waves_free(waves);
}
