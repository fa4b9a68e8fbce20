package history

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// dawdlingDisk gives a compaction time to run during the last step of an open.
type dawdlingDisk struct{ vfs.FS }

func (d dawdlingDisk) RemoveAll(name string) error {
	time.Sleep(200 * time.Millisecond)
	return d.FS.RemoveAll(name)
}

func TestDamageThatOnlyACompactionMeetsDoesNotRefuseAnOpen(t *testing.T) {
	dir := t.TempDir()
	succeed := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	created, err := Open(dir, Create, nil)
	succeed(err)
	succeed(created.Close())
	backlog, err := pebble.Open(dir, &pebble.Options{DisableAutomaticCompactions: true, DisableWAL: true, FS: disk{FS: vfs.Default}, Logger: created.fault})
	succeed(err)
	writeTable := func() { succeed(backlog.Set(key{0xff}, nil, pebble.NoSync), backlog.Flush()) }
	sink := func() { succeed(backlog.Compact(t.Context(), key{0}, key{0xff, 0}, false)) }
	sink()
	writeTable()
	sink() // to lie beside the table that an open reads
	tables, err := filepath.Glob(filepath.Join(dir, "*"+tableSuffix))
	for range 8 {
		writeTable()
	}
	succeed(err, backlog.Close())
	damaged := tables[len(tables)-1]
	content, err := os.ReadFile(damaged)
	succeed(err, os.WriteFile(damaged, make([]byte, len(content)), 0o600))

	d, err := Open(dir, ReadWrite, dawdlingDisk{vfs.Default})
	succeed(err)
	defer d.Close()
	<-d.fault.raised
	if damage, ok := errors.AsType[*DamageError](d.Err()); !ok || damage.Path != damaged {
		t.Fatalf("got %v, want the damage of %s", d.Err(), damaged)
	}
}
