# What is linked into targets. Programs get the whole of runtime.a; harnesses also get harness.a,
# which holds their main().
file(GLOB runtime_sources CONFIGURE_DEPENDS src/runtime/*.c)
