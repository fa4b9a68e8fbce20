package engine

import (
	"crypto/sha256"
	"reflect"
	"slices"
	"testing"
)

// FuzzIdentity adds the checksum itself, since no mutation would get past it.
func FuzzIdentity(f *testing.F) {
	file := NewIdentity().encode()
	f.Add(file[:len(file)-sha256.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		_, _ = decodeIdentity(body) // it must not panic
		sum := sha256.Sum256(body)
		id, err := decodeIdentity(slices.Concat(body, sum[:]))
		if err != nil {
			return
		}
		if again, err := decodeIdentity(id.encode()); err != nil || !reflect.DeepEqual(again, id) {
			t.Fatalf("%+v became %+v: %v", id, again, err)
		}
	})
}
