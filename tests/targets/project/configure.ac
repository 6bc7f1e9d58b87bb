AC_INIT([gate], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
AC_PROG_CC
LT_INIT([dlopen disable-static])
AC_CHECK_FUNCS([memmem strnstr])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
