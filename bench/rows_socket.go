package main

import (
	"os/exec"
	"slices"
)

func init() {
	register(func(w *workloads) []row { return []row{{w.memory40k, "socket", reading, socketGet}} })
}

const pipelineDepth = 128

func socketGet(t *trial) {
	redis := t.redis(t.graph())
	_, conn := t.served(t.graph())
	here := newRESPClient(conn)
	t.sameContent(ours, here.content)
	t.sameContent("Redis", redis.content)

	alone := func(name string, c *respClient) side {
		next := cycle(slices.Collect(slices.Chunk(t.probes(), 1)))
		return side{name, func() float64 { return latency(t.scaled(2000, 100), func(int) { sink += c.getAll(next()) }) }}
	}
	pipelined := func(name string, c *respClient) side {
		next := cycle(slices.Collect(slices.Chunk(t.probes(), pipelineDepth)))
		return side{name, func() float64 { return mean(t.scaled(400, 20), func(int) { sink += c.getAll(next()) }) / pipelineDepth }}
	}
	f := t.race(readRounds, alone("p50", here), alone("Redis", redis), pipelined("pipelined", here), pipelined("Redis", redis))
	asRates(f[2:]...)
	t.within(f[0], f[1], 1.2)
	t.faster(f[2], f[3], 1)
}

// redis starts a server that listens on no port and saves nothing.
func (t *trial) redis(g *graph) *respClient {
	require("redis-server", "redis-server")
	path := t.socketPath()
	t.start(exec.Command("redis-server", "--port", "0", "--unixsocket", path, "--save", "", "--dir", t.tempDir()))
	c := newRESPClient(t.dial(path))
	for part := range slices.Chunk(g.records, 1000) {
		for _, r := range part {
			c.queue("SET", r.id, r.content)
		}
		c.flush()
		for range part {
			agree("Redis's reply to SET", string(c.reply()), "OK")
		}
	}
	return c
}
