/* An FFI for Lua 5.4, which demo.lua shows at work. Each function and callback starts on a generic
 * stub, and gets a compiled one when it is hot, if the system allows generated code.
 *
 * Its profile is `plain` with the `pointers` entry. Those stubs keep no state, so lua_error may
 * jump over them. */
#include <dlfcn.h>
#include <gangway/call.h>
#include <stdlib.h>

#include "values.h"

/* From `gangway gen --generic --trampolines 1024 --prefix ffi`. */
extern const gangway_generic_table ffi_generic;

#define BINDING "ffi.binding"
enum { HOT_CALLS = 1000 };

/* One for each Lua state. */
struct compiler {
  gangway_generator* generator;
  gangway_cache* cache; /* Null until something is hot. */
};

/* A C function, or a callback. It starts with the profile's method record. */
struct binding {
  gangway_code native;
  gangway_prepared* prepared;
  gangway_code stub; /* The generic one, and later the compiled one. */
  lua_Integer calls_until_hot;
  struct compiler* compiler;
  gangway_shape* shape;
  const gangway_compiled* compiled;
  const gangway_trampoline* trampoline; /* A callback's. */
  struct signature signature;
};

static _Thread_local lua_State* waiting; /* The coroutine whose C function is running. */
static const char callbacks_key;         /* Of a weak table from addresses to callbacks. */

/* If anything here fails, the generic stub stays. Calls that are under way on it are not harmed. */
static void count_call(struct binding* binding) {
  if (binding->calls_until_hot <= 0) return;
  if (--binding->calls_until_hot > 0) return;
  struct compiler* compiler = binding->compiler;
  if (!compiler->cache) compiler->cache = gangway_cache_new(0, 0);
  binding->compiled = gangway_shape_compile(compiler->cache, compiler->generator, binding->shape);
  if (!binding->compiled) return;
  binding->stub = binding->compiled->stub.code;
  if (binding->trampoline) binding->trampoline->callback->callback.stub = binding->stub;
}

static int call(lua_State* L) {
  struct binding* binding = lua_touserdata(L, lua_upvalueindex(1));
  if (!binding->stub) return luaL_error(L, "this C function has been finalized");
  _Alignas(FRAME_ALIGNMENT) char frame[FRAME_SIZE]; /* The result comes first. */
  void* arguments[MOST_TYPES];
  store_arguments(L, &binding->signature, frame, arguments);
  count_call(binding);
  lua_State* const outer = waiting;
  waiting = L;
  /* L is the stub's thread, so a `thread` parameter passes it to the function. */
  ((void (*)(lua_State*, struct binding*, void*, void**))binding->stub)(L, binding, frame,
                                                                        arguments);
  waiting = outer;
  push_value(L, binding->signature.types, frame);
  return binding->signature.types->kind != KIND_VOID;
}

static void handle_callback(void* thread, struct binding* binding, void* result, void** arguments) {
  (void)thread; /* A critical upcall has none. */
  lua_State* const L = waiting;
  if (!L) fputs("ffi: a callback ran outside any call on this thread\n", stderr), abort();
  waiting = NULL; /* An error never comes back here. */
  count_call(binding);
  luaL_checkstack(L, 3, NULL);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &callbacks_key);
  if (lua_rawgetp(L, -1, binding) == LUA_TNIL) luaL_error(L, "this callback has been collected");
  lua_getiuservalue(L, -1, 1);
  call_lua(L, &binding->signature, result, arguments);
  lua_setiuservalue(L, -2, 2); /* C may have its address, so it lives until the next call. */
  lua_pop(L, 2);
  waiting = L;
}

static const void* address_of_userdata(lua_State* L, int index) {
  luaL_checkstack(L, 2, NULL);
  const struct binding* binding = luaL_testudata(L, index, BINDING);
  if (!binding) return lua_touserdata(L, index);
  return binding->trampoline ? (const void*)binding->trampoline->function : NULL;
}

static int free_binding(lua_State* L) {
  struct binding* binding = luaL_checkudata(L, 1, BINDING);
  gangway_trampoline_free(binding->trampoline);
  gangway_compiled_free(binding->compiled);
  gangway_prepared_free(binding->prepared);
  gangway_shape_free(binding->shape);
  *binding = (struct binding){0}; /* Another finalizer may still reach it. */
  return 0;
}

/* Pushes a binding for the signature at `index`. It owns each part as soon as that is made. */
static struct binding* push_binding(lua_State* L, const char* form, int index) {
  const lua_Integer hot_calls = luaL_optinteger(L, index + 1, HOT_CALLS);
  const char* text = lua_pushfstring(L, "%s %s", form, luaL_checkstring(L, index));
  struct compiler* compiler = lua_touserdata(L, lua_upvalueindex(1));
  struct binding* binding = lua_newuserdatauv(L, sizeof *binding, 2);
  *binding = (struct binding){.calls_until_hot = hot_calls, .compiler = compiler};
  luaL_setmetatable(L, BINDING);
  binding->prepared = gangway_prepare_for(&ffi_generic, text);
  luaL_argcheck(L, binding->prepared, index, gangway_prepare_error());
  binding->stub = gangway_prepared_stub(binding->prepared)->code;
  binding->shape = gangway_shape_new(text);
  luaL_argcheck(L, describe(&binding->signature, compiler->generator, binding->shape), index,
                "its types are too large, or one has no value in Lua");
  return binding;
}

/* ffi.bind(library, name, signature [, hot_calls]): a Lua function. A nil library is the program's
 * own. With 0 hot calls it is never compiled. */
static int new_function(lua_State* L) {
  const char* name = luaL_checkstring(L, 2);
  luaL_argcheck(L, !strstr(luaL_checkstring(L, 3), "upcall"), 3, "use ffi.callback");
  /* It is never closed, as C may keep pointers into it. */
  void* library = dlopen(luaL_optstring(L, 1, NULL), RTLD_NOW);
  luaL_argcheck(L, library, 1, dlerror());
  void* native = dlsym(library, name);
  luaL_argcheck(L, native, 2, "no such function");
  push_binding(L, "c", 3)->native = (gangway_code)native;
  lua_pushcclosure(L, call, 1);
  return 1;
}

/* ffi.callback(function, signature [, hot_calls]): a value to pass as a `ptr`. Keep it for as long
 * as C may call it, which must be during a call that this module makes on the same thread. */
static int new_callback(lua_State* L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  struct binding* binding = push_binding(L, "upcall critical", 2);
  const gangway_callback target = {.handler = (gangway_code)handle_callback, .data = binding};
  for (int tries = 0; tries < 2 && !binding->trampoline; ++tries) {
    if (tries > 0) lua_gc(L, LUA_GCCOLLECT);
    binding->trampoline = gangway_trampoline_take(&ffi_generic, binding->prepared, &target);
  }
  if (!binding->trampoline)
    return luaL_error(L, "all %d callbacks are in use", (int)ffi_generic.trampoline_count);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, 1);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &callbacks_key);
  lua_pushvalue(L, -2);
  lua_rawsetp(L, -2, binding);
  lua_pop(L, 1);
  return 1;
}

/* ffi.is_compiled(function or callback) */
static int is_compiled(lua_State* L) {
  lua_settop(L, 1);
  if (lua_tocfunction(L, 1) == call) lua_getupvalue(L, 1, 1), lua_replace(L, 1);
  lua_pushboolean(L, ((struct binding*)luaL_checkudata(L, 1, BINDING))->compiled != NULL);
  return 1;
}

/* ffi.buffer(bytes): a copy of a string that C may write to. */
static int new_buffer(lua_State* L) {
  size_t size;
  const char* bytes = luaL_checklstring(L, 1, &size);
  memcpy(lua_newuserdatauv(L, size + 1, 0), bytes, size + 1);
  return 1;
}

/* ffi.string(pointer or buffer [, size]): the bytes there, by default up to a zero. */
static int read_string(lua_State* L) {
  const char* bytes = lua_touserdata(L, 1);
  luaL_argexpected(L, bytes, 1, "pointer");
  const size_t size = lua_isnoneornil(L, 2) ? strlen(bytes) : (size_t)luaL_checkinteger(L, 2);
  luaL_argcheck(L, lua_islightuserdata(L, 1) || size <= lua_rawlen(L, 1), 2, "beyond the buffer");
  lua_pushlstring(L, bytes, size);
  return 1;
}

static int free_compiler(lua_State* L) {
  struct compiler* compiler = lua_touserdata(L, 1);
  gangway_cache_free(compiler->cache);
  gangway_generator_free(compiler->generator);
  *compiler = (struct compiler){0};
  return 0;
}

int luaopen_ffi(lua_State* L) {
  static const luaL_Reg functions[] = {{"bind", new_function},  {"callback", new_callback},
                                       {"buffer", new_buffer},  {"is_compiled", is_compiled},
                                       {"string", read_string}, {NULL, NULL}};
  if (luaL_newmetatable(L, BINDING)) {
    lua_pushcfunction(L, free_binding), lua_setfield(L, -2, "__gc");
    lua_newtable(L);
    lua_newtable(L), lua_pushliteral(L, "v"), lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &callbacks_key);
  }
  luaL_newlibtable(L, functions);
  struct compiler* compiler = lua_newuserdatauv(L, sizeof *compiler, 0);
  *compiler = (struct compiler){0};
  lua_newtable(L), lua_pushcfunction(L, free_compiler), lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  lua_pushvalue(L, -1), luaL_ref(L, LUA_REGISTRYINDEX); /* Bindings may outlive the module. */
  gangway_profile* profile = gangway_profile_new("plain");
  if (gangway_profile_set_text(profile, "entry", "pointers")) {
    compiler->generator = gangway_generator_new_host(profile);
  }
  gangway_profile_free(profile);
  if (!compiler->generator) return luaL_error(L, "%s", gangway_error());
  luaL_setfuncs(L, functions, 1);
  return 1;
}
