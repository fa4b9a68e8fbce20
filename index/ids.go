package index

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"slices"
	"sync/atomic"
)

// idTable finds a head by id, for any number of readers beside one writer.
// General concurrent maps box each entry; here a slot points straight at the
// head, which saves a cache miss on every read and 24 bytes on every record.
type idTable struct {
	seed    maphash.Seed
	buckets atomic.Pointer[[]bucket]
	_       [64]byte
	used    int // slots, counting those emptied by a rollback
}

const (
	bucketSlots = 7
	slotsPerTen = 8 // the table is rebuilt when fuller than this
	eachByte    = 0x0101010101010101
)

// bucket is one cache line. Slots fill in order, and byte i of tags holds
// seven bits of the hash of slot i under a set top bit.
type bucket struct {
	tags  atomic.Uint64
	slots [bucketSlots]atomic.Pointer[Head]
}

func tagOf(hash uint64) uint64 { return hash>>57 | 0x80 }

// matches sets the top bit of each byte of tags that may equal tag.
func matches(tags, tag uint64) uint64 {
	diff := tags ^ tag*eachByte
	return (diff - eachByte) &^ diff & (0x80 * eachByte)
}

func filled(tags uint64) int { return bits.Len64(tags) / 8 }

func (t *idTable) init() {
	t.seed = maphash.MakeSeed()
	t.buckets.Store(&[]bucket{{}})
}

func (t *idTable) find(id string) *Head {
	head, _ := t.locate(id)
	return head
}

func (t *idTable) locate(id string) (*Head, *atomic.Pointer[Head]) {
	hash := maphash.String(t.seed, id)
	buckets := *t.buckets.Load()
	for i := hash; ; i++ {
		b := &buckets[i&uint64(len(buckets)-1)]
		tags := b.tags.Load()
		for m := matches(tags, tagOf(hash)); m != 0; m &= m - 1 {
			slot := &b.slots[bits.TrailingZeros64(m)/8]
			if head := slot.Load(); head != nil && head.is(id) {
				return head, slot
			}
		}
		if filled(tags) < bucketSlots {
			return nil, nil
		}
	}
}

func (t *idTable) replace(old, next *Head) {
	_, slot := t.locate(old.ID())
	slot.Store(next)
}

// insert adds heads to some buckets, which have room.
func (t *idTable) insert(buckets []bucket, heads []*Head) {
	var hashes [warmStride]uint64
	for heads := range slices.Chunk(heads, warmStride) {
		for i, head := range heads {
			hashes[i] = maphash.String(t.seed, head.ID())
		}
		warmBuckets(buckets, hashes[:len(heads)])
		for i, head := range heads {
			t.place(buckets, head, hashes[i])
		}
	}
}

func (t *idTable) place(buckets []bucket, head *Head, hash uint64) {
	for i := hash; ; i++ {
		b := &buckets[i&uint64(len(buckets)-1)]
		tags := b.tags.Load()
		if slot := filled(tags); slot < bucketSlots {
			b.slots[slot].Store(head)
			b.tags.Store(tags | tagOf(hash)<<(8*slot))
			t.used++
			return
		}
	}
}

func capacity(buckets int) int { return buckets * bucketSlots * slotsPerTen / 10 }

func (t *idTable) fits(more int) bool { return t.used+more <= capacity(len(*t.buckets.Load())) }

// rebuild replaces the table with one that has room for size heads. A reader
// still in the old one read its seq earlier, and finds all that it may see.
func (t *idTable) rebuild(size int, heads iter.Seq[*Head]) {
	count := 1
	for capacity(count) < size+size/16 {
		count *= 2
	}
	buckets := make([]bucket, count)
	t.used = 0
	stride := make([]*Head, 0, warmStride)
	for head := range heads {
		if stride = append(stride, head); len(stride) == warmStride {
			t.insert(buckets, stride)
			stride = stride[:0]
		}
	}
	t.insert(buckets, stride)
	t.buckets.Store(&buckets)
}
