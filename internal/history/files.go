package history

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/record"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const tableSuffix = ".sst"

// ErrMissing is the damage of a file that is not there.
var ErrMissing = errors.New("it is missing")

// Inspect opens a history read-only. If that fails, it names the file at fault,
// which Pebble's own errors mostly do not.
func Inspect(dir string, disk vfs.FS) (*DB, error) {
	db, err := Open(dir, ReadOnly, disk)
	if err != nil {
		return nil, cmp.Or(diagnose(dir, cmp.Or(disk, vfs.Default), err), err)
	}
	return db, nil
}

// misfitTable matches the only account that Pebble gives of a table that is
// missing or has another size.
var misfitTable = regexp.MustCompile(`L\d: (\d+): (object size mismatch|file \S+ .*unknown to the objstorage provider)`)

// diagnose returns nil if it finds no file to blame, as after an I/O error.
func diagnose(dir string, disk vfs.FS, failure error) error {
	found, err := pebble.Peek(dir, disk)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &DamageError{dir, ErrMissing}
	case err != nil:
		return nil //nolint:nilerr // the caller has the failure to report
	case !found.Exists:
		return &DamageError{disk.PathJoin(dir, "marker.manifest.*"), ErrMissing}
	case found.FormatMajorVersion == pebble.FormatDefault:
		return &DamageError{disk.PathJoin(dir, "marker.format-version.*"), ErrMissing}
	}
	manifest, err := readFile(disk, found.ManifestFilename)
	if errors.Is(err, fs.ErrNotExist) {
		return &DamageError{found.ManifestFilename, ErrMissing}
	}
	if table := misfitTable.FindStringSubmatch(failure.Error()); table != nil {
		path := disk.PathJoin(dir, table[1]+tableSuffix)
		if err == nil && !wellFormedManifest(manifest) {
			return &DamageError{found.ManifestFilename, fmt.Errorf("what can be read of it does not match %s", path)}
		}
		return &DamageError{path, fmt.Errorf("it is missing, or not of the size that %s gives", found.ManifestFilename)}
	}
	if options, err := readFile(disk, found.OptionsFilename); err == nil && defaultOptions().CheckCompatibility(dir, string(options)) != nil {
		return &DamageError{found.OptionsFilename, errors.New("it cannot be parsed; it holds no data, and the store opens without it")}
	}
	if damage, ok := errors.AsType[*DamageError](failure); ok && damage.Path == dir {
		return &DamageError{found.ManifestFilename, damage.Err}
	}
	return nil
}

// Behind explains a history that ends before the log begins.
func (d *DB) Behind(reason string) error {
	found, err := pebble.Peek(d.dir, d.options.FS)
	if err != nil {
		return err
	}
	return &DamageError{found.ManifestFilename, fmt.Errorf("it has lost its end, or is an older copy: %s", reason)}
}

// CheckFiles reads the manifest and every block of every table from the disk.
// Reads of keys do not: they skip what is cached or overwritten.
func (d *DB) CheckFiles(ctx context.Context) error {
	return d.using(func(db *pebble.DB) error {
		tables, err := d.liveTables(db)
		for _, path := range tables {
			if err = cmp.Or(ctx.Err(), d.checkTable(db, path)); err != nil {
				break
			}
		}
		if err != nil || d.options.ReadOnly { // a crash may have torn the manifest, and opening it to write mends that
			return err
		}
		return d.checkManifest(db)
	})
}

func (d *DB) liveTables(db *pebble.DB) (paths []string, err error) {
	levels, err := db.SSTables()
	for _, table := range slices.Concat(levels...) {
		paths = append(paths, d.options.FS.PathJoin(d.dir, table.BackingSSTNum.String()+tableSuffix))
	}
	return paths, err
}

func (d *DB) checkTable(db *pebble.DB, path string) error {
	data, err := readFile(d.options.FS, path)
	if errors.Is(err, fs.ErrNotExist) {
		if live, err := d.liveTables(db); !slices.Contains(live, path) {
			return err // a compaction has just replaced it
		}
		return &DamageError{path, ErrMissing}
	} else if err != nil {
		return err
	}
	table, err := sstable.NewMemReader(data, d.options.MakeReaderOptions())
	if err == nil {
		err = errors.Join(table.ValidateBlockChecksums(), table.Close())
	}
	if err != nil {
		return &DamageError{path, err}
	}
	return nil
}

func (d *DB) checkManifest(db *pebble.DB) error {
	var last error
	var lastSeen []byte
	for d.Err() == nil { // a failed write may have torn it
		found, err := pebble.Peek(d.dir, d.options.FS)
		if err != nil {
			return err
		}
		var data []byte
		damage := &DamageError{d.options.FS.PathJoin(d.dir, "marker.manifest.*"), ErrMissing}
		if found.Exists {
			damage = &DamageError{found.ManifestFilename, errors.New("it is missing, or fails its checksum")}
			if data, err = readFile(d.options.FS, damage.Path); len(data) > 0 && wellFormedManifest(data) || err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if last != nil && last.Error() == damage.Error() && bytes.Equal(data, lastSeen) {
			return damage
		}
		last, lastSeen = damage, data
		db.Metrics() // waits for a write of the manifest that is under way
	}
	return nil
}

func wellFormedManifest(data []byte) bool {
	records := record.NewReader(bytes.NewReader(data), 0)
	for {
		next, err := records.Next()
		if err != nil {
			return errors.Is(err, io.EOF)
		}
		if _, err := io.Copy(io.Discard, next); err != nil {
			return false
		}
	}
}

func readFile(disk vfs.FS, path string) ([]byte, error) {
	file, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

func defaultOptions() *pebble.Options {
	options := new(pebble.Options)
	options.EnsureDefaults()
	return options
}
