#!/bin/bash
# --help, --version, mistyped arguments, closed pipes, the man page and the manual's tables.
# shellcheck source=../support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
# shellcheck source=../support/runs.sh
. "$SOURCE_DIR/tests/support/runs.sh"

# From the build's list, not from the help that is under test.
public_commands=$(sed 's/COMMAND(\(.*\))/\1/' "$BUILD_DIR/command_list.h" | grep -vx -e complete -e manual)
[[ $public_commands == *diagnose* ]] || { echo "$BUILD_DIR/command_list.h does not list diagnose" >&2 && exit 1; }
extract_options() { sed -n 's/^  \(--[a-z0-9-]*\).*/\1/p' <<<"$1"; }
extract_examples() { sed -e '1,/^Examples:/d' -e 's/^  //' <<<"$1"; }
# The line length is large enough that nothing wraps.
render_man_page() { groff -k -man -Tutf8 -P-cbou -rLL=2000n "$BUILD_DIR/cosimtop.1" | tr -s ' '; }

test_version_is_the_package_version() {
    assert_exit_status 0 cosimtop --version
    assert_equal "$out" "cosimtop $(sed -n 's/^AC_INIT(.*, \[\(.*\)\])/\1/p' "$SOURCE_DIR/configure.ac")"
    assert_contains "$(head -n 1 "$SOURCE_DIR/debian/changelog")" "(${out#cosimtop })"
}

test_the_overview_lists_every_public_command() {
    assert_exit_status 0 cosimtop --help
    for name in $public_commands; do assert_contains "$out" $'\n'"  $name "; done
    assert_not_contains "$out" __
    assert_equal "$(cosimtop help)" "$out"
    assert_equal "$(cosimtop -h)" "$out"
}

test_the_overview_starts_with_the_daily_commands() {
    assert_exit_status 0 cosimtop --help
    assert_equal "$(grep -m 1 ':$' <<<"$out")" 'Daily commands:'
    assert_equal "$(sed -n '/^Daily commands:/,/^$/s/^  \([a-z]\+\) .*/\1/p' <<<"$out" | xargs)" 'console diagnose why diff runs record bundle'
}

test_every_command_has_help_with_examples() {
    for name in $public_commands; do
        assert_exit_status 0 cosimtop "$name" --help
        assert_contains "$out" "usage: cosimtop"
        [[ $name == console ]] || assert_contains "$(extract_examples "$out")" "cosimtop $name"
        assert_equal "$(cosimtop help "$name")" "$out"
        assert_equal "$(extract_options "$out" | sort | uniq -d)" ""
    done
}

test_examples_use_only_options_that_exist() {
    for name in $public_commands; do
        assert_exit_status 0 cosimtop "$name" --help
        assert_contains "$(extract_examples "$out")" cosimtop
        bash -n <<<"$(extract_examples "$out")"
        for option in $(extract_examples "$out" | grep -oP "cosimtop $name \K[^|;]*" | sed 's/ -- .*//' |
            grep -oP '(^| )\K--[a-z0-9-]+'); do
            extract_options "$out" | grep -x -e "$option" || fail "$name has no $option"
        done
    done
}

test_a_mistyped_command_gets_a_suggestion() {
    for typo in diagnoes:diagnose dignose:diagnose diag:diagnose Diagnose:diagnose shwo:show bundel:bundle; do
        assert_exit_status 2 cosimtop "${typo%:*}" some-run
        assert_contains "$err" "did you mean '${typo#*:}'?"
    done
    assert_exit_status 2 cosimtop help recrod
    assert_contains "$err" "did you mean 'record'?"
    assert_exit_status 2 cosimtop help zebra
    assert_contains "$err" "'cosimtop --help' lists them"
    assert_exit_status 2 cosimtop __manul
    assert_not_contains "$err" "did you mean"
}

test_run_named_like_a_mistyped_command_opens() {
    copy_run pass shwo
    assert_exit_status 0 cosimtop shwo
    assert_contains "$out" PASS
}

test_invalid_option_is_named_in_the_error() {
    assert_exit_status 2 cosimtop diagnose --jsno .
    assert_contains "$err" "unknown option --jsno (did you mean --json?)"
    assert_exit_status 2 cosimtop diagnose --zebra=1 .
    assert_equal "$err" "cosimtop: unknown option --zebra; try 'cosimtop diagnose --help'"
    assert_exit_status 2 cosimtop diagnose --json=yes .
    assert_contains "$err" "--json takes no value"
    assert_exit_status 2 cosimtop diagnose . --threads
    assert_contains "$err" "--threads requires a value"
    assert_exit_status 2 cosimtop --ascii diagnose .
    assert_contains "$err" "options must follow the command"
    assert_exit_status 2 cosimtop show
    assert_contains "$err" "usage: cosimtop show PANE"
}

# Descriptor 4 is a pipe whose reader has closed it.
test_closed_pipe_prints_no_error() {
    copy_run pass run
    mkfifo pipe
    exec 3<>pipe
    exec 4>pipe 3<&-
    for handling in --default-signal=PIPE --ignore-signal=PIPE; do
        for arguments in --help "diagnose --json run" "show failure run" "show progress run" demo; do
            # shellcheck disable=SC2086 # several arguments
            [[ $arguments == demo || -n $(cosimtop $arguments) ]] || fail "$arguments: no output to write"
            status=0
            # shellcheck disable=SC2086 # several arguments
            TMPDIR=$PWD env "$handling" cosimtop $arguments >&4 2>errors || status=$?
            assert_equal "$(<errors)" ""
            [[ $status == 0 || $status == 141 ]] || fail "$arguments: exit status $status"
        done
    done
}

test_a_full_disk_is_reported() {
    assert_exit_status 2 bash -c 'cosimtop --help >/dev/full'
    assert_contains "$err" "cannot write the output"
}

test_the_man_page_renders_without_warnings() {
    for width in 78n 120n; do
        assert_exit_status 0 groff -k -man -Tutf8 -ww -z -rLL=$width "$BUILD_DIR/cosimtop.1"
        assert_equal "$err" ""
    done
    assert_equal "$(grep '^@' "$BUILD_DIR/cosimtop.1" || true)" ""
}

test_the_man_page_has_every_command_option_and_example() {
    manual=$(render_man_page)
    for name in $public_commands; do
        assert_exit_status 0 cosimtop "$name" --help
        assert_contains "$manual" $'\n'" $name"$'\n'" cosimtop $name"
        while read -r text; do
            assert_contains "$manual" " $text"
        done < <(extract_options "$out" && extract_examples "$out" | tr -s ' ')
    done
    assert_not_contains "$manual" __complete
}

test_the_man_page_has_every_action() {
    manual=$(render_man_page)
    while read -r name; do
        assert_contains "$manual" "($name)"
    done < <(grep '^ACTION(' "$SOURCE_DIR/ui/action_list.h" | cut -d'"' -f2)
    assert_contains "$manual" '& \ F4 show only the rows that match'
    assert_contains "$manual" " ' go to the next bookmark"
}

test_the_man_page_has_every_environment_variable() {
    section=$(render_man_page | sed -n '/^ENVIRONMENT/,/^FILES/p')
    variables=$(grep -rhoP --include='*.c' '(getenv|size_setting|xdg_home)\("\K\w+' "$SOURCE_DIR/src" "$SOURCE_DIR/ui")
    for name in $variables; do
        grep -qw "$name" <<<"$section" || fail "share/cosimtop.1.in does not describe $name"
    done
}

test_the_manuals_tables_are_up_to_date() {
    for page in "$SOURCE_DIR"/docs/*.md; do
        cosimtop __manual --markdown <"$page" >fresh
        diff "$page" fresh || fail "$page is stale: run make -C build update-docs"
    done
    grep -qx "<!-- generated: flags -->" "$SOURCE_DIR"/docs/*.md || fail "no page has the table of flags"
}

test_only_a_generated_table_is_rewritten() {
    printf '%s\n' above '<!-- generated: flags -->' stale '<!-- end -->' below >page
    assert_exit_status 0 cosimtop __manual --markdown <page
    assert_not_contains "$out" stale
    assert_equal "$(sed -n '1p;$p' <<<"$out" | xargs)" 'above below'
    assert_contains "$out" "| \`GPUDisp\` |"
    assert_exit_status 2 cosimtop __manual --markdown < <(sed '/end/d' page)
    assert_contains "$err" 'has no <!-- end -->'
    assert_exit_status 2 cosimtop __manual --markdown < <(sed 's/flags/falgs/' page)
    assert_contains "$err" 'no such table'
}

run_tests "$@"
