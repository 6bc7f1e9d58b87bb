AM_CFLAGS = -fvisibility=hidden -Werror
AM_LDFLAGS = -Wl,-z,defs -Wl,--version-script,$(srcdir)/exports.map
lib_LTLIBRARIES = libgate.la extra.la
libgate_la_SOURCES = gate.c
extra_la_SOURCES = extra.c
extra_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version
bin_PROGRAMS = main
main_LDADD = libgate.la
