package search

import (
	"runtime"
	"sync"
)

const (
	docsPerWorker = 8192 // bounds a round, and so the occurrences held in memory
	minWorkerDocs = 128  // fewer are not worth a goroutine

	// shardCount splits the terms finely enough that one shard's postings stay in the processor's cache.
	shardCount = 64
)

// indexText gives docs the next slots in lengths and the postings. In each round the workers
// first share out the documents, to tokenise them, and then the terms, to extend their postings.
func (x *Index) indexText(docs []Doc) {
	workers := max(1, min(runtime.GOMAXPROCS(0), len(docs)/minWorkerDocs))
	tokenizers := make([]*tokenizer, workers)
	for i := range tokenizers {
		tokenizers[i] = x.tokenizers.Get().(*tokenizer)
		defer x.tokenizers.Put(tokenizers[i])
	}
	for len(docs) > 0 {
		round := docs[:min(len(docs), workers*docsPerWorker)]
		docs = docs[len(round):]
		first := len(x.lengths)
		x.lengths = append(reserve(x.lengths, len(round)+len(docs)), make([]uint32, len(round))...)

		inParallel(workers, func(worker int) {
			t := tokenizers[worker]
			t.reset(len(round))
			for i := worker * len(round) / workers; i < (worker+1)*len(round)/workers; i++ {
				x.lengths[first+i] = t.tokenize(uint32(first+i), round[i].Text)
			}
		})
		inParallel(workers, func(worker int) {
			terms, lengths := x.vocabulary.terms, x.lengths
			for shard := worker; shard < shardCount; shard += workers {
				for _, t := range tokenizers {
					for _, o := range t.shards[shard] {
						terms[o.term].add(o.slot, o.count, lengths)
					}
				}
			}
		})
	}
}

func inParallel(n int, work func(i int)) {
	var wg sync.WaitGroup
	for i := 1; i < n; i++ {
		wg.Go(func() { work(i) })
	}
	work(0)
	wg.Wait()
}
