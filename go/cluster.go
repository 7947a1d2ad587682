package rewind

import (
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// Revision counts a cluster's changes. It is the resourceVersion of the object that changed.
type Revision uint64

// Cluster is a fake Kubernetes cluster that remembers every write. Its methods end the test with
// t.Fatal if they fail.
type Cluster struct {
	*shared
	// serviceAccount is a namespace and a name, or nil for an admin.
	serviceAccount []string
}

// shared is what all handles to one cluster have in common.
type shared struct {
	t             TB
	testGoroutine string
	session       *session
	handle        int
	parent        *Cluster
	webhooks      webhooks
	snapshots     *snapshots
	// hasReturnedError is set once the test has taken a verdict into its own hands.
	hasReturnedError atomic.Bool
}

// newCluster is for the next cluster that the server makes, which numbers them alike.
func newCluster(t TB, s *session, parent *Cluster) *Cluster {
	c := &Cluster{shared: &shared{t: t, testGoroutine: goroutineID(), session: s, parent: parent}}
	c.snapshots = &snapshots{}
	if parent != nil {
		c.snapshots = parent.snapshots
	}
	s.locked(func() {
		c.handle = len(s.clusters)
		s.clusters = append(s.clusters, c)
	})
	return c
}

func (c *Cluster) must(err error) {
	if err == nil {
		return
	}
	if in := c.session.bubble; in != nil && in.abandoned.Load() {
		// The test has failed and returned, so t would panic.
		select {}
	}
	c.t.Helper()
	c.t.Fatal(err)
}

func (c *Cluster) call(name string, arguments any) object {
	return object{"cluster": []any{c.handle, object{name: arguments}}}
}

func (c *Cluster) try(name string, arguments any, result any) error {
	return c.session.ask(c.call(name, arguments), nil, result)
}

// Load seeds YAML or JSON files, and every such file below a folder. A folder with a
// kustomization.yaml stands for the resources that this lists, without its patches. An object keeps
// the status that it comes with, passes no webhook, and gets its namespace created.
func (c *Cluster) Load(paths ...string) {
	c.t.Helper()
	whole := []string{}
	for _, path := range paths {
		whole = append(whole, input(path))
	}
	var files []string
	c.must(c.try("load", object{"paths": whole}, &files))
	for _, file := range files {
		dependOn(file)
	}
}

// LoadYAML is like Load, for the documents of a YAML or JSON text.
func (c *Cluster) LoadYAML(text string) {
	c.t.Helper()
	c.must(c.session.ask(c.call("seed", object{"source": "inline YAML"}), []byte(text), nil))
}

// AddPodRule says what becomes of some pods, which otherwise get ready at once.
func (c *Cluster) AddPodRule(rule PodRule) {
	c.t.Helper()
	c.must(c.try("podRule", rule, nil))
}

func (c *Cluster) identity(actor string) object {
	return object{"actor": actor, "serviceAccount": c.serviceAccount}
}

// Config is for any client. The history credits its writes to actor, which is also their field
// manager unless they name one.
func (c *Cluster) Config(actor string) *rest.Config {
	c.t.Helper()
	sender := &client{cluster: c}
	c.must(c.try("client", c.identity(actor), &sender.handle))
	return sender.config(actor)
}

// AsServiceAccount is the same cluster, whose configs and controllers may do only what the roles of
// this ServiceAccount allow. The account itself need not exist.
func (c *Cluster) AsServiceAccount(namespace, name string) *Cluster {
	return &Cluster{c.shared, []string{namespace, name}}
}

// Settle returns once no controller has reconciled or sent a request for the [Horizon]. That
// outlasts a short backoff; later timers need Advance.
//
// It fails if a controller has ended, keeps failing, or is refused a list or watch, if the writes
// never stop, or if an invariant is broken.
func (c *Cluster) Settle() {
	c.t.Helper()
	c.must(c.TrySettle())
}

// TrySettle is like Settle, and returns the failure.
func (c *Cluster) TrySettle() error {
	err := c.try("settle", object{}, nil)
	c.hasReturnedError.Store(err != nil)
	return err
}

// AllowFailures lets Settle pass although this actor's reconciles keep failing.
func (c *Cluster) AllowFailures(actor string) {
	c.t.Helper()
	c.must(c.try("allowFailures", object{"actor": actor}, nil))
}

// Advance lets this much time pass, with all that falls due on the way.
func (c *Cluster) Advance(duration time.Duration) {
	c.t.Helper()
	c.must(c.try("advance", object{"duration": max(duration, 0)}, nil))
}

// Revision is that of the latest change.
func (c *Cluster) Revision() Revision {
	c.t.Helper()
	var revision Revision
	c.must(c.try("revision", object{}, &revision))
	return revision
}

// At is for clients that read the cluster as it was just after revision. Their writes are refused.
func (c *Cluster) At(revision Revision) *rest.Config {
	c.t.Helper()
	sender := &client{cluster: c}
	c.must(c.try("at", object{"revision": revision}, &sender.handle))
	return sender.config("past")
}

// Fork is an independent cluster that continues from revision, on the same clock. It has this one's
// stand-ins and webhooks, and no other controllers.
func (c *Cluster) Fork(revision Revision) *Cluster {
	c.t.Helper()
	fork := newCluster(c.t, c.session, c)
	fork.serviceAccount = c.serviceAccount
	c.must(c.try("fork", object{"revision": revision}, nil))
	return fork
}

// Save writes the whole history to a recording, for [Replay] and the kube-rewind command.
func (c *Cluster) Save(path string) {
	c.t.Helper()
	c.must(c.try("save", object{"path": absolute(path)}, nil))
}
