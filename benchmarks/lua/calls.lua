-- Usage: lua5.4 calls.lua BUILD_FOLDER [BURSTS]
-- Times whole calls through examples/lua_ffi and its peers in turns, and prints the best
-- nanoseconds of each.
local build, bursts = ...
package.cpath = build .. "/examples/lua_ffi/?.so;" .. build .. "/benchmarks/?.so"
local ffi, peers = require("ffi"), require("lua_peers")
local natives = build .. "/benchmarks/liblua_natives.so"
local CALLS = 10000

local compared
local function compare()
  compared = compared + 1
  return 0
end

local function bound(module, hot_calls)
  local function bind(name, signature) return module.bind(natives, name, signature, hot_calls) end
  return {
    sum = bind("bench_sum", "(i32, i32, i32, i32, i32, i32) -> i32"),
    add = bind("bench_add", "({f64, f64}, {f64, f64}) -> {f64, f64}"),
    call_back = bind("bench_call_back", "(ptr, usize)"),
    compare = module.callback(compare, "(ptr, ptr) -> i32", hot_calls),
  }
end

local paths = {
  generic = bound(ffi, 0),
  compiled = bound(ffi, 1),
  libffi = bound(peers),
  by_hand = {sum = peers.sum, add = peers.add, call_back = peers.call_back, compare = compare},
}

-- Each returns whether its calls gave the right results.
local cases = {
  ["six ints"] = function(path)
    local sum, total = path.sum, 0
    for _ = 1, CALLS do total = sum(total, 2, 3, 4, 5, 6) end
    return total == 20 * CALLS
  end,
  ["two structures"] = function(path)
    local add, total, step = path.add, {0.0, 0.0}, {1.0, 2.0}
    for _ = 1, CALLS do total = add(total, step) end
    return total[1] == CALLS and total[2] == 2 * CALLS
  end,
  ["callback"] = function(path)
    compared = 0
    path.call_back(path.compare, CALLS)
    return compared == CALLS
  end,
}

for case, loop in pairs(cases) do
  local best = {}
  for _ = 1, tonumber(bursts or 40) do
    for name, path in pairs(paths) do
      local start = os.clock()
      assert(loop(path), case .. "/" .. name)
      best[name] = math.min(best[name] or math.huge, os.clock() - start)
    end
  end
  for name, seconds in pairs(best) do print(case .. "/" .. name, seconds * 1e9 / CALLS) end
end
for name, binding in pairs(paths.compiled) do
  assert(ffi.is_compiled(binding) and not ffi.is_compiled(paths.generic[name]), name)
end
