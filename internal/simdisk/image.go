package simdisk

import (
	"maps"
	"math/rand/v2"
	"slices"
)

// node is a file or a directory, which may have several names or none.
type node struct {
	isDir bool
	// Contents are never changed in place, so images share them.
	synced, content      []byte
	syncedNames, entries map[string]*node
	// dropped is set from a failed sync until the next write. Linux may count
	// the pages as clean, and then no later sync writes them.
	dropped bool
}

// Image is a disk at one moment: what a process would read, and what has been
// synced. The zero value is an empty disk.
type Image struct{ root *node }

// clone copies n and all below it, keeping hard links.
func (n *node) clone(copies map[*node]*node) *node {
	if copies[n] == nil {
		c := *n
		copies[n] = &c
		c.syncedNames, c.entries = cloneAll(n.syncedNames, copies), cloneAll(n.entries, copies)
	}
	return copies[n]
}

func cloneAll(entries map[string]*node, copies map[*node]*node) map[string]*node {
	entries = maps.Clone(entries)
	for name, n := range entries {
		entries[name] = n.clone(copies)
	}
	return entries
}

// AfterPowerLoss keeps what was synced, and a random share of what was not: at
// times none of it, at times all. Changes to a directory survive in any order,
// but a rename is atomic.
func (img Image) AfterPowerLoss(random *rand.Rand) Image {
	if img.root == nil {
		return img
	}
	loss := powerLoss{
		random: random, survivors: map[*node]*node{},
		luck:   []float64{0, 0.5, 0.5, 0.8, 0.8, 1}[random.IntN(6)],
		sector: []int{32, 512, 4096}[random.IntN(3)],
	}
	return Image{loss.survivor(img.root)}
}

type powerLoss struct {
	random    *rand.Rand
	luck      float64 // the chance that an unsynced change survives
	sector    int
	survivors map[*node]*node
}

func (p powerLoss) spares() bool { return p.random.Float64() < p.luck }

func (p powerLoss) survivor(n *node) *node {
	if p.survivors[n] == nil {
		content, entries := p.tear(n.synced, n.content), p.entries(n)
		p.survivors[n] = &node{isDir: n.isDir, synced: content, content: content, syncedNames: entries, entries: entries}
	}
	return p.survivors[n]
}

func (p powerLoss) entries(dir *node) map[string]*node {
	names := slices.AppendSeq(slices.Collect(maps.Keys(dir.entries)), maps.Keys(dir.syncedNames))
	slices.Sort(names)
	kept, spared := map[string]*node{}, map[*node]bool{}
	for _, name := range slices.Compact(names) {
		n, moved := dir.syncedNames[name], dir.entries[name]
		if moved == nil {
			moved = n
		}
		if _, decided := spared[moved]; !decided { // once for both ends of a rename
			spared[moved] = p.spares()
		}
		if spared[moved] {
			n = dir.entries[name]
		}
		if n != nil {
			kept[name] = p.survivor(n)
		}
	}
	return kept
}

// tear gives a file a size between its two sizes, and sectors from both contents.
func (p powerLoss) tear(synced, content []byte) []byte {
	if slices.Equal(synced, content) {
		return synced
	}
	size := len(synced)
	if p.spares() {
		if size = len(content); !p.spares() {
			size = min(len(synced), size) + p.random.IntN(max(len(synced)-size, size-len(synced))+1)
		}
	}
	torn := make([]byte, size)
	copy(torn, synced)
	for at := 0; at < min(size, len(content)); at += p.sector {
		if p.spares() {
			copy(torn[at:], content[at:min(at+p.sector, len(content))])
		}
	}
	return torn
}
