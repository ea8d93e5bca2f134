-- Swap every cell or none.
--
-- KEYS: the cells, then the bells to ring, then perhaps the slowest round trip.
-- ARGV: the size of a stamp, the number of cells, the number of bells, a round trip to make known
--       or 0, then for each cell: 1 if it was last seen present or else 0, the stamp seen,
--       the milliseconds to keep the new value (0 to only check), and that value.
-- Returns the time, the slowest round trip and when that was made known, in microseconds. Then, for
-- each cell that is not as seen, its index from 0 and its value or nil; if there is any such cell,
-- none was changed.

local BELL_MS = 60000
local SLOWEST_MS = 10000

local stamp_size, cells, bells = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]

local slowest_key = KEYS[cells + bells + 1]
local known = slowest_key and redis.call('GET', slowest_key)
local slowest, slowest_at = 0, 0
if known then
    local length, since = known:match('(%d+) (%d+)')
    slowest, slowest_at = tonumber(length) or 0, tonumber(since) or 0
end
if slowest_key and ARGV[4] ~= '0' then
    local own = tonumber(ARGV[4])
    -- Others yield for a while from that time, and must all come back together to leave a gap.
    local is_news = math.abs(now - slowest_at) > 3 * slowest or own > 2 * slowest
    if is_news and own > 0.75 * slowest then
        redis.call('SET', slowest_key, string.format('%s %.0f', ARGV[4], now), 'PX', SLOWEST_MS)
    end
end

local reply = {now, slowest, slowest_at}
for i = 1, cells do
    local value = redis.call('GET', KEYS[i])
    local seen = ARGV[4 * i + 1] == '1' and ARGV[4 * i + 2]
    if (value and value:sub(1, stamp_size)) ~= seen then
        reply[#reply + 1] = i - 1
        reply[#reply + 1] = value
    end
end
if #reply > 3 then
    return reply
end

-- Redis undoes nothing when a command is refused, so the bells, which do no harm, go first.
-- A user who may not set an expiry is refused before there is one to leave behind.
for i = cells + 1, cells + bells do
    redis.call('PEXPIRE', KEYS[i], BELL_MS)
    redis.call('RPUSH', KEYS[i], '')
    redis.call('PEXPIRE', KEYS[i], BELL_MS)
    redis.call('LTRIM', KEYS[i], 0, 0)
end
for i = 1, cells do
    if ARGV[4 * i + 3] ~= '0' then
        redis.call('SET', KEYS[i], ARGV[4 * i + 4], 'PX', ARGV[4 * i + 3])
    end
end
return reply
