package wal

import (
	"cmp"
	"math"
	"os"
)

// Trim is called once a snapshot holds every record through the given one. It
// advances the high-water mark and unlinks the segments that hold no later record.
func (l *Log) Trim(through Position) error {
	return l.giveUp(through, func() error { return l.dropSegments(through, 0) })
}

// Cut makes the appended records durable and starts a new segment. It returns
// the last position before that segment, for which Purge has nothing to rewrite.
func (l *Log) Cut() (Position, error) {
	last := Position(l.appended.Load())
	if err := l.Wait(last); err != nil {
		return 0, err
	}
	return l.sealThrough(math.MaxUint64)
}

// Purge is Trim for erasure: when it returns nil, no file in the directory has
// a byte of any record through the given one, or of any set-aside tail. Later
// records survive, and writers go on meanwhile.
func (l *Log) Purge(through Position) error {
	return l.giveUp(through, func() error {
		if _, err := l.sealThrough(through); err != nil {
			return err
		}
		if err := l.dropSegments(through, through); err != nil {
			return err
		}
		if err := l.blankOldest(through); err != nil {
			return err
		}
		// Open removed any temporary files, and a failed write stops the log.
		found, err := l.dir.list()
		if err != nil {
			return err
		}
		return l.dir.removeAll(found.torn...)
	})
}

// giveUp runs remove, alone, once the records through the given one are durable.
func (l *Log) giveUp(through Position, remove func() error) error {
	l.trimming.Lock()
	defer l.trimming.Unlock()
	if err := cmp.Or(l.Wait(through), l.Err()); err != nil {
		return err
	}
	err := remove()
	if err == nil {
		return nil
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.fail(err)
}

// sealThrough rolls if the last segment holds p or an earlier record, and
// returns the durable position at that moment.
func (l *Log) sealThrough(p Position) (Position, error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	if err := l.Err(); err != nil || !l.writer.active.holdsAnyThrough(p) {
		return l.Durable(), err
	}
	if err := l.writer.roll(); err != nil {
		return 0, l.fail(err)
	}
	return l.Durable(), l.fail(l.recordRolls(l.Durable()))
}

// dropSegments unlinks the sealed segments with no record after through, and
// raises the base to at least base. The mark goes first, so that recovery can
// finish the job.
func (l *Log) dropSegments(through, base Position) error {
	var paths []string
	err := l.updateMark(func(m *mark) {
		for len(l.sealed) > 0 && l.sealed[0].upTo <= through {
			oldest := l.sealed[0]
			l.sealed = l.sealed[1:]
			paths = append(paths, l.dir.segmentPath(oldest.first))
			m.FirstSegment, base = oldest.next, max(base, oldest.upTo)
		}
		m.Base = max(m.Base, base)
	})
	if err != nil {
		return err
	}
	return l.dir.removeAll(paths...)
}

// blankOldest rewrites the one segment that can hold records on both sides of
// through, with the earlier ones emptied. They are behind the base by now, so
// nothing reads them.
func (l *Log) blankOldest(through Position) error {
	var oldest segment
	l.marking.Lock()
	if len(l.sealed) > 0 {
		oldest = l.sealed[0]
	}
	l.marking.Unlock()
	if !oldest.holdsAnyThrough(through) {
		return nil
	}
	path := l.dir.segmentPath(oldest.first)
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var blanked []byte
	for offset := 0; offset < len(data); {
		e, ok := decodeEntry(data[offset:])
		if !ok {
			return damage(path, offset, "the entry fails its checksum")
		}
		blanked = appendSized(blanked, blankFrame(e, through))
		offset += e.size
	}
	return l.dir.WriteFile(path, blanked)
}

func blankFrame(e entry, through Position) []byte {
	frame, kept := make([]byte, headerSize), e.body
	if e.kind == kindGroup {
		for p := e.position; p <= through && len(kept) > 0; p++ {
			_, kept, _ = cutSized(kept)
			frame = appendSized(frame, nil)
		}
	} else if e.position <= through {
		kept = nil
	}
	frame = append(frame, kept...)
	e.seal(frame)
	return frame
}
