-- KEYS[1] is the filter, and ARGV[1] the item.
return redis.call('BF.EXISTS', KEYS[1], ARGV[1])
