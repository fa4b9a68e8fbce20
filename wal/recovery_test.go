package wal

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// logImages returns a log of the given length as a crash, less its padding,
// and as Close leave it.
func logImages(t *testing.T, last Position) (killed, closed image) {
	dir := t.TempDir()
	l := openSmall(t, dir, 0)
	fill(t, l, last)
	killed = readImage(t, dir).unpadded()
	check(t, l.Close())
	return killed, readImage(t, dir)
}

func killedAt(t *testing.T, last Position) image {
	killed, _ := logImages(t, last)
	return killed
}

func TestRecovers(t *testing.T) {
	entrySize := sizedLen(headerSize + sizedLen(len(recordAt(1))))
	lastEntry := func(change func(tail []byte) []byte) func(*testing.T) image {
		return func(t *testing.T) image {
			img := killedAt(t, 3)
			data := img[img.segment(-1)]
			keep := len(data) - entrySize
			img[img.segment(-1)] = append(data[:keep], change(data[keep:])...)
			return img
		}
	}
	for name, c := range map[string]struct {
		build       func(*testing.T) image
		after, want Position
		torn        bool
	}{
		"clean log":        {build: func(t *testing.T) image { _, img := logImages(t, 20); return img }, after: 3, want: 20},
		"killed log":       {build: func(t *testing.T) image { return killedAt(t, 20) }, want: 20},
		"entry cut short":  {build: lastEntry(func(b []byte) []byte { return b[:len(b)-1] }), want: 2, torn: true},
		"only zeros":       {build: lastEntry(func(b []byte) []byte { return make([]byte, len(b)) }), want: 2},
		"entry garbled":    {build: lastEntry(func(b []byte) []byte { b[40] ^= 1; return b }), want: 2, torn: true},
		"unfinished birth": {build: func(*testing.T) image { return image{"00000000000000000001": nil, "MARK.x.tmp": {1}} }},
		"big record without its end": {want: 6, torn: true, build: func(t *testing.T) image {
			dir := t.TempDir()
			l := openSmall(t, dir, 0)
			fill(t, l, 6)
			mark := readImage(t, dir)[markName]
			fill(t, l, 7)
			img := readImage(t, dir)
			img[markName] = mark
			delete(img, img.segment(-1))
			return img
		}},
		"interrupted trim": {after: 15, want: 20, build: func(t *testing.T) image {
			dir := t.TempDir()
			l := openSmall(t, dir, 0)
			fill(t, l, 20)
			before := readImage(t, dir)
			check(t, l.Trim(15))
			img := readImage(t, dir)
			img[before.segment(0)], img["x.tmp"] = []byte("litter"), []byte("litter")
			return img
		}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := c.build(t).write(t)
			l := openSmall(t, dir, c.after)
			aside, torn := l.TornTail()
			if l.Durable() != c.want || torn != c.torn {
				t.Fatalf("recovered through %d, torn %v; want %d, %v", l.Durable(), torn, c.want, c.torn)
			}
			if data, _ := os.ReadFile(aside); torn && len(data) < entrySize-1 {
				t.Errorf("set aside only %d bytes", len(data))
			}
			if readImage(t, dir).holds([]byte("litter")) {
				t.Error("leftover files were kept")
			}
			fill(t, l, 25)
			check(t, l.Close())
			if got := openSmall(t, dir, c.after).Durable(); got != 25 {
				t.Errorf("the repaired log ends at %d, want 25", got)
			}
		})
	}
}

func TestRefuses(t *testing.T) {
	const last = 20
	remove := func(i int) func(image) string {
		return func(img image) string { name := img.segment(i); delete(img, name); return name }
	}
	for name, c := range map[string]struct {
		closed bool
		after  Position
		harm   func(image) (file string)
	}{
		"bad entry before a good one": {harm: func(img image) string {
			img[img.segment(-1)][0] ^= 0x80
			return img.segment(-1)
		}},
		"bad entry in an earlier segment": {harm: func(img image) string {
			img[img.segment(0)] = append(img[img.segment(0)], 0)
			return img.segment(0)
		}},
		"entry out of order": {harm: func(img image) string {
			img[img.segment(-1)] = bytes.Repeat(img[img.segment(-1)], 2)
			return img.segment(-1)
		}},
		"entry from another log": {harm: func(img image) string {
			img[img.segment(1)] = killedAt(t, last)[img.segment(1)]
			return img.segment(1)
		}},
		"missing first segment":  {harm: remove(0)},
		"missing middle segment": {harm: remove(1)},
		"missing last segment":   {harm: remove(-1)},
		"end before the high-water mark": {closed: true, harm: func(img image) string {
			data := img[img.segment(-1)]
			data[len(data)-1] ^= 1
			return img.segment(-1)
		}},
		"end before the snapshot": {after: last + 1, harm: func(img image) string { return img.segment(-1) }},
		"base after the snapshot": {after: 3, harm: func(img image) string {
			dir := img.write(t)
			check(t, openSmall(t, dir, 0).Trim(15))
			clear(img)
			maps.Copy(img, readImage(t, dir))
			return markName
		}},
		"missing mark": {harm: func(img image) string { delete(img, markName); return markName }},
		"garbled mark": {harm: func(img image) string { img[markName][40] ^= 1; return markName }},
		"START file": {harm: func(img image) string {
			name := img.segment(2) + ".START"
			img[name] = nil
			return name
		}},
	} {
		t.Run(name, func(t *testing.T) {
			img, closed := logImages(t, last)
			if c.closed {
				img = closed
			}
			file := c.harm(img)
			dir := img.write(t)
			_, err := Open(dir, true, c.after, Options{}, ignore)
			for _, err := range []error{err, scanDir(dir, c.after, ignore)} {
				if !isDamage(err) || !strings.Contains(err.Error(), file) {
					t.Errorf("got %v, want damage naming %s", err, file)
				}
			}
			if !maps.EqualFunc(img, readImage(t, dir), bytes.Equal) {
				t.Error("a refused open changed a file")
			}
		})
	}
}

func isDamage(err error) bool {
	_, ok := errors.AsType[*DamageError](err)
	return ok
}

func TestMissingLogIsDamageUnlessCreating(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "wal")
	if _, err := Open(dir, false, 0, Options{}, ignore); !isDamage(err) {
		t.Fatalf("got %v, want damage", err)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Fatal("a refused open made the directory")
	}
	l := openSmall(t, dir, 40)
	fill(t, l, 43)
	check(t, l.Close())
	if got := openSmall(t, dir, 40).Durable(); got != 43 {
		t.Errorf("the log ends at %d, want 43", got)
	}
}

func TestEveryFlipAndCutOfAClosedLogIsNoticed(t *testing.T) {
	_, img := logImages(t, 9)
	dir := img.write(t)
	for name, data := range img {
		path := filepath.Join(dir, name)
		for i := range data {
			flipped := bytes.Clone(data)
			flipped[i] ^= 1 << (i % 8)
			for _, harmed := range [][]byte{flipped, data[:i]} {
				check(t, os.WriteFile(path, harmed, 0o600))
				var last Position
				if err := scanDir(dir, 0, inOrder(&last)); !isDamage(err) {
					t.Fatalf("%s, byte %d: got %v, want damage", name, i, err)
				}
			}
		}
		check(t, os.WriteFile(path, data, 0o600))
	}
}

func TestTornRecordThatQuotesAnotherLogIsStillTorn(t *testing.T) {
	other, dir := killedAt(t, 1), t.TempDir()
	l := openSmall(t, dir, 0)
	check(t, l.Wait(l.Append(other[other.segment(0)], []byte("end"))))
	img := readImage(t, dir).unpadded()
	data := img[img.segment(0)]
	img[img.segment(0)] = data[:len(data)-1]
	if _, torn := openSmall(t, img.write(t), 0).TornTail(); !torn {
		t.Error("no torn tail was reported")
	}
}
