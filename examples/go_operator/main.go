// An ordinary controller-runtime operator: each Site gets a Deployment, and a Service while it is exposed.
// Nothing here knows about kube-rewind.
package main

import (
	"flag"
	"log"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

const defaultPort = 8080

func main() {
	port := flag.Int("port", defaultPort, "the port on which the web servers listen")
	certificates := flag.String("webhook-certs", "", "serve the webhooks, with the tls.crt and tls.key in this folder")
	flag.Parse()
	ctrl.SetLogger(zap.New())

	manager, err := newManager(ctrl.GetConfigOrDie(), int32(*port), webhook.Options{CertDir: *certificates})
	if err == nil {
		err = manager.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func newManager(config *rest.Config, port int32, webhooks webhook.Options) (ctrl.Manager, error) {
	kinds := runtime.NewScheme()
	if err := scheme.AddToScheme(kinds); err != nil {
		return nil, err
	}
	addSites(kinds)
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:        kinds,
		Metrics:       metrics.Options{BindAddress: "0"},
		WebhookServer: webhook.NewServer(webhooks),
	})
	if err != nil {
		return nil, err
	}
	if webhooks.CertDir != "" {
		if err := addWebhooks(manager); err != nil {
			return nil, err
		}
	}
	return manager, addController(manager, port)
}
