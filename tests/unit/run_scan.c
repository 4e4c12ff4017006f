/* Finding runs below a directory. */
#include "tests/support/run_fixtures.h"

#include "base/buf.h"
#include "base/str.h"
#include "io/files.h"
#include "run/scan.h"
#include "session/run_cache.h"

#include <sys/stat.h>
#include <unistd.h>

static void assert_scan(const char *directory, const char *expected)
{
    static const char *const kinds[] = {"row", "bundle", "planned", "session", "unreadable"};
    const char *root = get_scratch_path(directory);
    Buf found = {0};
    DirectoryScan *scan = scan_open(root);
    for (ScanEntry entry; scan_next(scan, &entry);)
        buf_printf(&found, "%s %s %s;", entry.path + strlen(root), kinds[entry.kind],
                   layout_get_name(entry.layout));
    scan_close(scan);
    assert_string_equal(buf_get_text(&found), expected);
    buf_free(&found);
}

static void test_scan_lists_each_run_once(void **state)
{
    (void)state;
    write_launcher_session("all/.cosim/s");
    write_launcher_session("all/.cosim/.s.token.cosim-run");
    write_run_file("all/a/x", "metadata.txt", "run_id=x\n");
    write_run_file("all/standalone/x", "metadata.txt", "run_id=x\n");
    write_run_file("all/standalone/y", "metadata.txt", "run_id=y\n");
    write_started_run("all/b/odd \n name");
    write_started_run("all/b/odd \n name/staging/inner");
    write_run_file("all/b", "tests/run-manifest.tsv", "row_id\tartifact_dir\n1\tartifacts/b/later\n");
    write_run_file("all/ci", "verdict.json", "{}");
    write_run_file("all/ci", "patch/gem5.patch", "");
    write_run_file("all/ci/gemm", "run-manifest.json", "{}");
    write_launcher_session("all/ci/gemm/session");
    write_run_file("all/loose", "out.txt", GEM5_TEXT);
    write_run_file("all/notes", "todo.txt", "nothing\n");
    write_run_file("all", "x.cosimtop.yaml", "");
    assert_int_equal(symlink("..", get_scratch_path("all/b/loop")), 0);
    assert_int_equal(symlink("self", get_scratch_path("all/self")), 0);
    assert_int_equal(symlink("loose", get_scratch_path("all/latest")), 0);
    assert_scan("all", "/x.cosimtop.yaml bundle loose;/standalone/y row A;/loose row loose;/ci/gemm row C;"
                       "/b/odd \n name row B2;/b/later planned B2;/a/x row A;/.cosim/s row R;");
    assert_scan("all/standalone", "/y row A;/x row A;");
}

static void test_scan_prefers_real_path_to_symlink(void **state)
{
    (void)state;
    write_started_run("linked/gemm/1");
    write_started_run("disk/2");
    assert_int_equal(symlink("gemm/1", get_scratch_path("linked/latest")), 0);
    assert_int_equal(symlink("../disk", get_scratch_path("linked/other")), 0);
    assert_scan("linked", "/gemm/1 row B2;/other/2 row B2;");
}

static void test_scan_continues_past_removed_and_unreadable_directories(void **state)
{
    (void)state;
    write_started_run("going/1");
    write_started_run("going/2");
    write_started_run("going/3");
    DirectoryScan *scan = scan_open(get_scratch_path("going"));
    ScanEntry entry;
    assert_true(scan_next(scan, &entry));
    directory_remove(get_scratch_path("going/2"));
    assert_true(scan_next(scan, &entry));
    assert_string_equal(entry.path, get_scratch_path("going/1"));
    assert_false(scan_next(scan, &entry));
    scan_close(scan);
    assert_int_equal(chmod(get_scratch_path("going/3"), 0), 0);
    bool closed = access(get_scratch_path("going/3"), R_OK) != 0;
    assert_scan("going", closed ? "/3 unreadable loose;/1 row B2;" : "/3 row B2;/1 row B2;");
    chmod(get_scratch_path("going/3"), 0700);
}

static void test_scan_hash_covers_every_evidence_file(void **state)
{
    (void)state;
    static const char *const changes[][2] = {{"s/b", "gem5.log"},
                                             {"s/b", "patch/gem5.patch"},
                                             {"s/b", "logs/guest/a.log"},
                                             {"s/b", "../tests/run-manifest.tsv"},
                                             {"s/r", "m0/gpu1/output.log"}};
    write_started_run("s/b");
    write_launcher_session("s/r");
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        uint64_t before = run_cache_hash_run(get_scratch_path(changes[i][0]));
        assert_true(run_cache_hash_run(get_scratch_path(changes[i][0])) == before);
        write_run_file(changes[i][0], changes[i][1], "changed\n");
        assert_true(run_cache_hash_run(get_scratch_path(changes[i][0])) != before);
    }
}

static void test_path_is_classified_as_run_or_archive(void **state)
{
    (void)state;
    write_started_run("k/artifacts/gemm/1");
    write_run_file("k/artifacts", "night.log", CONSOLE_TEXT);
    write_run_file("k/loose", "gem5.log", GEM5_TEXT);
    write_run_file("k/loose", "old/gem5.log", GEM5_TEXT);
    write_run_file("k/empty", "notes.txt", "");
    assert_int_equal(scan_classify_path(get_scratch_path("k/artifacts")), PATH_ARCHIVE);
    assert_int_equal(scan_classify_path(get_scratch_path("k/artifacts/gemm/1")), PATH_RUN);
    assert_int_equal(scan_classify_path(get_scratch_path("k/loose")), PATH_RUN);
    assert_int_equal(scan_classify_path(get_scratch_path("k/empty")), PATH_EMPTY);
    char *archive = run_find_archive(load_test_run("k/artifacts/gemm/1")),
         *parent = run_find_archive(load_test_run("k/loose"));
    assert_string_equal(archive, get_scratch_path("k/artifacts"));
    assert_string_equal(parent, get_scratch_path("k"));
    free(archive);
    free(parent);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_scan_lists_each_run_once),
        cmocka_unit_test(test_scan_prefers_real_path_to_symlink),
        cmocka_unit_test(test_scan_continues_past_removed_and_unreadable_directories),
        cmocka_unit_test(test_scan_hash_covers_every_evidence_file),
        cmocka_unit_test(test_path_is_classified_as_run_or_archive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
