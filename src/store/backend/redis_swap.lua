-- Swap every cell or none.
--
-- KEYS: the cells, then the bells to ring.
-- ARGV: the size of a stamp, the number of cells, the number of bells, then for each cell:
--       1 if it was last seen present or else 0, the stamp seen,
--       the milliseconds to keep the new value (0 to only check), and that value.
-- Returns the time in microseconds. Then, for each cell that is not as seen, its index from 0 and
-- its value or nil; if there is any such cell, nothing was changed.

local BELL_MS = 60000

local stamp_size, cells, bells = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local time = redis.call('TIME')
local reply = {time[1] * 1000000 + time[2]}

for i = 1, cells do
    local value = redis.call('GET', KEYS[i])
    local seen = ARGV[4 * i] == '1' and ARGV[4 * i + 1]
    if (value and value:sub(1, stamp_size)) ~= seen then
        reply[#reply + 1] = i - 1
        reply[#reply + 1] = value
    end
end
if #reply > 1 then
    return reply
end

-- Redis undoes nothing when a command is refused, so the bells, which do no harm, go first.
for i = cells + 1, cells + bells do
    redis.call('RPUSH', KEYS[i], '')
    redis.call('PEXPIRE', KEYS[i], BELL_MS)
    redis.call('LTRIM', KEYS[i], 0, 0)
end
for i = 1, cells do
    if ARGV[4 * i + 2] ~= '0' then
        redis.call('SET', KEYS[i], ARGV[4 * i + 3], 'PX', ARGV[4 * i + 2])
    end
end
return reply
