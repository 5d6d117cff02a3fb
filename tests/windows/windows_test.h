// Every header that a Windows build installs, after all of windows.h with its macros.
#pragma once

#include <windows.h>

#include <gangway/branch.h>
#include <gangway/c_api_jit.h>
#include <gangway/c_function.h>
#include <gangway/cached_callback.h>
#include <gangway/callback.h>
#include <gangway/code_blob.h>
#include <gangway/code_cache.h>
#include <gangway/field_path.h>
#include <gangway/fragment.h>
#include <gangway/generator.h>
#include <gangway/host_target.h>
#include <gangway/layout.h>
#include <gangway/method.h>
#include <gangway/method_table.h>
#include <gangway/profile.h>
#include <gangway/register.h>
#include <gangway/result.h>
#include <gangway/target.h>
#include <gangway/trace.h>
#include <gangway/upcall_table.h>
#include <gangway/value_profile.h>
#include <gtest/gtest.h>

#if !defined(near) || !defined(LoadLibrary)
#error "Gangway's headers must leave the macros of windows.h as they were"
#endif

static_assert(gangway::kHostTarget == gangway::Target::kX86_64Windows);
