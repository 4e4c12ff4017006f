#include "format/columns.h"

#include "base/text.h"

/* Returns a cleaned copy of `text`, or NULL if it is printable ASCII. */
static char *clean_if_needed(const char *text)
{
    return text[text_count_printable(span_from_string(text))] ? text_clean(text) : NULL;
}

static void widen_column(Column *column, const char *clean)
{
    int width = text_get_width(span_from_string(clean));
    if (column->max_width)
        width = MIN(width, column->max_width);
    column->width = MAX(column->width, width);
}

void column_measure_cell(Column *column, const char *text)
{
    char *clean = text_clean(text);
    widen_column(column, clean);
    free(clean);
}

static void add_padding(Page *page, Style style, int width)
{
    static const char spaces[] = "                                ";
    for (; width > 0; width -= (int)strlen(spaces))
        page_add_span(page, style, (Span){spaces, MIN((size_t)width, strlen(spaces))});
}

void column_render_cell(const Column *column, Style style, const char *text, int gap, Page *page)
{
    if (column->hidden || !column->width)
        return;
    char *clean = clean_if_needed(text);
    Span visible = span_from_string(clean ? clean : text);
    const char *prefix = "", *suffix = "";
    bool overflows = text_get_width(visible) > column->width;
    if (overflows && column->overflow == OVERFLOW_ELLIPSIS_END) {
        visible = text_truncate(visible, column->width - 1);
        suffix = "…";
    } else if (overflows && column->overflow == OVERFLOW_ELLIPSIS_START) {
        /* The second iteration drops a double-width character that straddles the boundary. */
        for (int excess = text_get_width(visible) - column->width + 1;
             text_get_width(visible) >= column->width; excess = 2)
            visible = span_advance(visible, text_truncate(visible, excess).length);
        prefix = "…";
    }
    int padding = MAX(column->width - text_get_width(visible) - (*prefix || *suffix), 0);
    int left_padding = column->align_right ? padding : 0;
    int right_padding = gap ? padding - left_padding + gap : 0;
    add_padding(page, style, left_padding);
    if (*prefix)
        page_add_span(page, style, span_from_string(prefix));
    page_add_span(page, style, visible);
    if (*suffix)
        page_add_span(page, style, span_from_string(suffix));
    add_padding(page, style, right_padding);
    free(clean);
}

ColumnLayout columns_create(const Column *columns, size_t column_count, int gap)
{
    ColumnLayout layout = {.gap = gap};
    for (size_t i = 0; i < column_count; i++)
        columns_add_column(&layout, columns[i]);
    return layout;
}

void columns_add_column(ColumnLayout *layout, Column column)
{
    column.title = column.title ? column.title : "";
    column.width = column.min_width;
    column_measure_cell(&column, column.title);
    *VEC_PUSH(layout->columns) = column;
}

void columns_add_cell(ColumnLayout *layout, Style style, const char *format, ...)
{
    char *text = FORMAT_VARARGS(format), *clean = clean_if_needed(text);
    if (clean) {
        free(text);
        text = clean;
    }
    widen_column(&layout->columns.items[layout->cells.count % layout->columns.count], text);
    *VEC_PUSH(layout->cells) = (ColumnCell){text, style};
}

static int get_gap_after(const ColumnLayout *layout, size_t column_index)
{
    return column_index + 1 < layout->columns.count ? layout->gap : 0;
}

void columns_fit(ColumnLayout *layout, int page_width)
{
    if (!page_width)
        return;
    int excess = -page_width;
    for (size_t i = 0; i < layout->columns.count; i++) {
        Column *column = &layout->columns.items[i];
        column->hidden |= page_width < column->min_page_width;
        if (!column->hidden && column->width)
            excess += column->width + get_gap_after(layout, i);
    }
    for (size_t i = layout->columns.count; excess > 0 && i--;) {
        Column *column = &layout->columns.items[i];
        int spare_width = column->width - MAX(column->min_width, 1);
        if (column->hidden || column->overflow == OVERFLOW_SHIFT || spare_width <= 0)
            continue;
        column->width -= MIN(excess, spare_width);
        excess -= spare_width;
    }
}

void columns_render_header(const ColumnLayout *layout, Style style, Page *page)
{
    for (size_t i = 0; i < layout->columns.count; i++) {
        const Column *column = &layout->columns.items[i];
        column_render_cell(column, style, column->title, get_gap_after(layout, i), page);
    }
}

void columns_render_row(const ColumnLayout *layout, size_t row_index, Page *page)
{
    const ColumnCell *cells = layout->cells.items + row_index * layout->columns.count;
    for (size_t i = 0; i < layout->columns.count; i++)
        column_render_cell(&layout->columns.items[i], cells[i].style, cells[i].text, get_gap_after(layout, i),
                           page);
}

void columns_clear_cells(ColumnLayout *layout)
{
    VEC_EACH (cell, layout->cells)
        free(cell->text);
    VEC_FREE(layout->cells);
}

void columns_free(ColumnLayout *layout)
{
    columns_clear_cells(layout);
    VEC_FREE(layout->columns);
}
