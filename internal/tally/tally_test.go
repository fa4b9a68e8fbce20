package tally

import "testing"

func TestBoundsAreInclusiveAndCumulative(t *testing.T) {
	var c Counter
	for _, value := range []uint64{0, 1, 2, 3, 4, 5, 1 << 24, 1<<24 + 1} {
		c.Add(value)
	}
	h := c.Histogram(2)
	if h.Count != 8 || h.Sum != 1<<24+8 {
		t.Errorf("count %d, sum %f", h.Count, h.Sum)
	}
	for bound, want := range map[float64]uint64{0.5: 2, 1: 3, 2: 5, 4: 6, 1 << 22: 6, 1 << 23: 7} {
		if got := h.AtMost[bound]; got != want {
			t.Errorf("at most %v: %d, want %d", bound, got, want)
		}
	}
}
