#include "lines/value_series.h"

#include "base/clock.h"
#include "ingest/log_scan.h"
#include "lines/line_template.h"

enum { MAX_BUCKETS = 4096 };

ValueSeries *value_series_open(const WatchExpression *expression, const LogFile *log, LogFormat log_format,
                               Error *error)
{
    ValueSeries *series = xcalloc(1, sizeof *series);
    if (!log_cursor_open_following(&series->cursor, log, log_format, error)) {
        free(series);
        return NULL;
    }
    series->expression = expression;
    series->hex = format_get_placeholder(expression->format, expression->field) == PLACEHOLDER_HEX;
    value_series_restart(series);
    return series;
}

void value_series_close(ValueSeries *series)
{
    if (!series)
        return;
    VEC_FREE(series->buckets);
    log_cursor_close(&series->cursor);
    free(series);
}

void value_series_restart(ValueSeries *series)
{
    log_cursor_seek_before(&series->cursor, make_position(0, 1, 0));
    series->count = series->other_object_count = 0;
    series->buckets.count = 0;
    series->bucket_size = 1;
    series->done = false;
}

void value_series_refresh(ValueSeries *series)
{
    LogChange change = log_cursor_refresh(&series->cursor);
    if (change == LOG_REWRITTEN)
        value_series_restart(series);
    series->done &= change == LOG_UNCHANGED;
}

static SeriesBucket merge_buckets(SeriesBucket earlier, SeriesBucket later)
{
    return (SeriesBucket){earlier.first, MIN(earlier.min, later.min), MAX(earlier.max, later.max),
                          later.last};
}

static void add_value(ValueSeries *series, Span text)
{
    double value = (double)value_to_number(text, series->hex);
    SeriesBucket single = {series->cursor.position, value, value, value}, *buckets = series->buckets.items;
    if (series->count == series->bucket_size * MAX_BUCKETS) {
        series->buckets.count /= 2;
        series->bucket_size *= 2;
        for (size_t i = 0; i < series->buckets.count; i++)
            buckets[i] = merge_buckets(buckets[2 * i], buckets[2 * i + 1]);
    }
    if (series->count % series->bucket_size) {
        buckets[series->buckets.count - 1] = merge_buckets(buckets[series->buckets.count - 1], single);
    } else {
        single.first = log_cursor_get_position(&series->cursor);
        *VEC_PUSH(series->buckets) = single;
    }
    (series->count++ ? range_add : range_init)(&series->range, text);
    number_text_set(&series->last, text);
}

static void read_line(ValueSeries *series, PlaceholderType placeholder)
{
    const WatchExpression *expression = series->expression;
    const LineHeader *header = log_cursor_get_header(&series->cursor);
    FieldValues fields;
    bool matches = format_match(expression->format, header->message, false, &fields) ||
                   format_match(expression->format, header->message, true, &fields);
    if (!matches || !field_is_number(fields.fields[expression->field], placeholder))
        return;
    Span text = fields.fields[expression->field];
    if (expression->object && !span_equals(header->object, expression->object)) {
        series->other_object_count++;
    } else if (!series->hex && value_is_hex(text)) {
        series->hex = true; /* and so were the earlier ones that had no letter */
        value_series_restart(series);
    } else {
        add_value(series, text);
    }
}

void value_series_advance(ValueSeries *series, int64_t deadline)
{
    PlaceholderType placeholder =
        format_get_placeholder(series->expression->format, series->expression->field);
    while (!series->done && log_cursor_next_message(&series->cursor)) {
        read_line(series, placeholder);
        if (log_cursor_needs_read(&series->cursor) && clock_get_monotonic() >= deadline)
            return;
    }
    series->done = true;
}

void value_series_add_statistics(Page *page, const ValueSeries *series)
{
    static const char *const names[] = {"last", "  min", "  max"};
    const NumberText *figures[] = {&series->last, &series->range.min, &series->range.max};
    if (!series->done && series->cursor.end - series->cursor.next_offset > series->cursor.end / 100)
        page_add(page, STYLE_DIM, "reading %d%%",
                 (int)(100 * series->cursor.next_offset / series->cursor.end));
    else if (!series->count)
        page_add(page, STYLE_DIM, "%s",
                 series->other_object_count ? "only other objects print it" : "never printed");
    else if (series->range.has_overflow)
        page_add(page, STYLE_DIM, "too long to compare");
    else
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            page_add(page, STYLE_DIM, "%s ", names[i]);
            page_add(page, STYLE_STRONG, "%.*s", SPAN_ARGS(number_text_to_span(figures[i])));
        }
}

static void widen_scale(SeriesBucket *scale, const ValueSeries *series)
{
    for (size_t i = 0; series && i < series->buckets.count; i++)
        *scale = merge_buckets(*scale, series->buckets.items[i]);
}

void value_series_add_sparkline(Page *page, const ValueSeries *series, const ValueSeries *other,
                                const int *columns, int width)
{
    static const char *const levels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    const SeriesBucket *buckets = series->buckets.items;
    size_t count = series->buckets.count, next = 0;
    if (!count)
        return;
    SeriesBucket scale = buckets[0];
    widen_scale(&scale, series);
    widen_scale(&scale, other);
    while (next < count && columns[next] < 0)
        next++;
    for (int column = 0; column < width; column++) {
        double before = next ? buckets[next - 1].last : buckets[0].last;
        SeriesBucket here = {.min = before, .max = before};
        for (size_t first = next; next < count && columns[next] <= column; next++)
            here = next == first ? buckets[next] : merge_buckets(here, buckets[next]);
        /* Each column shows its largest change, so that no spike is lost. */
        double value = here.max - before > before - here.min ? here.max : here.min;
        double fraction = scale.max > scale.min ? (value - scale.min) / (scale.max - scale.min) : 0;
        /* Only the minimum and the maximum use the end levels. */
        int level = fraction > 0 ? 1 + (int)(MIN(fraction, 1) * 5) : 0;
        page_add(page, STYLE_ACCENT, "%s", next ? levels[level] : " ");
    }
}
