/* The peers of examples/lua_ffi: the same module on libffi, and a binding written by hand. Each
 * lasts for one run of calls.lua, so neither frees anything. */
#include <dlfcn.h>
#include <ffi.h>

#include "../c_call/natives.h"
#include "values.h"

#define BINDING "peer.binding"

struct binding {
  void* code;
  ffi_cif cif;
  ffi_type aggregates[MOST_TYPES];
  ffi_type* types[2 * MOST_TYPES];
  size_t type_count;
  struct signature signature;
};

static _Thread_local lua_State* waiting;
static const char callbacks_key;

static int call(lua_State* L) {
  struct binding* binding = lua_touserdata(L, lua_upvalueindex(1));
  _Alignas(FRAME_ALIGNMENT) char frame[FRAME_SIZE];
  void* arguments[MOST_TYPES];
  store_arguments(L, &binding->signature, frame, arguments);
  lua_State* const outer = waiting;
  waiting = L;
  ffi_call(&binding->cif, FFI_FN(binding->code), frame, arguments);
  waiting = outer;
  push_value(L, binding->signature.types, frame);
  return binding->signature.types->kind != KIND_VOID;
}

static void handle_callback(ffi_cif* cif, void* result, void** arguments, void* binding) {
  (void)cif;
  lua_State* const L = waiting;
  waiting = NULL;
  luaL_checkstack(L, 3, NULL);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &callbacks_key);
  lua_rawgetp(L, -1, binding);
  lua_getiuservalue(L, -1, 1);
  call_lua(L, &((struct binding*)binding)->signature, result, arguments);
  lua_pop(L, 3);
  waiting = L;
}

static const void* address_of_userdata(lua_State* L, int index) {
  return ((struct binding*)luaL_checkudata(L, index, BINDING))->code;
}

/* A list of libffi's types that ends in null. It has only those that calls.lua uses. */
static ffi_type** translate(struct binding* binding, const struct type* types, size_t count) {
  static ffi_type* const scalars[KIND_ARRAY + 1] = {[KIND_VOID] = &ffi_type_void,
                                                    [KIND_PTR] = &ffi_type_pointer,
                                                    [KIND_i32] = &ffi_type_sint32,
                                                    [KIND_usize] = &ffi_type_uint64,
                                                    [KIND_f64] = &ffi_type_double};
  ffi_type** list = &binding->types[binding->type_count];
  binding->type_count += count + 1;
  for (size_t i = 0; i < count; ++i) {
    list[i] = scalars[types[i].kind];
    if (types[i].kind != KIND_STRUCT) continue;
    list[i] = &binding->aggregates[&types[i] - binding->signature.types];
    list[i]->type = FFI_TYPE_STRUCT;
    list[i]->elements = translate(binding, types[i].members, types[i].length);
  }
  return list;
}

static struct binding* push_binding(lua_State* L, int index) {
  gangway_shape* shape = gangway_shape_new(lua_pushfstring(L, "c %s", lua_tostring(L, index)));
  const gangway_generator* generator = gangway_generator_new_host(gangway_profile_new("plain"));
  struct binding* binding = memset(lua_newuserdatauv(L, sizeof *binding, 1), 0, sizeof *binding);
  luaL_setmetatable(L, BINDING);
  luaL_argcheck(L, describe(&binding->signature, generator, shape), index, "bad signature");
  const size_t count = binding->signature.argument_count;
  ffi_type** types = translate(binding, binding->signature.types, 1 + count);
  const ffi_status status = ffi_prep_cif(&binding->cif, FFI_DEFAULT_ABI, count, *types, types + 1);
  luaL_argcheck(L, status == FFI_OK, index, "libffi refuses it");
  return binding;
}

static int new_function(lua_State* L) {
  push_binding(L, 3)->code = dlsym(dlopen(lua_tostring(L, 1), RTLD_NOW), lua_tostring(L, 2));
  lua_pushcclosure(L, call, 1);
  return 1;
}

static int new_callback(lua_State* L) {
  struct binding* binding = push_binding(L, 2);
  ffi_closure* closure = ffi_closure_alloc(sizeof *closure, &binding->code);
  if (!closure) return luaL_error(L, "libffi has no closure");
  ffi_prep_closure_loc(closure, &binding->cif, handle_callback, binding, binding->code);
  lua_pushvalue(L, 1), lua_setiuservalue(L, -2, 1);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &callbacks_key);
  lua_pushvalue(L, -2), lua_rawsetp(L, -2, binding);
  lua_pop(L, 1);
  return 1;
}

static int sum_by_hand(lua_State* L) {
  int n[6];
  for (int i = 0; i < 6; ++i) n[i] = (int)luaL_checkinteger(L, i + 1);
  lua_pushinteger(L, bench_sum(n[0], n[1], n[2], n[3], n[4], n[5]));
  return 1;
}

static bench_pair check_pair(lua_State* L, int index) {
  luaL_checktype(L, index, LUA_TTABLE);
  lua_rawgeti(L, index, 1), lua_rawgeti(L, index, 2);
  return (bench_pair){luaL_checknumber(L, -2), luaL_checknumber(L, -1)};
}

static int add_by_hand(lua_State* L) {
  const bench_pair sum = bench_add(check_pair(L, 1), check_pair(L, 2));
  lua_createtable(L, 2, 0);
  lua_pushnumber(L, sum.x), lua_rawseti(L, -2, 1);
  lua_pushnumber(L, sum.y), lua_rawseti(L, -2, 2);
  return 1;
}

static int compare_by_hand(const void* a, const void* b) {
  lua_State* const L = waiting;
  lua_pushvalue(L, 1), lua_pushlightuserdata(L, (void*)a), lua_pushlightuserdata(L, (void*)b);
  lua_call(L, 2, 1);
  const int order = (int)luaL_checkinteger(L, -1);
  lua_pop(L, 1);
  return order;
}

static int call_back_by_hand(lua_State* L) {
  waiting = L;
  bench_call_back(compare_by_hand, luaL_checkinteger(L, 2));
  return 0;
}

int luaopen_lua_peers(lua_State* L) {
  static const luaL_Reg functions[] = {
      {"bind", new_function}, {"callback", new_callback},       {"sum", sum_by_hand},
      {"add", add_by_hand},   {"call_back", call_back_by_hand}, {NULL, NULL}};
  luaL_newmetatable(L, BINDING);
  lua_newtable(L), lua_rawsetp(L, LUA_REGISTRYINDEX, &callbacks_key);
  luaL_newlib(L, functions);
  return 1;
}
