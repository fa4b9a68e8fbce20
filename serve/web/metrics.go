package web

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/premise/premise"
)

// serveMetrics reads the store afresh for each scrape, as the token's holder.
func serveMetrics(w http.ResponseWriter, r *http.Request, store *premise.Store) error {
	stats, err := store.Stats(r.Context())
	if err != nil {
		return err
	}
	mesh, err := store.MeshStatus(r.Context())
	if err != nil {
		return err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
			samples(out).ofStats(stats)
			samples(out).ofActivity(store.Activity())
			samples(out).ofMesh(mesh)
		}),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	return nil
}

type samples chan<- prometheus.Metric

func (s samples) ofStats(stats premise.Stats) {
	for state, count := range stats.Records {
		s.gauge(describe("records", "Records in each state.", "state"), float64(count), string(state))
	}
	s.counter(describe("audit_events_total", "Events in the audit trail."), float64(stats.AuditSeq))
	s.gauge(describe("audit_lag_events", "Events that the history has yet to consume."), float64(stats.AuditSeq-min(stats.ConsumedSeq, stats.AuditSeq)))
	s.counter(describe("bulk_revocations_total", "Confirmed bulk revocations."), float64(stats.BulkRevocations))
	s.gauge(describe("effects_unresolved", "Effects that are indeterminate or quarantined."), float64(stats.Effects.Unresolved))
	s.gauge(describe("effects_in_flight", "Effects that hold a lease."), float64(stats.Effects.InFlight))
	s.gauge(describe("waiting_versions", "Versions from other engines that lack a premise or their text."), float64(stats.Waiting))
	s.flag(describe("resolving", "1 while reads trust the resolver, by choice or because the index is in doubt."), stats.Placement == premise.Resolve)
	s.flag(describe("writable", "0 if a failure has stopped writes until the store is reopened."), stats.Failure == "")
	if archive := stats.Archive; archive != nil {
		s.gauge(describe("archive_lag_events", "Events that the archive lacks."), float64(stats.AuditSeq-min(archive.Seq, stats.AuditSeq)))
	}
}

func (s samples) ofActivity(activity premise.Activity) {
	s.histogram(describe("cascade_size_records", "Records that each cascade made stale."), activity.CascadeSizes)
	s.histogram(describe("fsync_duration_seconds", "Time that each fsync of the log took."), activity.SyncTimes)
}

func (s samples) ofMesh(mesh premise.MeshStatus) {
	if !mesh.Joined {
		return
	}
	s.flag(describe("mesh_connected", "1 while the store is replicating and has the broker."), mesh.Connected)
	s.gauge(describe("mesh_unpublished_events", "Events that have yet to be published."), float64(mesh.Unpublished))
	for _, peer := range mesh.Peers {
		if peer.Lag != nil && peer.Ahead != nil {
			s.gauge(describe("peer_lag_events", "Events here that a peer lacks.", "peer"), float64(*peer.Lag), peer.Engine)
			s.gauge(describe("peer_ahead_events", "Events of a peer's that are not here.", "peer"), float64(*peer.Ahead), peer.Engine)
			s.gauge(describe("peer_last_heard_timestamp_seconds", "When a peer's last heartbeat came.", "peer"), float64(peer.LastHeard.Unix()), peer.Engine)
		}
	}
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("premise_"+name, help, labels, nil)
}

func (s samples) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (s samples) counter(desc *prometheus.Desc, value float64) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, value)
}

func (s samples) flag(desc *prometheus.Desc, on bool) {
	s.gauge(desc, map[bool]float64{true: 1}[on])
}

func (s samples) histogram(desc *prometheus.Desc, h premise.Histogram) {
	s <- prometheus.MustNewConstHistogram(desc, h.Count, h.Sum, h.AtMost)
}
