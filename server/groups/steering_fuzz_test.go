package groups

import (
	"math/bits"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A schedule holds for its length on each of its days, and begins at its time.
func FuzzSchedule(f *testing.F) {
	f.Add("mon-fri", "08:00", "6 PM")
	f.Add("Friday – Mon", "22:30", "6:00:00")
	f.Add("sun", "24:00", "12am")
	f.Fuzz(func(t *testing.T, days, from, to string) {
		s := Schedule{Days: make([]Days, 1), TimeZone: TimeZone{time.UTC}}
		if s.Days[0].UnmarshalText([]byte(days)) != nil || s.From.UnmarshalText([]byte(from)) != nil || s.To.UnmarshalText([]byte(to)) != nil {
			return
		}
		const day = 24 * 60
		require.True(t, 0 < s.Days[0] && s.Days[0] < 1<<7 && 0 <= min(s.From, s.To) && max(s.From, s.To) < day)
		sunday, held := time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC), 0
		for minute := range 7 * day {
			holds := s.holds(sunday.Add(time.Duration(minute) * time.Minute))
			if holds {
				held++
			}
			if minute%day == int(s.From) {
				require.Equal(t, s.Days[0]&(1<<(minute/day)) != 0, holds)
			}
		}
		require.Equal(t, bits.OnesCount8(uint8(s.Days[0]))*(int(s.To-s.From+day-1)%day+1), held)
	})
}
