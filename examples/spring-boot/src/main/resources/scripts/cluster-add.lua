-- KEYS[1] is the filter, and ARGV are the items. A refused add stops the script with its error.
local added
for _, item in ipairs(ARGV) do
  added = redis.call('BF.ADD', KEYS[1], item)
end
return added
