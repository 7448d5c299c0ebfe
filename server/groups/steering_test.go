package groups

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSchedulesFollowTheWallClock(t *testing.T) {
	for _, c := range []struct {
		days, from, to string
		at             map[string]bool // in UTC; Berlin is 1 hour ahead until 28 March 2027, and then 2
	}{
		{"Mon - Fri", "8:00", "6 PM", map[string]bool{
			"2027-03-26 06:59": false, "2027-03-26 07:00": true, "2027-03-26 16:59": true, "2027-03-26 17:00": false,
			"2027-03-27 12:00": false, "2027-03-29 06:00": true, "2027-03-29 16:00": false,
		}},
		{"friday", "22:00", "02:00", map[string]bool{"2027-03-26 00:30": false, "2027-03-26 21:00": true, "2027-03-27 00:59": true, "2027-03-27 01:00": false}},
		{"sat-sun", "00:00", "24:00", map[string]bool{"2027-03-26 22:59": false, "2027-03-26 23:00": true, "2027-03-28 21:59": true, "2027-03-28 22:00": false}},
	} {
		s := Schedule{Min: 1, Days: make([]Days, 1)}
		require.NoError(t, s.Days[0].UnmarshalText([]byte(c.days)))
		require.NoError(t, s.From.UnmarshalText([]byte(c.from)))
		require.NoError(t, s.To.UnmarshalText([]byte(c.to)))
		require.NoError(t, s.TimeZone.UnmarshalText([]byte("Europe/Berlin")))
		for moment, want := range c.at {
			now, err := time.Parse("2006-01-02 15:04", moment)
			require.NoError(t, err)
			assert.Equal(t, want, s.holds(now), "%s at %s", c.days, moment)
		}
	}
}

func TestScheduleErrorsQuoteTheValue(t *testing.T) {
	assert.ErrorContains(t, new(Days).UnmarshalText([]byte("t")), `"t" is not a day`)
	assert.ErrorContains(t, new(Clock).UnmarshalText([]byte("8")), `"8" is not a time of day`)
	assert.ErrorContains(t, new(TimeZone).UnmarshalText([]byte("Local")), `"Local" is not a time zone`)
}
