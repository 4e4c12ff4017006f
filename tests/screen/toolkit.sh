#!/bin/bash
# The list, boxes, prompt, key bar, help and configured keys, driven in tmux.
# shellcheck source=../support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
driver=$BUILD_DIR/tests/support/toolkit_driver

open_rows() {
    seq -f 'row %g' 100 >rows
    start_console "${1:-60x12}" "$driver" page rows
    wait_for_text 'row 1'
}

write_configuration() {
    mkdir -p "$SCRATCH/.config/cosimtop"
    printf '%s\n' "$@" >"$SCRATCH/.config/cosimtop/config"
}

# send_mouse_event BUTTON X Y: 0 is the left button, 64 and 65 the wheel.
send_mouse_event() { run_tmux send-keys -l $'\e[<'"$1;$2;$3M"$'\e[<'"$1;$2;$3m"; }

test_boxes_join_and_show_focus() {
    start_console 40x7 "$driver" boxes
    wait_for_text 'q quit'
    send_keys Tab
    wait_for_text '[Two]'
    assert_equal "$(capture_screen)" '┌ One ──────── note ┬[Two]─────────────┐
│<>                 │                  │
│                   │                  │
├ Three ────────────┴──────────────────┤
│                                      │
└──────────────────────────────────────┘
 ? help  Tab pane  [ ] step  q quit'
}

test_movement() {
    open_rows
    send_keys j Down j k
    wait_for_text ' 3/100'
    send_keys Space
    wait_for_text ' 13/100'
    send_keys C-d
    wait_for_text ' 18/100'
    send_keys G
    wait_for_text '100/100'
    send_keys b C-u
    wait_for_text ' 85/100'
    send_keys Home Enter
    wait_for_text 'opened <row 1>'
    send_keys q
    wait_for_text 'exit status 0'
    wait_for_text 'page closed'
}

test_search() {
    open_rows
    type_text '/ROW'
    send_keys Enter
    wait_for_text 'not found: ROW'
    type_text '/w 7\d'
    send_keys Enter n n N
    wait_for_text ' 71/100'
    send_keys N N
    wait_for_text 'wrapped to the end'
    type_text '/('
    send_keys Enter
    wait_for_text 'bad regular expression: missing closing parenthesis'
}

test_selection_stays_with_its_row() {
    open_rows
    send_keys j j
    wait_for_text ' 3/100'
    { seq -f 'new %g' 5 && cat rows; } >longer
    mv longer rows
    wait_for_text ' 8/105'
    send_keys Enter
    wait_for_text 'opened <row 3>'
}

test_long_rows_are_clipped_and_scroll() {
    printf 'start \033[31m%050d 終わり\n' 0 >rows
    start_console 30x5 "$driver" page rows
    wait_for_text ' start 000000000000000000000…'
    send_keys Right Right Right Right
    wait_for_text '0 終わり'
    send_keys Left Left Left
    wait_for_text 'start'
}

test_mouse() {
    open_rows
    send_mouse_event 0 3 5
    wait_for_text ' 4/100'
    send_mouse_event 65 3 5
    send_mouse_event 65 3 5
    wait_for_text 'row 16'
    send_mouse_event 0 3 2
    wait_for_text 'opened <row 7>'
    send_keys j
    wait_for_text '? help'
    send_mouse_event 0 4 12
    wait_for_text 'This screen: Page'
}

test_copy_reaches_the_clipboard() {
    open_rows
    run_tmux set -s set-clipboard on
    send_keys G y
    wait_for_text 'copied: row 100'
    assert_equal "$(run_tmux show-buffer)" 'row 100'
}

test_prompt_editing_and_history() {
    start_console 70x7 "$driver" boxes
    wait_for_text 'q quit'
    type_text '&one twö'
    wait_for_text '<typed one twö>'
    send_keys BSpace C-a x End Left DC
    wait_for_text '<typed xone t>'
    send_keys C-w Enter
    wait_for_text '<entered xone >'
    type_text '&draft'
    send_keys Up
    wait_for_text '<typed xone >'
    send_keys Down
    wait_for_text '<typed draft>'
    send_keys C-c
    wait_for_text '<cancelled>'
    send_keys S
    wait_for_text 'Sample? (y/n)'
    send_keys n
    wait_for_text 'q quit'
    wait_for_text '<cancelled>'
    send_keys S y
    wait_for_text '<entered yes>'
}

test_help_lists_this_screen_first() {
    open_rows 80x24
    send_keys F1
    wait_for_text 'This screen: Page'
    wait_for_text 'j Down            one row down (down)'
    wait_for_text 'q back'
    send_keys '?'
    wait_for_text 'row 1'
    send_keys h
    wait_for_text 'This screen'
    send_keys Q
    wait_for_text 'exit status 0'
}

test_configured_keys() {
    write_configuration '# mine' 'key down = a Ctrl-N' 'key back = x' 'key act = ctrl+t'
    open_rows
    wait_for_text 'Ctrl-T count'
    send_keys a C-n j q
    wait_for_text ' 3/100'
    wait_for_text 'x quit'
    send_keys C-t
    wait_for_text 'acted 1 times'
    send_keys x
    wait_for_text 'exit status 0'
}

# Leaves what the console sent, up to a message that follows the bell, in `sent`.
trigger_bell() {
    rm -f sent
    open_rows
    run_tmux pipe-pane "cat >'$PWD/sent'"
    send_keys a
    wait_until grep -qs acted sent
}

test_bell_and_mouse_can_be_turned_off() {
    trigger_bell
    assert_contains "$(<sent)" $'\a'
    write_configuration 'bell = no' 'mouse = no'
    trigger_bell
    assert_not_contains "$(<sent)" $'\a'
    assert_equal "$(run_tmux display -p '#{mouse_any_flag}')" 0
}

test_configuration_errors_come_before_the_console() {
    local file=$SCRATCH/.config/cosimtop/config
    write_configuration '' 'key dwn = x'
    assert_exit_status 2 "$driver" boxes
    assert_contains "$err" "$file:2: unknown action 'dwn'"
    write_configuration 'key down = Meta-x'
    assert_exit_status 2 "$driver" boxes
    assert_contains "$err" "$file:1: unknown key 'Meta-x'"
    write_configuration 'key down = x' 'key up = x'
    assert_exit_status 2 "$driver" boxes
    assert_contains "$err" "$file:2: x is already bound to down"
}

run_tests "$@"
