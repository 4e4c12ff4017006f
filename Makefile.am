# Each folder lists its sources, commands, data and tests in one fragment under mk/.

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wundef -Wvla $(NO_TRUNCATION_WARNING)
AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(srcdir)/src -I$(srcdir) -I. \
	$(DEPS_CFLAGS) $(LIBARCHIVE_CFLAGS) $(CURSES_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNINGS) $(WERROR)
ARFLAGS = cr

bin_PROGRAMS = cosimtop
cosimtop_SOURCES =
cosimtop_LDADD = libcosimtop.a libtables.a $(DEPS_LIBS) $(CURSES_LIBS)

# Everything but ui/ and src/cli, so that tests link without curses.
noinst_LIBRARIES = libcosimtop.a
libcosimtop_a_SOURCES =
nodist_libcosimtop_a_SOURCES = embedded_files.c

check_LIBRARIES = libtestsupport.a
libtestsupport_a_SOURCES =
LDADD = libtestsupport.a libcosimtop.a libtables.a $(DEPS_LIBS) $(CMOCKA_LIBS)

# COMMANDS: each NAME is a `const Command NAME_command`.  EMBEDDED: files compiled into the binary.
# THREADED_TESTS: those of the UNIT_TESTS that start a thread, which CI also runs under TSan.
COMMANDS =
EMBEDDED =
UNIT_TESTS =
THREADED_TESTS =
SCRIPT_TESTS =
STAND_INS =
EXTRA_PROGRAMS =
BUILT_SOURCES = command_list.h
CLEANFILES = command_list.h embedded_files.c
EXTRA_DIST = $(EMBEDDED) $(SCRIPT_TESTS) build-aux/embed build-aux/lint build-aux/run-tests quickstart docs schema tests/support/lib.sh

include mk/base.am
include mk/format.am
include mk/io.am
include mk/ingest.am
include mk/run.am
include mk/decode.am
include mk/inspect.am
include mk/memory.am
include mk/merge.am
include mk/model.am
include mk/registers.am
include mk/diagnose.am
include mk/generate.am
include mk/fields.am
include mk/store.am
include mk/dump.am
include mk/aie.am
include mk/breadcrumbs.am
include mk/session.am
include mk/logview.am
include mk/lines.am
include mk/explain.am
include mk/panes.am
include mk/timeline.am
include mk/diff.am
include mk/archive.am
include mk/profile.am
include mk/sql.am
include mk/capture.am
include mk/pane_registry.am
include mk/export.am
include mk/bundle.am
include mk/ui.am
include mk/waves.am
include mk/livetrace.am
include mk/why.am
include mk/cli.am
include mk/robustness.am
include mk/install.am

# These use PACKAGE_VERSION, which comes on the command line, where dependency tracking does not see it.
VERSIONED = src/bundle/bundle.o src/cli/main.o src/cli/manual_command.o
$(VERSIONED): $(srcdir)/configure.ac

command_list.h: Makefile
	$(AM_V_GEN)for name in $(COMMANDS); do echo "COMMAND($$name)"; done >$@

embedded_files.c: $(EMBEDDED) build-aux/embed Makefile
	$(AM_V_GEN)$(srcdir)/build-aux/embed $(srcdir) $(EMBEDDED) >$@.tmp && mv $@.tmp $@

check_PROGRAMS = $(UNIT_TESTS) $(STAND_INS)
TESTS = $(UNIT_TESTS) $(SCRIPT_TESTS)
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
AM_TESTS_ENVIRONMENT = export CMOCKA_MESSAGE_OUTPUT=TAP BUILD_DIR='$(abs_builddir)' SOURCE_DIR='$(abs_srcdir)';
