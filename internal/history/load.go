package history

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/codec"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

const (
	// shardRecords is how many heads one goroutine decodes at a time.
	shardRecords = 16 << 10
	// cachedHeads stay in the cache from one pass over them to the next.
	cachedHeads = 256
)

// Load fills an empty state from the snapshot.
func (d *DB) Load(s *state.State) error {
	applied := d.applied
	shards := make([]chan []*index.Head, (applied.Records+shardRecords-1)/shardRecords)
	for i := range shards {
		shards[i] = make(chan []*index.Head, 1)
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	group.Go(func() error {
		if err := d.Read(func(r *Reader) error { return r.loadRest(s, applied) }); err != nil {
			return err
		}
		s.Graph.Reserve(int(applied.Records))
		for _, shard := range shards {
			heads, ok := <-shard
			if !ok {
				return nil // its decoder reports why
			}
			for heads := range slices.Chunk(heads, cachedHeads) {
				for i, head := range heads {
					if !d.extent.holds(head) || head.Num != 0 && s.Graph.Owner(head.Num) != s.Graph.Records()+uint32(i)+1 {
						return d.damaged(fmt.Errorf("record %q does not match the list of versions", head.ID()))
					}
				}
				s.LoadHeads(heads)
			}
		}
		s.Loaded(applied.Progress)
		return nil
	})
	for i, shard := range shards {
		first := uint32(i)*shardRecords + 1
		group.Go(func() error {
			defer close(shard)
			return d.Read(func(r *Reader) error {
				heads, err := r.heads(first, min(shardRecords, applied.Records-first+1))
				if err == nil {
					shard <- heads
				}
				return err
			})
		})
	}
	return group.Wait()
}

func (r *Reader) heads(first, count uint32) ([]*index.Head, error) {
	heads := make([]*index.Head, 0, count)
	var decoder headDecoder
	err := r.scan(key{spaceHeads}, key{spaceHeads}.u32(first), func(k key, value []byte) (bool, error) {
		if len(k) != 5 || k.lastU32() != first+uint32(len(heads)) {
			return false, nil
		}
		head, err := decoder.decode(value)
		if err != nil {
			return false, r.db.damaged(fmt.Errorf("key %x: %w", k, err))
		}
		heads = append(heads, head)
		return len(heads) < cap(heads), nil
	})
	if err != nil || len(heads) < cap(heads) {
		return nil, r.missing(err, fmt.Errorf("record %d is missing", int(first)+len(heads)))
	}
	return heads, nil
}

// loadRest loads the tables, and numbers every version.
func (r *Reader) loadRest(s *state.State, applied Applied) error {
	err := r.scan(key{spaceTables}, key{spaceTables}, func(k key, value []byte) (bool, error) {
		if err := s.Tables.Load(k[1:], value); err != nil {
			return false, r.db.damaged(err)
		}
		return true, nil
	})
	if err != nil {
		return err
	}
	var records []uint32
	err = r.scan(key{spacePages}, key{spacePages}, func(_ key, value []byte) (bool, error) {
		in, record := codec.NewReader(value), int64(0)
		for in.More() {
			ref := commit.ReadRef(&in)
			records = records[:0]
			for range in.Count() {
				record += in.Int()
				in.Require(record > 0 && record <= int64(applied.Records))
				records = append(records, uint32(record))
			}
			if in.Require(len(records) > 0); in.Err() == nil {
				s.Graph.AddVersions(ref, records...)
			}
		}
		return true, r.decoded(&in)
	})
	if err != nil || s.Graph.Versions() != applied.Versions {
		return r.missing(err, errors.New("the list of versions is incomplete"))
	}
	return nil
}
