cmake_minimum_required(VERSION 3.20)
project(linking C CXX)

find_package(Gangway REQUIRED COMPONENTS c c_shared jit)

# The library has the program's main.
add_library(plugin SHARED ../uses_c.c)
target_link_libraries(plugin PRIVATE Gangway::c)
file(CONFIGURE OUTPUT empty.c CONTENT "")
add_executable(from_plugin empty.c)
target_link_libraries(from_plugin PRIVATE plugin)

add_executable(shared ../uses_c.c)
target_link_libraries(shared PRIVATE Gangway::c_shared)

add_executable(native ../uses_jit.cc)
target_link_libraries(native PRIVATE Gangway::jit)
