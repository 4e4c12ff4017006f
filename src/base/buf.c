#include "base/buf.h"

#include <stdio.h>
#include <string.h>

static void reserve_capacity(Buf *buf, size_t extra_length)
{
    if (buf->data && buf->length + extra_length < buf->capacity)
        return;
    buf->capacity = MAX(buf->length + extra_length + 1, MAX(buf->capacity * 2, 64));
    buf->data = xrealloc(buf->data, buf->capacity);
}

void buf_add(Buf *buf, const void *bytes, size_t length)
{
    reserve_capacity(buf, length);
    if (length)
        memcpy(buf->data + buf->length, bytes, length);
    buf->length += length;
    buf->data[buf->length] = '\0';
}

void buf_add_text(Buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_add_char(Buf *buf, char c)
{
    buf_add(buf, &c, 1);
}

void buf_vprintf(Buf *buf, const char *format, va_list arguments)
{
    if (strcmp(format, "%s") == 0) {
        const char *text = va_arg(arguments, const char *);
        buf_add_text(buf, text ? text : "");
        return;
    }
    va_list arguments_copy;
    va_copy(arguments_copy, arguments);
    char scratch[1024]; /* Most results fit, and are then formatted only once. */
    int length = vsnprintf(scratch, sizeof scratch, format, arguments);
    if (length >= 0 && (size_t)length < sizeof scratch) {
        buf_add(buf, scratch, (size_t)length);
    } else if (length >= 0) {
        reserve_capacity(buf, (size_t)length);
        vsnprintf(buf->data + buf->length, (size_t)length + 1, format, arguments_copy);
        buf->length += (size_t)length;
    }
    va_end(arguments_copy);
}

void buf_printf(Buf *buf, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(buf, format, arguments);
    va_end(arguments);
}

void buf_add_separator(Buf *buf, const char *separator)
{
    if (buf->length)
        buf_add_text(buf, separator);
}

const char *buf_get_text(const Buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_take(Buf *buf)
{
    char *text = buf->data ? buf->data : xstrdup("");
    *buf = (Buf){0};
    return text;
}

void buf_clear(Buf *buf)
{
    buf->length = 0;
    if (buf->data)
        buf->data[0] = '\0';
}

void buf_free(Buf *buf)
{
    free(buf->data);
    *buf = (Buf){0};
}
