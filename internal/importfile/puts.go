package importfile

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	batchBytes = 256 << 10 // stays in a core's cache between splitting and decoding
	maxBatches = 8         // one splitter cannot keep more busy
)

// readPuts splits on the calling goroutine and decodes on others.
func readPuts(records *splitter, opts Options) (*File, error) {
	type result struct {
		puts []Put
		err  error
	}
	var (
		results  []*result
		failed   atomic.Bool
		decoding sync.WaitGroup
	)
	idle := make(chan *batch, min(runtime.GOMAXPROCS(0)+2, maxBatches))
	for range cap(idle) {
		idle <- new(batch)
	}
	for !records.done && !failed.Load() {
		b, r := <-idle, new(result)
		b.load(records)
		results = append(results, r)
		decoding.Go(func() {
			if r.puts, r.err = b.decode(opts.IgnoreFields); r.err != nil {
				failed.Store(true)
			}
			idle <- b
		})
		opts.Progress(records.count)
	}
	decoding.Wait()

	file := new(File)
	for _, r := range results {
		if r.err != nil {
			return nil, r.err
		}
		file.parts = append(file.parts, r.puts)
	}
	if records.err != nil {
		return nil, records.err
	}
	return file, nil
}

// batch is a run of records on its way to being decoded. Its memory is reused.
type batch struct {
	text    []byte
	records []record
	scanner scanner
}

func (b *batch) load(from *splitter) {
	b.text, b.records = b.text[:0], b.records[:0]
	for ; !from.done && len(b.text) < batchBytes; from.next() {
		r, start := from.record, len(b.text)
		b.text = append(b.text, r.text...)
		r.text = b.text[start:]
		b.records = append(b.records, r)
	}
}

func (b *batch) decode(ignore []string) ([]Put, error) {
	puts := make([]Put, len(b.records))
	for i, r := range b.records {
		put := &puts[i]
		if err := r.drop(ignore); err != nil {
			return nil, err
		}
		if !b.scanner.scan(r.text, put) {
			*put = Put{}
			if err := decode(r, put); err != nil {
				return nil, err
			}
		}
		put.Line = r.line
	}
	return puts, nil
}
