package testbed

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// A Span is one that a [Collector] has received. IDs are in hex.
type Span struct {
	Name, Trace, ID, Parent string
	Service, Instance       string
}

// A Collector receives OTLP over HTTP.
type Collector struct {
	URL string
	// Raw holds the body of every request, in which strings are legible.
	Raw Log

	mu      sync.Mutex
	spans   []Span
	metrics map[string]bool
}

// NewCollector starts a collector.
func NewCollector(t testing.TB) *Collector {
	c := &Collector{metrics: map[string]bool{}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(io.TeeReader(r.Body, &c.Raw))
		if err != nil {
			return // the sender was killed
		}
		receive := c.receiveSpans
		if r.URL.Path == "/v1/metrics" {
			receive = c.receiveMetrics
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if err := receive(body); err != nil {
			t.Errorf("%s: %v", r.URL.Path, err)
		}
	}))
	t.Cleanup(server.Close)
	c.URL = server.URL
	return c
}

func (c *Collector) receiveSpans(body []byte) error {
	var data tracepb.TracesData
	err := proto.Unmarshal(body, &data)
	for _, r := range data.GetResourceSpans() {
		resource := map[string]string{}
		for _, a := range r.GetResource().GetAttributes() {
			resource[a.GetKey()] = a.GetValue().GetStringValue()
		}
		for _, scope := range r.GetScopeSpans() {
			for _, s := range scope.GetSpans() {
				c.spans = append(c.spans, Span{
					s.GetName(), hex.EncodeToString(s.GetTraceId()), hex.EncodeToString(s.GetSpanId()), hex.EncodeToString(s.GetParentSpanId()),
					resource["service.name"], resource["service.instance.id"],
				})
			}
		}
	}
	return err
}

func (c *Collector) receiveMetrics(body []byte) error {
	var data metricspb.MetricsData
	err := proto.Unmarshal(body, &data)
	for _, r := range data.GetResourceMetrics() {
		for _, scope := range r.GetScopeMetrics() {
			for _, m := range scope.GetMetrics() {
				c.metrics[m.GetName()] = true
			}
		}
	}
	return err
}

// Spans returns the spans received so far.
func (c *Collector) Spans() []Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.spans)
}

// Missing returns those of the named metrics that have not been received.
func (c *Collector) Missing(metrics ...string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(metrics, func(name string) bool { return c.metrics[name] })
}
