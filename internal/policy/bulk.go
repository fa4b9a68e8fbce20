package policy

import (
	"slices"
	"time"

	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/table"
)

// BulkRevocation is the payload of the operation of that name.
type BulkRevocation struct {
	Count int `json:"count"`
}

// bulkUse is one profile's confirmed bulk revocations.
type bulkUse struct {
	Total    int
	LastHour []int64
}

func (u bulkUse) within(now int64) []int64 {
	first, _ := slices.BinarySearch(u.LastHour, now-int64(time.Hour)+1)
	return slices.Clip(u.LastHour[first:])
}

func (r *Registry) applyBulk(j *table.Journal, e *commit.Event) {
	use, _ := r.bulk.Get(e.Header.Actor.Profile)
	r.bulk.Set(j, e.Header.Actor.Profile, bulkUse{use.Total + 1, append(use.within(e.Header.Time), e.Header.Time)})
}

// BulkWait returns how long a profile must wait for its next bulk revocation.
func (r *Registry) BulkWait(profile string, now int64) time.Duration {
	use, _ := r.bulk.Get(profile)
	recent, allowed := use.within(now), r.Current().BulkPerHour
	switch {
	case profile == Operator || len(recent) < allowed:
		return 0
	case allowed == 0:
		return time.Hour
	default:
		return time.Duration(recent[len(recent)-allowed]-now) + time.Hour
	}
}

// BulkTotal counts the bulk revocations that were ever confirmed here.
func (r *Registry) BulkTotal() (total int) {
	for _, use := range r.bulk.All() {
		total += use.Total
	}
	return total
}
