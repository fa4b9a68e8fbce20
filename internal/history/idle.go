package history

import (
	"cmp"
	"errors"
	"sync"
)

// idleReaders keeps readers between queries, since opening one costs more than
// a short query does.
type idleReaders struct {
	mu      sync.Mutex
	era     uint64 // a reader opened in an earlier one is not kept
	readers []*Reader
}

const maxIdleReaders = 8

func (p *idleReaders) take() (r *Reader, era uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.readers) - 1; last >= 0 {
		r, p.readers = p.readers[last], p.readers[:last]
	}
	return r, p.era
}

func (p *idleReaders) keep(r *Reader, era uint64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if era != p.era || len(p.readers) == maxIdleReaders {
		return false
	}
	p.readers = append(p.readers, r)
	return true
}

// Query is [DB.Read] with a reader that may have served other queries.
func (d *DB) Query(read func(*Reader) error) (err error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	r, era := d.idle.take()
	if r == nil {
		if r, err = d.newQueryReader(); err != nil {
			return err
		}
	}
	defer func() {
		if r.faulted || !d.idle.keep(r, era) {
			err = cmp.Or(err, r.close())
		}
	}()
	return read(r)
}

// queryFacts are what every query wants to know of a reader.
type queryFacts struct {
	last    uint64
	foreign bool
}

func (d *DB) newQueryReader() (*Reader, error) {
	r, err := d.newReader()
	if err != nil {
		return nil, err
	}
	applied, err := r.Applied()
	facts := &queryFacts{last: applied.Seq}
	err = cmp.Or(err, r.scan(key{spaceArrivals}, key{spaceArrivals}, func(key, []byte) (bool, error) {
		facts.foreign = true
		return false, nil
	}))
	if r.query = facts; err != nil {
		return nil, errors.Join(err, r.close())
	}
	return r, nil
}

// Last returns the seq of the last event that the reader of a query sees.
func (r *Reader) Last() uint64 { return r.query.last }

// AllLocal reports whether this engine wrote all that the reader of a query sees.
func (r *Reader) AllLocal() bool { return !r.query.foreign }

// DropReaders closes the readers that queries have left open, and has those in
// use closed when they finish. Until then they see, and pin, the files of the
// moment they were opened: call it after any write, and after a compaction that
// must remove files.
func (d *DB) DropReaders() {
	d.idle.mu.Lock()
	defer d.idle.mu.Unlock()
	for _, r := range d.idle.readers {
		_ = r.close() // it was kept only because it had no error
	}
	d.idle.era, d.idle.readers = d.idle.era+1, nil
}
