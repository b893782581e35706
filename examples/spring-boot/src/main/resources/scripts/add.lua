-- KEYS are the items, and ARGV[1] is the filter.
local added
for _, item in ipairs(KEYS) do
  added = redis.call('BF.ADD', ARGV[1], item)
end
return added
