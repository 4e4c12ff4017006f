#include "run/content_detection.h"

#include "base/buf.h"
#include "base/decode.h"
#include "base/text.h"
#include "io/files.h"
#include "run/file_data.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static bool matches_pattern(const char *key, Span text)
{
    return regex_find(file_data_get_regex(key), text, 0, NULL);
}

/* Stops counting at `max_count`. */
static int count_pattern_matches(const char *key, Span text, int max_count)
{
    const Regex *regex = file_data_get_regex(key);
    int count = 0;
    for (Span match = {text.data, 0};
         count < max_count &&
         regex_find(regex, text, (size_t)(match.data - text.data) + match.length, &match);)
        count++;
    return count;
}

FileRole detect_role_of_text(Span text)
{
    int guest = count_pattern_matches("pattern.guest", text, INT_MAX);
    int qemu = count_pattern_matches("pattern.qemu", text, INT_MAX);
    int evidence = count_pattern_matches("pattern.evidence", text, INT_MAX);
    int gem5 = count_pattern_matches("pattern.gem5", text, MAX(evidence, qemu + guest) + 1);
    if (matches_pattern("pattern.dump", text) && !gem5 && guest < 5)
        return ROLE_DUMP;
    if (evidence > gem5)
        return ROLE_EVIDENCE;
    /* A launcher quotes the end of gem5's log when gem5 does not start. */
    if (matches_pattern("pattern.launcher", text))
        return ROLE_QEMU;
    if (gem5 && (gem5 >= qemu + guest || matches_pattern("pattern.banner", text)))
        return ROLE_GEM5;
    if (qemu)
        return ROLE_QEMU;
    if (guest)
        return ROLE_GUEST;
    return matches_pattern("pattern.device", text) ? ROLE_DEVICE : ROLE_IGNORED;
}

/* Replaces `block` with up to `length` bytes at `offset`, or at the end if that is UNKNOWN. Returns the
 * file's size or UNKNOWN. */
static int64_t read_block(const char *path, int64_t offset, int64_t length, Buf *block)
{
    struct stat status;
    int64_t size = UNKNOWN;
    buf_clear(block);
    buf_add(block, "", 0);
    int fd = file_open_regular(path, NULL);
    if (fd < 0)
        return UNKNOWN;
    if (fstat(fd, &status) == 0) {
        size = status.st_size;
        char *bytes = xmalloc((size_t)length);
        ssize_t read_length =
            pread(fd, bytes, (size_t)length, offset == UNKNOWN ? MAX(size - length, 0) : offset);
        buf_add(block, bytes, (size_t)MAX(read_length, 0));
        free(bytes);
    }
    close(fd);
    return size;
}

FileRole detect_role_by_content(const char *path, bool gem5_first)
{
    enum { OVERLAP = 256 };
    Buf block = {0};
    FileRole role = ROLE_IGNORED;
    int64_t size = 1;
    for (int64_t offset = 0; offset < MIN(size, CONTENT_LIMIT); offset += CONTENT_BLOCK_SIZE) {
        size = read_block(path, offset, CONTENT_BLOCK_SIZE + OVERLAP, &block);
        Span text = decode_skip_bom((Span){block.data, text_normalize_spaces(block.data, block.length)});
        if (gem5_first && matches_pattern("pattern.gem5", text))
            role = ROLE_GEM5;
        else if (role == ROLE_IGNORED)
            role = detect_role_of_text(text);
        if (gem5_first ? role == ROLE_GEM5 : role != ROLE_IGNORED)
            break;
    }
    if (role == ROLE_IGNORED && size > CONTENT_LIMIT) {
        read_block(path, UNKNOWN, CONTENT_BLOCK_SIZE, &block);
        role = detect_role_of_text((Span){block.data, text_normalize_spaces(block.data, block.length)});
    }
    buf_free(&block);
    return role;
}

bool content_is_text(const char *path)
{
    Buf block = {0};
    read_block(path, 0, 512, &block);
    size_t control_count = 0;
    for (size_t i = 0; i < block.length; i++) {
        unsigned char byte = (unsigned char)block.data[i];
        control_count += byte < '\a' || (byte > '\r' && byte < ' ' && byte != '\033');
    }
    bool is_text = !control_count && !strstr(buf_get_text(&block), "cosimtop-bundle");
    buf_free(&block);
    return is_text;
}

bool content_needs_decoding(const char *path)
{
    Buf block = {0};
    read_block(path, 0, DECODE_SAMPLE_SIZE, &block);
    bool has_cr_line_ends = decode_has_cr_line_ends((Span){block.data, block.length});
    buf_free(&block);
    return has_cr_line_ends || !content_is_text(path);
}

bool content_is_docker_error(const char *path)
{
    enum { ERROR_SIZE = 600 };
    Buf block = {0};
    int64_t size = read_block(path, 0, ERROR_SIZE, &block);
    const char *text = buf_get_text(&block);
    bool only_error = size <= ERROR_SIZE && !matches_pattern("pattern.gem5", span_from_string(text)) &&
                      matches_pattern("pattern.docker_no_log", span_from_string(text));
    buf_free(&block);
    return only_error;
}

bool content_ends_in_docker_error(const char *path)
{
    Buf block = {0};
    read_block(path, UNKNOWN, 512, &block);
    bool found = matches_pattern("pattern.docker_interrupted", (Span){block.data, block.length});
    buf_free(&block);
    return found;
}

char *content_find_error_line(const char *path)
{
    enum { MAX_QUOTED_LENGTH = 200 };
    Buf block = {0};
    read_block(path, UNKNOWN, CONTENT_BLOCK_SIZE, &block);
    char *error_line = NULL;
    for (Span rest = {block.data, block.length}, line; !error_line && span_next(&rest, '\n', &line);)
        if (matches_pattern("pattern.error", line)) {
            line = span_trim(line);
            error_line = xstrndup(line.data, MIN(line.length, MAX_QUOTED_LENGTH));
        }
    buf_free(&block);
    return error_line;
}

bool content_starts_with(const char *path, const char *prefix_path)
{
    Buf prefix_block = {0}, file_block = {0};
    int64_t size = read_block(prefix_path, 0, 1, &prefix_block), length = MIN(size, CONTENT_BLOCK_SIZE);
    bool same = size > 0;
    for (int end = 0; same && end < 2; end++) {
        read_block(prefix_path, end * (size - length), length, &prefix_block);
        read_block(path, end * (size - length), length, &file_block);
        same = prefix_block.length == file_block.length &&
               memcmp(prefix_block.data, file_block.data, prefix_block.length) == 0;
    }
    buf_free(&prefix_block);
    buf_free(&file_block);
    return same;
}
