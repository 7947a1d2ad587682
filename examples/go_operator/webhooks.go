package main

import (
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// tags gives an image without a tag the stable one, and refuses the latest.
type tags struct{}

func addWebhooks(manager ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(manager).For(&Site{}).WithDefaulter(tags{}).WithValidator(tags{}).Complete()
}

func (tags) Default(_ context.Context, object runtime.Object) error {
	if spec := &object.(*Site).Spec; !strings.Contains(spec.Image, ":") {
		spec.Image += ":stable"
	}
	return nil
}

func (tags) ValidateCreate(_ context.Context, object runtime.Object) (admission.Warnings, error) {
	if strings.HasSuffix(object.(*Site).Spec.Image, ":latest") {
		return nil, errors.New("the latest tag moves; name a release")
	}
	return nil, nil
}

func (t tags) ValidateUpdate(ctx context.Context, _, object runtime.Object) (admission.Warnings, error) {
	return t.ValidateCreate(ctx, object)
}

func (tags) ValidateDelete(context.Context, runtime.Object) (admission.Warnings, error) {
	return nil, nil
}
