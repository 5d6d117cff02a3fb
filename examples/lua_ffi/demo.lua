-- scripts/build x86_64 examples/lua_ffi/ffi.so
-- LUA_CPATH='build/x86_64/examples/lua_ffi/?.so' lua5.4 examples/lua_ffi/demo.lua
local ffi = require("ffi")

-- A structure is a table.
local div = ffi.bind(nil, "div", "(i32, i32) -> {i32, i32}")
print(table.unpack(div(17, 5)))

-- The signature of a variadic function has the arguments of one call.
local snprintf = ffi.bind(nil, "snprintf", "(ptr, usize, ptr, ..., i32, f64) -> i32")
local text = ffi.buffer(("\0"):rep(32))
snprintf(text, 32, "%d and %.2f", 7, 0.25)
print(ffi.string(text))

local qsort = ffi.bind(nil, "qsort", "(ptr, usize, usize, ptr)")
local letters = ffi.buffer("gangway")
local function compare(a, b) return ffi.string(a, 1):byte() - ffi.string(b, 1):byte() end
qsort(letters, 7, 1, ffi.callback(compare, "(ptr, ptr) -> i32"))
print(ffi.string(letters))

-- An error passes through C's frames.
local refuse = ffi.callback(function() error("no order", 0) end, "(ptr, ptr) -> i32")
print(pcall(qsort, letters, 7, 1, refuse))

for i = 1, 1000 do div(i, 3) end
print(ffi.is_compiled(div), ffi.is_compiled(qsort))
