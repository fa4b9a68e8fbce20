package index

import (
	"unsafe"

	"github.com/premise/premise/internal/commit"
)

// A head's id is in the same allocation, straight after its fields. An id
// behind a pointer cost every read another cache miss, in memory thinly spread
// among the contents, and made Get three times slower. This file holds all the
// unsafe code that it takes.

const (
	shortID = 12
	word    = 8
)

// longHead is a head with more room for its id.
type longHead[Room any] struct {
	head Head
	_    Room
}

// NewHead returns an empty head for an id of at most [commit.MaxName] bytes.
func NewHead[ID string | []byte](id ID) *Head {
	var h *Head
	switch more := len(id) - shortID; { // these fill the allocator's size classes
	case more <= 0:
		h = new(Head)
	case more <= 16:
		h = &new(longHead[[16]byte]).head
	case more <= 32:
		h = &new(longHead[[32]byte]).head
	case more <= 64:
		h = &new(longHead[[64]byte]).head
	case more <= 160:
		h = &new(longHead[[160]byte]).head
	default:
		h = &new(longHead[[commit.MaxName - shortID]byte]).head
	}
	h.layout = Layout(copy(unsafe.Slice(&h.id[0], min(len(id), commit.MaxName)), id))
	return h
}

// ID returns the record's id. The string keeps the head, and so its content, in
// memory.
func (h *Head) ID() string { return unsafe.String(&h.id[0], h.layout.idLen()) }

// is reports whether the head has an id. It compares a word at a time, since
// for ids this short the call in == costs more than the comparing.
func (h *Head) is(id string) bool {
	if len(id) != h.layout.idLen() {
		return false
	}
	if len(id) < word {
		return h.ID() == id
	}
	own, other := unsafe.Pointer(&h.id), unsafe.Pointer(unsafe.StringData(id))
	for at := len(id) - word; at > 0; at -= word {
		if *(*[word]byte)(unsafe.Add(own, at)) != *(*[word]byte)(unsafe.Add(other, at)) {
			return false
		}
	}
	return *(*[word]byte)(own) == *(*[word]byte)(other)
}
