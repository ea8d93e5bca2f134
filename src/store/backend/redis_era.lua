-- Take one step toward a new era: see redis_era.h.
--
-- KEYS: the era; then the roll, unless the era is another server's.
-- ARGV: the era as last seen or '', this server's name, 1 if it may be new to its clients or else 0,
--       the microseconds to stay closed after a loss, the milliseconds to keep the era.
-- Returns the time in microseconds, and the era as it now is or nil.

local CALLING = 'calling'
local TOKENS = 1000
local ROLL_MS = 60000

local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local era, roll = redis.call('GET', KEYS[1]), KEYS[2]
if (era or '') ~= ARGV[1] then
    return {now, era}
end

if not era then
    -- Each listener takes one token, as soon as this script has ended.
    local tokens = {}
    for i = 1, TOKENS do
        tokens[i] = ''
    end
    -- A user who may not set an expiry is refused before there is a list to leave behind.
    redis.call('PEXPIRE', roll, ROLL_MS)
    redis.call('RPUSH', roll, unpack(tokens))
    redis.call('PEXPIRE', roll, ROLL_MS)
    redis.call('LTRIM', roll, 0, TOKENS - 1)
    era = CALLING
else
    local lost = era ~= CALLING or ARGV[3] == '1'
    if era == CALLING then
        -- These two count and delete, with no more permissions than a bell needs.
        lost = redis.call('RPUSH', roll, '') <= TOKENS or lost
        redis.call('LTRIM', roll, 1, 0)
    end
    era = string.format('%.0f %.0f %s', lost and now + ARGV[4] or now, now, ARGV[2])
end
redis.call('SET', KEYS[1], era, 'PX', ARGV[5])
return {now, era}
