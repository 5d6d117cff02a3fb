# gangway_add_stubs(<name> INPUTS <file>... [TARGET <target>] [PROFILE <name or file>]
#                   [PREFIX <prefix>] [LINK_NATIVES] [INCLUDE_DIRECTORIES <folder>...]
#                   [OPTIONS <argument of gangway gen>...])
#
# Makes the static library <name>, whose users can include "<name>.h". By default the target is the
# compiler's, and the prefix is <name>. Paths are relative to the current source folder.
# An input such as <zlib.h> is a C header to search for. If the project has the language C, the
# library also has the wrappers of the headers' static and inline functions.
cmake_policy(VERSION 3.20...3.25)

# Whether the compiler defines all of the macros that follow.
function(_gangway_compiler_defines result)
  include(CheckSymbolExists)
  set(CMAKE_REQUIRED_QUIET TRUE)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(${result} FALSE PARENT_SCOPE)
  foreach(macro IN LISTS ARGN)
    check_symbol_exists(${macro} "" Gangway_HAS${macro})
    if(NOT Gangway_HAS${macro})
      return()
    endif()
  endforeach()
  set(${result} TRUE PARENT_SCOPE)
endfunction()

# A positive number, or nothing if the compiler does not define the macro.
function(_gangway_macro_value result macro)
  include(CheckTypeSize)
  set(CMAKE_REQUIRED_QUIET TRUE)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(language CXX)
  if(CMAKE_C_COMPILER_LOADED)
    set(language C)
  endif()
  check_type_size("char[${macro}]" Gangway_VALUE${macro} BUILTIN_TYPES_ONLY LANGUAGE ${language})
  set(${result} "${Gangway_VALUE${macro}}" PARENT_SCOPE)
endfunction()

# Each rule is a word and its macros, and the first that holds decides.
function(_gangway_first_rule result)
  foreach(rule IN LISTS ARGN)
    separate_arguments(rule)
    list(POP_FRONT rule word)
    _gangway_compiler_defines(holds ${rule})
    if(holds)
      break()
    endif()
  endforeach()
  set(${result} ${word} PARENT_SCOPE)
endfunction()

# Spells the compiler's triple from its macros, which follow flags such as -m32. Which triples have
# a target is for the command to say.
function(_gangway_compiler_triple result)
  _gangway_first_rule(processor "other _M_ARM64EC" "other __arm64e__" "other __ARM_BIG_ENDIAN"
    "x86_64 __x86_64__ __LP64__" "x86_64 __x86_64__ _WIN64" "x86_64 _M_X64" "i686 __i386__"
    "aarch64 __aarch64__ __LP64__" "aarch64 __aarch64__ _WIN64" "aarch64 _M_ARM64"
    "armv7 __ARM_EABI__" "riscv64 __riscv_float_abi_double __LP64__" "other")
  _gangway_first_rule(system "linux-android __ANDROID__" "linux-gnu __linux__" "other __CYGWIN__"
    "w64-mingw32 __MINGW32__" "windows-msvc _WIN32"
    "apple-ios __ENVIRONMENT_IPHONE_OS_VERSION_MIN_REQUIRED__" "apple __APPLE__"
    "freebsd __FreeBSD__" "openbsd __OpenBSD__" "netbsd __NetBSD__" "none-elf __ELF__" "other")
  if(system STREQUAL "linux-android")
    _gangway_macro_value(level __ANDROID_MIN_SDK_VERSION__)
    string(APPEND system "${level}")
  elseif(processor STREQUAL "armv7")
    _gangway_first_rule(floats "gnueabihf __ARM_PCS_VFP" "gnueabi")
    string(REGEX REPLACE "-(gnu|elf)$" "" system "${system}")
    string(APPEND system "-${floats}")
  endif()
  get_target_property(command Gangway::gangway LOCATION)
  execute_process(COMMAND "${command}" show --target "${processor}-${system}" "c f()"
    OUTPUT_QUIET ERROR_VARIABLE complaint)
  if(complaint MATCHES "unknown target")
    message(FATAL_ERROR "Gangway has no target for this compiler: ${complaint}")
  endif()
  set(${result} ${processor}-${system} PARENT_SCOPE)
endfunction()

# Of the options that follow, those that a C compiler needs to read the headers as clang did.
function(_gangway_compiler_options result)
  # Each is joined to its value first.
  string(REPLACE ";--clang-arg;" ";--clang-arg=" options ";${ARGN}")
  string(REPLACE ";-I;" ";--clang-arg=-I" options "${options}")
  string(REPLACE ";-I" ";--clang-arg=-I" options "${options}")
  set(with_value "-[IDU]|-include|-imacros|-isystem|-iquote|-idirafter")
  string(REGEX REPLACE "=(${with_value});--clang-arg=" "=\\1" options "${options}")
  list(FILTER options INCLUDE REGEX
    "^--clang-arg=(${with_value}|-std=|-m|-f(short|pack|signed|unsigned))")
  list(TRANSFORM options REPLACE "^--clang-arg=" "")
  set(${result} "${options}" PARENT_SCOPE)
endfunction()

function(gangway_add_stubs name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "LINK_NATIVES" "TARGET;PROFILE;PREFIX"
    "INPUTS;INCLUDE_DIRECTORIES;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT DEFINED arg_INPUTS)
    message(FATAL_ERROR "Usage: gangway_add_stubs(<name> INPUTS <file>... [TARGET <target>] "
      "[PROFILE <profile>] [PREFIX <prefix>] [LINK_NATIVES] [INCLUDE_DIRECTORIES <folder>...] "
      "[OPTIONS <argument>...])")
  endif()
  if(NOT TARGET Gangway::gangway)
    message(FATAL_ERROR "No gangway command that runs on this machine was found: put one on PATH, "
      "or set Gangway_COMMAND")
  endif()
  if(NOT DEFINED arg_TARGET)
    _gangway_compiler_triple(arg_TARGET)
  endif()
  if(NOT DEFINED arg_PREFIX)
    string(MAKE_C_IDENTIFIER "${name}" arg_PREFIX)
  endif()
  if(arg_LINK_NATIVES)
    list(APPEND arg_OPTIONS --link-natives)
  endif()

  # Absolute, because CMake reads a depfile's relative paths from the build folder.
  set(inputs)
  set(input_files)
  foreach(input IN LISTS arg_INPUTS)
    if(NOT input MATCHES "^<.*[.][hH]>$")
      cmake_path(ABSOLUTE_PATH input)
      list(APPEND input_files "${input}")
    endif()
    list(APPEND inputs "${input}")
  endforeach()
  foreach(include_folder IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH include_folder)
    list(APPEND arg_OPTIONS -I "${include_folder}")
  endforeach()
  set(sysroot "${CMAKE_SYSROOT}")
  if(APPLE AND IS_DIRECTORY "${CMAKE_OSX_SYSROOT}")
    set(sysroot "${CMAKE_OSX_SYSROOT}")
  endif()
  if(sysroot AND NOT arg_OPTIONS MATCHES "(^|;)--sysroot")
    list(APPEND arg_OPTIONS --sysroot "${sysroot}")
  endif()
  set(profile_file)
  if(DEFINED arg_PROFILE)
    if(NOT arg_PROFILE MATCHES "^(plain|host|host-jit|art-like)$")
      cmake_path(ABSOLUTE_PATH arg_PROFILE)
      set(profile_file "${arg_PROFILE}")
    endif()
    list(APPEND arg_OPTIONS --profile "${arg_PROFILE}")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.gangway")
  set(base "${folder}/${name}")
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(language CXX)
  set(wrappers)
  if("C" IN_LIST languages)
    set(language C)
    if(inputs MATCHES "[.][hH]>?(;|$)" AND NOT arg_OPTIONS MATCHES "(^|;)--wrappers")
      set(wrappers "${base}.c")
      list(APPEND arg_OPTIONS --wrappers "${wrappers}")
    endif()
  endif()
  # The object's path is relative, as a depfile may have no spelling for the build folder's.
  add_custom_command(
    OUTPUT "${base}.o" "${base}.h" ${wrappers}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND Gangway::gangway gen --target "${arg_TARGET}" --prefix "${arg_PREFIX}" ${arg_OPTIONS}
            -o "${name}.gangway/${name}.o" --header "${base}.h" --depfile "${base}.d"
            -- ${inputs}
    DEPENDS "$<TARGET_FILE:Gangway::gangway>" ${input_files} ${profile_file}
    DEPFILE "${base}.d"
    COMMENT "Generating the stubs ${name}"
    VERBATIM)

  add_library(${name} STATIC "${base}.o" "${base}.h" ${wrappers})
  if(wrappers)
    _gangway_compiler_options(options ${arg_OPTIONS})
    target_compile_options(${name} PRIVATE ${options})
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    if(UNIX AND NOT APPLE)
      target_link_libraries(${name} PRIVATE m)  # Inline functions often need it.
    endif()
  endif()
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE ${language})
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}>")
endfunction()
