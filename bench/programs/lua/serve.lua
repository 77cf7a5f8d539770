-- Usage: lua serve.lua SCRIPT...  For each line of input, which is a seed, runs one round of every
-- script and prints one line.
local folder = arg[0]:match("^(.-)[^/]*$")
local rounds = {}
for i, name in ipairs(arg) do rounds[i] = dofile(folder .. name .. ".lua") end
for seed in io.lines() do
  math.randomseed(math.tointeger(seed))
  for _, round in ipairs(rounds) do io.write(table.concat({ round() }, " "), " ") end
  print()
  io.flush()
end
