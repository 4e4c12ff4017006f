#include "run/file_data.h"

#include "base/buf.h"
#include "base/embedded.h"
#include "base/key_value.h"

#include <fnmatch.h>
#include <pthread.h>

typedef struct {
    char *text;
    char *literal; /* every name that matches contains it */
    bool is_exact; /* `text` has no wildcard */
} NamePattern;

typedef struct {
    Span key;
    Buf text;
    VEC(NamePattern) items; /* of a list */
    Regex *regex;
} FileDataEntry;

static VEC(FileDataEntry) entries;

static FileDataEntry *find_entry(Span key)
{
    VEC_EACH (entry, entries)
        if (entry->key.length == key.length && memcmp(entry->key.data, key.data, key.length) == 0)
            return entry;
    return NULL;
}

static NamePattern parse_name_pattern(Span text)
{
    NamePattern pattern = {xstrndup(text.data, text.length), NULL, false};
    size_t fixed_length = strcspn(pattern.text, "?[(@+!\\");
    pattern.is_exact = !memchr(text.data, '*', text.length) && fixed_length == text.length;
    Span longest = {text.data, 0};
    for (Span rest = {text.data, fixed_length}, part; span_next(&rest, '*', &part);)
        if (part.length > longest.length)
            longest = part;
    pattern.literal = xstrndup(longest.data, longest.length);
    return pattern;
}

static void load_entries(void)
{
    for (KeyValueReader reader = {.rest = span_from_string(get_embedded_file("data/files.txt")->bytes)};
         key_value_next(&reader);) {
        FileDataEntry *entry = find_entry(reader.key);
        if (!entry) {
            entry = VEC_PUSH(entries);
            *entry = (FileDataEntry){.key = reader.key};
        }
        bool is_pattern = span_starts_with(reader.key, "pattern.");
        buf_add_separator(&entry->text, is_pattern ? "|" : ",");
        buf_add(&entry->text, reader.value.data, reader.value.length);
        for (Span item; !is_pattern && span_next(&reader.value, ',', &item);)
            *VEC_PUSH(entry->items) = parse_name_pattern(item);
    }
}

static FileDataEntry *get_entry(const char *key)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_entries);
    FileDataEntry *entry = find_entry(span_from_string(key));
    if (!entry)
        die("data/files.txt has no key %s", key);
    return entry;
}

const char *file_data_get_text(const char *key)
{
    return buf_get_text(&get_entry(key)->text);
}

/* In a UTF-8 locale fnmatch converts both arguments to wide strings, so the literal is searched first. */
static bool matches_pattern(const NamePattern *pattern, const char *name)
{
    if (pattern->is_exact)
        return pattern->text[0] == name[0] && str_equals(pattern->text, name);
    return strstr(name, pattern->literal) && fnmatch(pattern->text, name, FNM_EXTMATCH) == 0;
}

bool file_data_matches(const char *key, const char *name)
{
    const FileDataEntry *entry = get_entry(key);
    VEC_EACH (pattern, entry->items)
        if (matches_pattern(pattern, name))
            return true;
    return false;
}

const Regex *file_data_get_regex(const char *key)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    FileDataEntry *entry = get_entry(key);
    pthread_mutex_lock(&lock);
    if (!entry->regex)
        entry->regex = regex_compile_builtin(buf_get_text(&entry->text), REGEX_MULTILINE);
    pthread_mutex_unlock(&lock);
    return entry->regex;
}
