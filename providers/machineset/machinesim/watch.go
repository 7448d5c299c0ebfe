package machinesim

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/outrigger-autoscaler/outrigger/internal/pause"
)

// historySize is how many changes a watch may fall behind before it has to list again.
const historySize = 2000

type event struct {
	Type   watch.EventType `json:"type"`
	Object json.RawMessage `json:"object"`
	at     key
	when   time.Time
}

func (s *Sim) publish(at key, change watch.EventType, object json.RawMessage) {
	s.history = append(s.history[max(len(s.history)+1-historySize, 0):], event{change, object, at, time.Now()})
	s.wakeWatches()
}

func (s *Sim) wakeWatches() {
	close(s.news)
	s.news = make(chan struct{})
}

func (s *Sim) watch(c *Call, kind Kind) *http.Response {
	query := c.request.URL.Query()
	since, _ := strconv.Atoi(query.Get("resourceVersion"))
	var initial []event
	if streamsList := query.Get("sendInitialEvents") == "true"; streamsList || query.Get("resourceVersion") == "" {
		since = s.version
		for _, object := range s.selected(kind, c.Namespace, labels.Everything()) {
			initial = append(initial, event{Type: watch.Added, Object: object})
		}
		if streamsList {
			initial = append(initial, event{Type: watch.Bookmark, Object: encode(metav1.PartialObjectMetadata{
				TypeMeta:   metav1.TypeMeta{APIVersion: kind.apiVersion(), Kind: kind.Kind},
				ObjectMeta: metav1.ObjectMeta{ResourceVersion: strconv.Itoa(since), Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}},
			})})
		}
	}
	life, err := time.ParseDuration(query.Get("timeoutSeconds") + "s")
	if err != nil {
		life = time.Hour
	}
	body, sink := io.Pipe()
	w := &watcher{sim: s, call: c, kind: kind, since: since, sink: sink, end: time.After(life)}
	go func() {
		defer sink.Close()
		for open := w.send(initial, 0); open; open = w.follow() {
		}
	}()
	return respond(http.StatusOK, body)
}

type watcher struct {
	sim   *Sim
	call  *Call
	kind  Kind
	since int
	sink  io.Writer
	end   <-chan time.Time
}

// follow sends what is new and waits for more. It reports whether the watch is still open.
func (w *watcher) follow() bool {
	s := w.sim
	s.mu.Lock()
	unseen, history, news := s.version-w.since, s.history, s.news
	w.since = s.version
	cut, lag := w.call.underTest && s.outage, time.Duration(0)
	if w.call.underTest {
		lag = s.watchLag[w.call.Resource]
	}
	s.mu.Unlock()
	if cut {
		return false
	}
	if unseen > len(history) {
		status := apierrors.NewResourceExpired("too old resource version").Status()
		status.APIVersion, status.Kind = "v1", "Status"
		w.send([]event{{Type: watch.Error, Object: encode(status)}}, 0)
		return false
	}
	var due []event
	for _, e := range history[len(history)-unseen:] {
		if e.at.within(w.kind, w.call.Namespace) {
			due = append(due, e)
		}
	}
	if !w.send(due, lag) {
		return false
	}
	select {
	case <-news:
		return true
	case <-w.end:
	case <-w.call.request.Context().Done():
	}
	return false
}

func (w *watcher) send(events []event, lag time.Duration) bool {
	for _, e := range events {
		if lag > 0 && !pause.For(w.call.request.Context(), time.Until(e.when.Add(lag))) {
			return false
		}
		if json.NewEncoder(w.sink).Encode(e) != nil {
			return false
		}
	}
	return true
}
