/* Converts between Lua's values and C's. An aggregate is a table of its members in order. */
#pragma once

#include <gangway/c_api.h>
#include <lauxlib.h>
#include <string.h>

/* Gangway's name for each, its C type, and what it is to Lua. */
/* clang-format off */
#define NUMBERS(X) \
  X(i8, int8_t, integer)      X(u8, uint8_t, integer) \
  X(i16, int16_t, integer)    X(u16, uint16_t, integer) \
  X(i32, int32_t, integer)    X(u32, uint32_t, integer) \
  X(i64, int64_t, integer)    X(u64, uint64_t, integer) \
  X(isize, intptr_t, integer) X(usize, size_t, integer) \
  X(long, long, integer)      X(ulong, unsigned long, integer) \
  X(f32, float, number)       X(f64, double, number)
/* clang-format on */
#define AS_KIND(name, c, lua) KIND_##name,
#define AS_NAME(name, c, lua) #name,
#define STORE(name, c, lua)                                             \
  case KIND_##name: {                                                   \
    const lua given = lua_to##lua##x(L, index, &fits);                  \
    memcpy(to, &(c){(c)given}, sizeof(c));                              \
    return fits && (KIND_##name >= KIND_f32 || (lua)(c)given == given); \
  }
#define PUSH(name, c, lua) \
  case KIND_##name: lua_push##lua(L, *(c*)memcpy(&(c){0}, from, sizeof(c))); break;

typedef lua_Integer integer;
typedef lua_Number number;

enum kind { KIND_VOID, KIND_BOOL, KIND_PTR, NUMBERS(AS_KIND) KIND_STRUCT, KIND_ARRAY };
static const char* const scalar_names[] = {"void", "bool", "ptr", NUMBERS(AS_NAME)};

enum { MOST_TYPES = 64, FRAME_SIZE = 2048, FRAME_ALIGNMENT = 16 };

struct type {
  enum kind kind;
  size_t size, offset; /* In its aggregate, or else in a call's frame. */
  size_t length;
  struct type* members; /* An array has one. */
};

struct signature {
  size_t argument_count, type_count;
  struct type types[MOST_TYPES]; /* The result, the arguments, and then their members. */
};

/* Gangway lays the type out. False if it is too large, or has no value in Lua. */
static bool describe_type(struct signature* signature, struct type* type,
                          const gangway_generator* generator, const char* text) {
  while (type->kind < KIND_STRUCT && strcmp(text, scalar_names[type->kind]) != 0) ++type->kind;
  if (type->kind == KIND_VOID) return true;
  const gangway_type_layout* layout = gangway_type_layout_new(generator, text);
  if (!layout) return false;
  if (layout->array_length != 0) type->kind = KIND_ARRAY;
  type->size = layout->size;
  type->length = type->kind == KIND_ARRAY ? layout->array_length : layout->member_count;
  type->members = &signature->types[signature->type_count];
  signature->type_count += layout->member_count;
  bool fits = signature->type_count <= MOST_TYPES && layout->alignment <= FRAME_ALIGNMENT &&
              type->size != 0 && (type->kind < KIND_STRUCT || type->length != 0);
  for (size_t i = 0; fits && i < layout->member_count; ++i) {
    type->members[i].offset = type->kind == KIND_ARRAY ? 0 : layout->member_offsets[i];
    fits = layout->member_bit_widths[i] == 0 &&
           describe_type(signature, &type->members[i], generator, layout->member_types[i]);
  }
  gangway_type_layout_free(layout);
  return fits;
}

/* `signature` starts as zero. This raises no error, so its callers leak nothing. */
static bool describe(struct signature* signature, const gangway_generator* generator,
                     const gangway_shape* shape) {
  signature->argument_count = gangway_shape_argument_count(shape);
  signature->type_count = 1 + signature->argument_count;
  bool fits = signature->type_count <= MOST_TYPES;
  for (size_t i = 0, used = 0; fits && i <= signature->argument_count; ++i) {
    struct type* type = &signature->types[i];
    char* text = i ? gangway_shape_argument_type(shape, i - 1) : gangway_shape_result_type(shape);
    type->offset = used;
    fits = text && describe_type(signature, type, generator, text);
    used += (type->size + FRAME_ALIGNMENT - 1) / FRAME_ALIGNMENT * FRAME_ALIGNMENT;
    fits = fits && used <= FRAME_SIZE;
    gangway_text_free(text);
  }
  return fits;
}

static const struct type* member_of(const struct type* type, size_t index, size_t* offset) {
  const struct type* member = &type->members[type->kind == KIND_ARRAY ? 0 : index];
  *offset = type->kind == KIND_ARRAY ? index * member->size : member->offset;
  return member;
}

/* The module supplies this, for a userdata that stands for some other address than its own. */
static const void* address_of_userdata(lua_State* L, int index);

/* A member that is left out is zero, as in C. False if the value is not of that type, and then
 * the caller raises an error. */
static bool store_value(lua_State* L, int index, const struct type* type, char* to) {
  int fits = true;
  switch (type->kind) {
    NUMBERS(STORE)
    case KIND_VOID: return true;
    case KIND_BOOL: *to = (char)lua_toboolean(L, index); return lua_isboolean(L, index);
    case KIND_PTR: {
      const int is = lua_type(L, index);
      const void* address = is == LUA_TSTRING     ? lua_tostring(L, index)
                            : is == LUA_TUSERDATA ? address_of_userdata(L, index)
                                                  : lua_touserdata(L, index);
      memcpy(to, &address, sizeof address);
      return address || is == LUA_TNIL || is == LUA_TLIGHTUSERDATA;
    }
    default:
      if (!lua_istable(L, index)) return false;
      luaL_checkstack(L, 3, NULL);
      memset(to, 0, type->size);
      index = lua_absindex(L, index);
      for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        size_t i = lua_tointeger(L, -2) - 1, offset;
        if (i >= type->length) return false;
        const struct type* member = member_of(type, i, &offset);
        if (!store_value(L, -1, member, to + offset)) return false;
      }
      return true;
  }
}

/* It pushes nothing for void. */
static void push_value(lua_State* L, const struct type* type, const char* from) {
  switch (type->kind) {
    NUMBERS(PUSH)
    case KIND_VOID: break;
    case KIND_BOOL: lua_pushboolean(L, *from); break;
    case KIND_PTR: {
      void* address;
      memcpy(&address, from, sizeof address);
      address ? lua_pushlightuserdata(L, address) : lua_pushnil(L);
      break;
    }
    default:
      luaL_checkstack(L, 2, NULL);
      lua_createtable(L, (int)type->length, 0);
      for (size_t i = 0, offset; i < type->length; ++i) {
        const struct type* member = member_of(type, i, &offset);
        push_value(L, member, from + offset);
        lua_rawseti(L, -2, i + 1);
      }
  }
}

/* Copies a Lua call's arguments into `frame`, and points `arguments` at them. */
static void store_arguments(lua_State* L, const struct signature* signature, char* frame,
                            void** arguments) {
  const int count = (int)signature->argument_count;
  if (lua_gettop(L) != count) luaL_error(L, "%d arguments expected, got %d", count, lua_gettop(L));
  for (int i = 1; i <= count; ++i) {
    const struct type* type = &signature->types[i];
    arguments[i - 1] = frame + type->offset;
    if (!store_value(L, i, type, arguments[i - 1])) luaL_argerror(L, i, "not of its C type");
  }
}

/* Calls the function on top of the stack with C's arguments. An error leaves by longjmp. */
static void call_lua(lua_State* L, const struct signature* signature, void* result,
                     void* const* arguments) {
  const int count = (int)signature->argument_count;
  luaL_checkstack(L, count, NULL);
  for (int i = 1; i <= count; ++i) push_value(L, &signature->types[i], arguments[i - 1]);
  lua_call(L, count, 1);
  if (!store_value(L, -1, signature->types, result)) {
    luaL_error(L, "a callback's result is not of its C type");
  }
}
