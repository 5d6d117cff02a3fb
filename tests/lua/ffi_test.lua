-- Usage: lua5.4 ffi_test.lua MODULE NATIVES DEMO allowed|refused
-- Runs examples/lua_ffi in a process that may, or may not, map executable memory.
local module, natives, demo, memory = ...
package.cpath = module
local ffi = require("ffi")
local can_compile = memory == "allowed"
local refuse = ffi.bind(natives, "refuse_executable_memory", "() -> bool")
assert(can_compile or refuse())

local function show(value)
  if type(value) ~= "table" then return tostring(value) end
  local members = {}
  for i, member in ipairs(value) do members[i] = show(member) end
  return "{" .. table.concat(members, ", ") .. "}"
end

local function same(got, wanted)
  if show(got) ~= show(wanted) then error(show(got) .. " is not " .. show(wanted), 2) end
end

local function fails(cause, ...)
  local returned, message = pcall(...)
  if returned or not message:find(cause, 1, true) then error("got " .. tostring(message), 2) end
end

-- Each case runs four times, and its bindings are hot at their second call.
local made
local function bind(library, name, signature)
  made[name] = made[name] or ffi.bind(library, name, signature, 2)
  return made[name]
end
local function callback(f, signature)
  made[signature] = made[signature] or ffi.callback(f, signature, 2)
  return made[signature]
end
local function case(body)
  made = {}
  for _ = 1, 4 do body() end
  for name, binding in pairs(made) do assert(ffi.is_compiled(binding) == can_compile, name) end
end

local PAIR, FIGURE = "{f64, f64}", "{u8, {f64, f64}[2], i16[2][2], ptr}"
local function apply(f, x) return bind(natives, "apply", "(ptr, i32) -> i32")(f, x) end

case(function() -- Scalars.
  local weigh = bind(natives, "weigh",
    "(i8, u8, i16, u16, i32, u32, i64, usize, f32, f64, f64, f64, f64, f64, f64, f64, f32) -> f64")
  local values = {-1, 255, -3, 65535, -5, 0xffffffff, -(1 << 40), 8, 0.5, 1, 2, 3, 4, 5, 6, 7, 0.25}
  local sum = 0.0
  for i, value in ipairs(values) do sum = sum + i * value end
  assert(weigh(table.unpack(values)) == sum)
  same(bind(natives, "invert", "(bool) -> bool")(false), true)
  same(bind(nil, "atoi", "(ptr) -> i32")("-12"), -12)
  same(bind(nil, "strchr", "(ptr, i32) -> ptr")("abc", 0x7a), nil)
  same(select("#", bind(nil, "free", "(ptr)")(nil)), 0)
end)

case(function() -- Aggregates.
  same(bind(natives, "scale", "(" .. PAIR .. ", f32) -> " .. PAIR)({1, 2}, 1.5), {1.5, 3.0})
  same(bind(natives, "swap", "(packed {u8, i32}) -> packed {u8, i32}")({3, 9}), {9, -3})
  local negate = bind(natives, "negate", "(union {f32, u32}) -> union {f32, u32}")
  same(negate({nil, 0x3f800000}), {-1.0, 0xbf800000})
  same(bind(natives, "turn", "(complex f64) -> complex f64")({1, 2}), {-2.0, 1.0})
  local shift = bind(natives, "shift", "(" .. FIGURE .. ", i32) -> " .. FIGURE)
  local figure = shift({1, {{1, 2}, {3}}, {{5, 6}, {7, 8}}, "a name"}, 2)
  figure[4] = ffi.string(figure[4])
  same(figure, {3, {{1.0, 2.0}, {3.0, 2.0}}, {{5, 6}, {5, 8}}, "name"})
end)

case(function() -- Variadics.
  local snprintf = bind(nil, "snprintf", "(ptr, usize, ptr, ..., f64, ptr, i64) -> i32")
  local text = ffi.buffer(("x"):rep(40))
  same(snprintf(text, 40, "%.1f %s %lld", 2.5, "and", -(1 << 33)), 19)
  same(ffi.string(text), "2.5 and -8589934592")
end)

case(function() -- Callbacks.
  local narrow = callback(function(n, b) return b and n // 100 end, "(i16, bool) -> i8")
  same(bind(natives, "apply_narrow", "(ptr) -> long")(narrow), -3)
  local scale = callback(function(p, by) return {p[2] * by, p[1]} end,
    "(" .. PAIR .. ", f32) -> " .. PAIR)
  same(bind(natives, "apply_pair", "(ptr, " .. PAIR .. ") -> " .. PAIR)(scale, {1, 8}), {4.0, 1.0})
  local flip = callback(function(f) return {f[3][2][1], {f[2][2], f[2][1]}} end,
    "(" .. FIGURE .. ") -> " .. FIGURE)
  local apply_figure = bind(natives, "apply_figure", "(ptr, " .. FIGURE .. ") -> " .. FIGURE)
  same(apply_figure(flip, {0, {{1, 2}, {3, 4}}, {{}, {9}}}),
    {9, {{3.0, 4.0}, {1.0, 2.0}}, {{0, 0}, {0, 0}}})
  local add = callback(function(a, b, c) return a + b * c end, "(i32, ..., f64, i32) -> f64")
  same(bind(natives, "apply_variadic", "(ptr) -> f64")(add), 8.5)
end)

case(function() -- Both sides become hot while their generic stubs are on the stack.
  local function descend(n) return n == 0 and 0 or apply(made["(i32) -> i32"], n - 1) end
  same(apply(callback(descend, "(i32) -> i32"), 10), 11)
end)

case(function() -- Errors through C's frames, from a callback and from a function that is given L.
  local raise = callback(function(n) return n > 0 and error({n}) or "text" end, "(i32) -> i32")
  same({pcall(apply, raise, 7)}, {false, {7}})
  fails("result is not of its C type", apply, raise, 0)
  local raise_text = bind(nil, "luaL_error", "(thread, ptr, ..., i32, f64) -> i32")
  fails("4 and 0.5", raise_text, "%d and %f", 4, 0.5)
  same(bind(nil, "lua_type", "(thread, i32) -> i32")(1), 3)
end)

case(function() -- A callback runs in the coroutine that called C, whatever others have done since.
  local raise = callback(function() error("inner") end, "(u32) -> i32")
  local twice = bind(natives, "apply_twice", "(ptr, i32) -> i32")
  local threads = {}
  local note = ffi.callback(function(n)
    threads[#threads + 1] = coroutine.running()
    fails("inner", coroutine.wrap(apply), raise, 0)
    collectgarbage()
    return 2 * n
  end, "(i32) -> i32")
  local thread = coroutine.create(twice)
  same({coroutine.resume(thread, note, 3)}, {true, 12})
  same(threads, {thread, thread})
  fails("yield across", coroutine.wrap(apply), callback(coroutine.yield, "(i32) -> i32"), 0)
end)

do -- The threshold.
  local abs, never = ffi.bind(nil, "abs", "(i32) -> i32"), ffi.bind(nil, "abs", "(i32) -> i32", 0)
  for i = 1, 1001 do
    assert(abs(-i) == i and never(-i) == i)
    assert(ffi.is_compiled(abs) == (can_compile and i >= 1000) and not ffi.is_compiled(never))
  end
end

do -- Trampolines run out, and come back.
  made = {}
  local kept = {}
  fails("all 1024 callbacks are in use", function()
    for i = 1, 1025 do kept[i] = ffi.callback(function(n) return n + i end, "(i32) -> i32") end
  end)
  same(#kept, 1024)
  for i, f in ipairs(kept) do same(apply(f, 100), 101 + i) end
  kept = nil
  for i = 1, 2100 do
    same(apply(ffi.callback(function() return i end, "(i32) -> i32", 1), 0), i + 1)
  end
end

do -- What a callback returns lives until its next call.
  local results = setmetatable({}, {__mode = "v"})
  local make = ffi.callback(function()
    local buffer = ffi.buffer("text")
    results[1] = buffer
    return buffer
  end, "(i32) -> ptr")
  apply(make, 0)
  collectgarbage()
  assert(results[1])
end

do -- A finalizer may outlive a function.
  local refused
  local function leave_garbage()
    local holder = setmetatable({}, {__gc = function(self) refused = {pcall(self.abs, 1)} end})
    holder.abs = ffi.bind(nil, "abs", "(i32) -> i32")
  end
  leave_garbage()
  collectgarbage()
  same(refused, {false, "this C function has been finalized"})
end

do -- Bad input.
  fails("no-such.so", ffi.bind, "no-such.so", "f", "()")
  fails("no such function", ffi.bind, nil, "no_such_function", "()")
  fails("i33", ffi.bind, nil, "abs", "(i33)")
  fails("thread", ffi.callback, print, "(thread)")
  for _, type in ipairs({"longdouble", "{u32:3}", "{u8, u8[0]}", "{u8[2049]}", "aligned(32) {u8}",
                         ("i32, "):rep(63) .. "i32", "{" .. ("u8, "):rep(62) .. "u8}"}) do
    fails("too large, or one has no value", ffi.bind, nil, "abs", "(" .. type .. ")")
  end
  local scale = ffi.bind(natives, "scale", "(" .. PAIR .. ", f32) -> " .. PAIR)
  fails("2 arguments expected, got 1", scale, {})
  fails("#1", scale, {1, {}}, 1)
  fails("#1", scale, 1, 1)
  fails("#1", scale, {x = 1}, 1)
  fails("#1", scale, {1, 2, 3}, 1)
  fails("#1", ffi.bind(nil, "abs", "(i32) -> i32"), 1 << 32 | 5)
  fails("use ffi.callback", ffi.bind, nil, "abs", "upcall critical (i32) -> i32")
  fails("#2", scale, {}, "text")
  fails("#1", ffi.bind(nil, "abs", "(i32) -> i32"), 0.5)
  fails("#1", ffi.bind(nil, "free", "(ptr)"), 1)
  fails("beyond the buffer", ffi.string, ffi.buffer("abc"), 5)
end

do -- The demonstration.
  local lines = {}
  local function print(...) lines[#lines + 1] = {...} end
  assert(loadfile(demo, "t", setmetatable({print = print}, {__index = _G})))()
  same(lines, {{3, 2}, {"7 and 0.25"}, {"aaggnwy"}, {false, "no order"}, {can_compile, false}})
end
