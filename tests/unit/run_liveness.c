/* One test for each source of liveness. */
#include "tests/support/run_fixtures.h"

#include "base/clock.h"
#include "io/files.h"
#include "run/scan.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_pid(const char *directory, int pid)
{
    write_run_file(directory, "launcher.pid", format_short_string("%d\n", pid).text);
}

static void test_recently_modified_run_is_live(void **state)
{
    (void)state;
    write_started_run("recent");
    const RunDirectory *run = load_test_run("recent");
    struct stat status;
    assert_int_equal(stat(get_scratch_path("recent/qemu.log"), &status), 0);
    int64_t written = status.st_mtime * SECOND;
    assert_int_equal(run_check_liveness(run, written + 9 * SECOND).state, RUN_STATE_LIVE);
    assert_int_equal(run_check_liveness(run, written + 12 * SECOND).state, RUN_STATE_DEAD);
    assert_int_equal(run_check_liveness(run, written - 3600 * SECOND).state, RUN_STATE_DEAD);
    assert_int_equal(get_state_after_idle(load_test_run("recent/gem5.log")), RUN_STATE_NO_RUNNER);
}

static void test_launcher_pid_must_reference_the_run_directory(void **state)
{
    (void)state;
    write_started_run("row1");
    write_started_run("row10");
    int pid = start_idle_process(get_scratch_path("row10"));
    write_pid("row1", pid);
    write_pid("row10", pid);
    RunState other = get_state_after_idle(load_test_run("row1")),
             original_state = get_state_after_idle(load_test_run("row10"));
    write_finished_run("row10");
    Liveness held = run_check_liveness(load_test_run("row10"), clock_get_realtime());
    stop_idle_process(pid);
    assert_int_equal(other, RUN_STATE_DEAD);
    assert_int_equal(original_state, RUN_STATE_LIVE);
    assert_true(held.state == RUN_STATE_COMPLETE && held.process_seen);
    assert_false(run_check_liveness(load_test_run("row10"), clock_get_realtime()).process_seen);
}

static void test_layout_b1_reads_pid_from_session_directory(void **state)
{
    (void)state;
    const char *name = "gemm/20260102-030405-bbbbbbbb";
    write_run_file(name, "qemu.log", "");
    write_run_file(name, "patch/gem5.patch", "");
    int pid = start_idle_process(get_scratch_path(name));
    write_pid("sessions/mine-20260102-030405-bbbbbbbb.session", pid);
    RunState during = get_state_after_idle(load_test_run(name));
    stop_idle_process(pid);
    assert_int_equal(during, RUN_STATE_LIVE);
    assert_int_equal(get_state_after_idle(load_test_run(name)), RUN_STATE_DEAD);
}

static void test_log_writer_makes_run_live_but_reader_does_not(void **state)
{
    (void)state;
    int reader = open(write_run_file("read", "gem5.log", GEM5_TEXT), O_RDONLY);
    int writer = open(write_run_file("written", "gem5.log", GEM5_TEXT), O_WRONLY | O_APPEND);
    clock_sleep(SECOND + 10 * MILLISECOND);
    assert_int_equal(get_state_after_idle(load_test_run("read")), RUN_STATE_NO_RUNNER);
    assert_int_equal(get_state_after_idle(load_test_run("written")), RUN_STATE_LIVE);
    int other = open(scratch_write("other", ""), O_WRONLY);
    assert_int_equal(dup2(other, reader), reader);
    assert_int_equal(get_state_after_idle(load_test_run("read")), RUN_STATE_NO_RUNNER);
    close(other);
    close(writer);
    close(reader);
    assert_int_equal(get_state_after_idle(load_test_run("written")), RUN_STATE_NO_RUNNER);
}

static void test_log_writer_is_found_beyond_its_lowest_descriptors(void **state)
{
    (void)state;
    int others[100];
    for (size_t i = 0; i < COUNT_OF(others); i++)
        others[i] = open("/dev/null", O_RDONLY);
    int writer = open(write_run_file("high", "gem5.log", GEM5_TEXT), O_WRONLY | O_APPEND);
    assert_true(writer > (int)COUNT_OF(others));
    clock_sleep(SECOND + 10 * MILLISECOND);
    assert_int_equal(get_state_after_idle(load_test_run("high")), RUN_STATE_LIVE);
    close(writer);
    assert_int_equal(get_state_after_idle(load_test_run("high")), RUN_STATE_NO_RUNNER);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        close(others[i]);
}

/* A forked child starts with a count of 0 written bytes. */
static void test_run_is_not_dead_while_a_silent_appender_has_many_descriptors(void **state)
{
    (void)state;
    write_started_run("appended");
    int others[100];
    for (size_t i = 0; i < COUNT_OF(others); i++)
        others[i] = open("/dev/null", O_RDONLY);
    int writer = open(get_scratch_path("appended/qemu.log"), O_WRONLY | O_APPEND);
    pid_t child = fork();
    if (!child)
        _exit(pause());
    close(writer);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        close(others[i]);
    clock_sleep(SECOND + 10 * MILLISECOND);
    RunState state_with_appender = get_state_after_idle(load_test_run("appended"));
    stop_idle_process(child);
    assert_int_equal(state_with_appender, RUN_STATE_LIVE);
    assert_int_equal(get_state_after_idle(load_test_run("appended")), RUN_STATE_DEAD);
}

static void test_layout_r_is_live_while_lock_is_held(void **state)
{
    (void)state;
    write_launcher_session("r");
    int lock = open(get_scratch_path("r/session.lock"), O_RDWR);
    assert_int_equal(get_state_after_idle(load_test_run("r")), RUN_STATE_DEAD);
    assert_int_equal(flock(lock, LOCK_EX), 0);
    clock_sleep(SECOND + 10 * MILLISECOND);
    assert_int_equal(get_state_after_idle(load_test_run("r")), RUN_STATE_LIVE);
    close(lock);
    assert_int_equal(get_state_after_idle(load_test_run("r")), RUN_STATE_DEAD);

    assert_int_equal(mknod(get_scratch_path("r/m0/serial.sock"), S_IFSOCK | 0600, 0), 0);
    GuestConsoleEndpoint console = run_get_console(load_test_run("r"));
    assert_true(console.is_socket);
    assert_string_equal(console.path, get_scratch_path("r/m0/serial.sock"));
    free(console.path);

    char *plan = xasprintf("{\"layout\": {\"run_dir\": \"%s\"}}", get_scratch_path("r"));
    write_run_file("recording", "record.txt", "schema=cosimtop-record/1\n");
    write_run_file("recording", "session/plan.json", plan);
    write_run_file("recording", "session/m0/vhost/serial.log", "");
    console = run_get_console(load_test_run("recording"));
    assert_string_equal(console.path, get_scratch_path("r/m0/serial.sock"));
    free(console.path);
    free(plan);
}

static RunState get_recording_state(int64_t started)
{
    char *record = xasprintf("schema=cosimtop-record/1\nrecorder_pid=%d\nstarted_at=%s\n", getpid(),
                             format_timestamp(started).text);
    write_run_file("rec", "record.txt", record);
    free(record);
    return get_state_after_idle(load_test_run("rec"));
}

static void test_recorder_pid_must_match_name_and_start_time(void **state)
{
    (void)state;
    assert_int_equal(get_recording_state(clock_get_realtime()), RUN_STATE_DEAD);
    prctl(PR_SET_NAME, "cosimtop");
    assert_int_equal(get_recording_state(clock_get_realtime()), RUN_STATE_LIVE);
    assert_int_equal(get_recording_state(clock_get_realtime() - 3600 * SECOND), RUN_STATE_DEAD);
}

#define SESSION "sessions/qemu-cosim-tests-" RUN_ID

static void write_session(int pid)
{
    char *manifest =
        xasprintf("artifact|directory|%s\n", get_scratch_path("repo/artifacts/standalone/" RUN_ID));
    write_run_file("sessions/cosim-" RUN_ID ".session", "resources.manifest", manifest);
    free(manifest);
    write_pid(SESSION ".session", pid);
    scratch_write(SESSION ".log", CONSOLE_TEXT);
    scratch_write("repo/tests/.cosim_guest_run." RUN_ID ".gemm.sh", "");
    mkfifo(get_scratch_path(SESSION ".session/console.in"), 0600);
}

static int start_session(void **state)
{
    static int pid;
    pid = start_idle_process("COSIM_RUN_ID=" RUN_ID);
    *state = &pid;
    write_session(pid);
    return 0;
}

static int stop_session(void **state)
{
    stop_idle_process(*(int *)*state);
    return 0;
}

static void assert_live_session(const RunDirectory *run)
{
    assert_string_equal(layout_get_name(run->layout), "A");
    assert_int_equal(get_state_after_idle(run), RUN_STATE_LIVE);
    assert_metadata(run, METADATA_PROGRAM, "gemm");
    assert_string_equal(format_roles(run), "qemu-cosim-tests-" RUN_ID ".log=qemu");
    assert_contains(format_warnings(run), "a crash will lose it");
    GuestConsoleEndpoint console = run_get_console(run);
    assert_string_equal(console.path, get_scratch_path(SESSION ".session/console.in"));
    free(console.path);
}

static void test_layout_a_is_found_by_id_directory_or_log(void **state)
{
    (void)state;
    RunDirectory by_id;
    assert_true(run_load(&by_id, RUN_ID, NULL, NULL));
    assert_live_session(&by_id);
    run_free(&by_id);
    assert_live_session(load_test_run(SESSION ".session"));
    assert_live_session(load_test_run(SESSION ".log"));
    assert_int_equal(scan_classify_path(get_scratch_path("repo")), PATH_ARCHIVE);
    scratch_write("elsewhere/notes", "");
    assert_int_equal(scan_classify_path(get_scratch_path("elsewhere")), PATH_EMPTY);
}

static void test_layout_a_ends_when_launcher_exits(void **state)
{
    (void)state;
    int pid = start_idle_process("COSIM_RUN_ID=another");
    write_session(pid);
    RunState reused = get_state_after_idle(load_test_run(SESSION ".log"));
    stop_idle_process(pid);
    assert_int_equal(reused, RUN_STATE_DEAD);

    const RunDirectory *run = load_test_run(SESSION ".log");
    uint64_t change_hash = run_compute_change_hash(run);
    write_run_file("repo/artifacts/standalone/" RUN_ID, "metadata.txt",
                   "run_id=" RUN_ID "\ncategory=gem5_exit\n");
    assert_true(run_compute_change_hash(run) != change_hash);
    run = load_test_run(SESSION ".log");
    assert_int_equal(get_state_after_idle(run), RUN_STATE_COMPLETE);
    assert_contains(format_roles(run), RUN_ID ".log=qemu");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_recently_modified_run_is_live),
        cmocka_unit_test(test_launcher_pid_must_reference_the_run_directory),
        cmocka_unit_test(test_layout_b1_reads_pid_from_session_directory),
        cmocka_unit_test(test_log_writer_makes_run_live_but_reader_does_not),
        cmocka_unit_test(test_log_writer_is_found_beyond_its_lowest_descriptors),
        cmocka_unit_test(test_run_is_not_dead_while_a_silent_appender_has_many_descriptors),
        cmocka_unit_test(test_layout_r_is_live_while_lock_is_held),
        cmocka_unit_test(test_recorder_pid_must_match_name_and_start_time),
        cmocka_unit_test_setup_teardown(test_layout_a_is_found_by_id_directory_or_log, start_session,
                                        stop_session),
        cmocka_unit_test(test_layout_a_ends_when_launcher_exits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
