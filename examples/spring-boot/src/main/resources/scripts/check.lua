-- KEYS[1] is the filter, and KEYS[2] the item.
return redis.call('BF.EXISTS', KEYS[1], KEYS[2])
