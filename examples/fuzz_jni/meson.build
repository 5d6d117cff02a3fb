# docs/testing-jni.md builds these with sanitizers, and a test follows it. Here they are only compiled.
static_library('fuzz_jni', 'fuzz.c', 'run_length.c', dependencies: jni_dep)
