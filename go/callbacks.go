package rewind

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Moment is the cluster just after one change. It can be read only while its invariant is checked.
type Moment struct {
	session *session
}

// Invariant must hold after every change from now on, and whenever the cluster is quiet, or else
// Settle fails with the change that broke it. It is checked before that change is answered, so it
// can also look at state outside the cluster, such as a mock cloud.
//
// No request is answered meanwhile, so holds must read the cluster through now, and use no client.
func (c *Cluster) Invariant(name string, holds func(now *Moment) bool) {
	c.t.Helper()
	c.addCallback("invariant", name, func() (result any, err error) {
		defer func() {
			// The server can only say that it does not hold.
			if panicked := recover(); panicked != nil {
				c.t.Error(fmt.Sprintf("the invariant %q could not be checked: %v", name, panicked))
				result = false
			}
		}()
		return holds(&Moment{c.session}), nil
	})
}

// Expose has a [Sweep] compare state outside the cluster too, such as a mock cloud's, at each Settle
// of each run. What read returns is compared as JSON.
func (c *Cluster) Expose(name string, read func() any) {
	c.t.Helper()
	c.addCallback("expose", name, func() (any, error) { return read(), nil })
}

func (c *Cluster) addCallback(kind, name string, callback func() (any, error)) {
	c.t.Helper()
	s := c.session
	id := s.lastID.Add(1)
	s.locked(func() { s.callbacks[id] = callback })
	c.must(s.await(s.start(id, c.call(kind, object{"name": name}), nil), nil))
}

// callBack runs in the server's turn, with the lock held. The callback has a goroutine of its own,
// so that the turn goes on however that ends.
func (s *session) callBack(callback func() (any, error)) {
	var body []byte
	err := errors.New("it ended its goroutine")
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if panicked := recover(); panicked != nil {
				err = fmt.Errorf("it panicked: %v", panicked)
			}
		}()
		var result any
		if result, err = callback(); err == nil {
			body, err = json.Marshal(result)
		}
	}()
	<-done
	s.connection.write(message{Call: object{"return": object{"error": textOf(err)}}, body: body})
}

// Get decodes an object into a pointer such as &appsv1.Deployment{}, and returns whether it exists.
// The kind is spelt as for kubectl.
func (m *Moment) Get(kind, namespace, name string, into any) bool {
	return m.read(object{"kind": kind, "namespace": namespace, "name": name}, into)
}

// List decodes the objects of a namespace, or with "" of all, into a pointer such as
// &corev1.PodList{}.
func (m *Moment) List(kind, namespace string, into any) {
	m.read(object{"kind": kind, "namespace": namespace}, into)
}

func (m *Moment) read(what object, into any) bool {
	m.session.connection.write(message{Call: object{"read": what}})
	answer, err := m.session.connection.read()
	if err == nil {
		err = answer.decode(into)
	}
	if err != nil {
		panic(err)
	}
	return string(answer.body) != "null"
}
