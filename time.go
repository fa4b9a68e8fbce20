package premise

import (
	"math"
	"time"
)

// Unix nanoseconds end in 2262, but people write 2999 or 9999 for "far off". So
// from farTime on, a stored time counts microseconds. Order is kept.
var (
	farTime   = time.Date(2250, 1, 1, 0, 0, 0, 0, time.UTC)
	farNanos  = farTime.UnixNano()
	endOfTime = time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC) // RFC 3339 stops short of it
)

// nanos returns a time as the store keeps it. The zero time is 0, any other
// before 1970 is 1, and any after 9999 is the largest number.
func nanos(t time.Time) int64 {
	switch {
	case t.IsZero():
		return 0
	case t.Unix() < 0:
		return 1
	case t.Before(farTime):
		return max(t.UnixNano(), 1)
	case t.Before(endOfTime):
		return farNanos + (t.UnixMicro() - farTime.UnixMicro())
	default:
		return math.MaxInt64
	}
}

// timeOf is the inverse of nanos.
func timeOf(nanos int64) time.Time {
	switch {
	case nanos == 0:
		return time.Time{}
	case nanos < farNanos:
		return time.Unix(0, nanos).UTC()
	default:
		return time.UnixMicro(min(farTime.UnixMicro()+(nanos-farNanos), endOfTime.UnixMicro()-1)).UTC()
	}
}
