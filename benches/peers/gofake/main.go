// Times controller-runtime's fake client on the Deployment that is given as JSON, and prints the median of each
// write in microseconds, as JSON.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	applyappsv1 "k8s.io/client-go/applyconfigurations/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

const runs = 500

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func sample[T any]() *T {
	object := new(T)
	check(json.Unmarshal([]byte(os.Args[1]), object))
	return object
}

func deployment(number int) *appsv1.Deployment {
	object := sample[appsv1.Deployment]()
	object.Namespace, object.Name = "default", fmt.Sprintf("web-%d", number)
	return object
}

func configuration(replicas int) *applyappsv1.DeploymentApplyConfiguration {
	object := sample[applyappsv1.DeploymentApplyConfiguration]().WithNamespace("default")
	object.Spec.WithReplicas(int32(replicas))
	return object
}

// median times only the calls that prepare returns, on a client that holds one Deployment.
func median(prepare func(api client.Client, run int) func() error) float64 {
	api := fake.NewClientBuilder().WithStatusSubresource(&appsv1.Deployment{}).Build()
	check(api.Apply(context.Background(), configuration(1), client.FieldOwner("bench")))
	times := make([]time.Duration, runs)
	for run := range times {
		call := prepare(api, run)
		began := time.Now()
		check(call())
		times[run] = time.Since(began)
	}
	slices.Sort(times)
	return float64(times[runs/2]) / float64(time.Microsecond)
}

func main() {
	ctx := context.Background()
	count := func(part string, run int) client.Patch {
		return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{%q:{"replicas":%d}}`, part, run+2))
	}
	apply := func(step int) float64 {
		return median(func(api client.Client, run int) func() error {
			object := configuration(1 + step*(run+1))
			return func() error { return api.Apply(ctx, object, client.FieldOwner("bench")) }
		})
	}
	check(json.NewEncoder(os.Stdout).Encode(map[string]float64{
		"create": median(func(api client.Client, run int) func() error {
			object := deployment(run + 1)
			return func() error { return api.Create(ctx, object) }
		}),
		"replace": median(func(api client.Client, _ int) func() error {
			object := deployment(0)
			check(api.Get(ctx, client.ObjectKeyFromObject(object), object))
			*object.Spec.Replicas++
			return func() error { return api.Update(ctx, object) }
		}),
		"merge patch": median(func(api client.Client, run int) func() error {
			object := deployment(0)
			return func() error { return api.Patch(ctx, object, count("spec", run)) }
		}),
		"status patch": median(func(api client.Client, run int) func() error {
			object := deployment(0)
			return func() error { return api.Status().Patch(ctx, object, count("status", run)) }
		}),
		"apply, changing": apply(1),
		"apply, no-op":    apply(0),
	}))
}
