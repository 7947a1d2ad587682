package main

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Site is a web server that should be running.
type Site struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              SiteSpec   `json:"spec"`
	Status            SiteStatus `json:"status,omitzero"`
}

// SiteSpec is what the user asks for.
type SiteSpec struct {
	Image   string `json:"image"`
	Exposed bool   `json:"exposed,omitempty"`
}

// SiteStatus is what the operator has done about it.
type SiteStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// SiteList is the answer to a list of Sites.
type SiteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Site `json:"items"`
}

func (site *Site) clone() *Site {
	clone := *site
	site.ObjectMeta.DeepCopyInto(&clone.ObjectMeta)
	clone.Status.Conditions = slices.Clone(site.Status.Conditions)
	return &clone
}

// DeepCopyObject implements runtime.Object.
func (site *Site) DeepCopyObject() runtime.Object {
	return site.clone()
}

// DeepCopyObject implements runtime.Object.
func (list *SiteList) DeepCopyObject() runtime.Object {
	clone := &SiteList{TypeMeta: list.TypeMeta, ListMeta: *list.ListMeta.DeepCopy()}
	for _, site := range list.Items {
		clone.Items = append(clone.Items, *site.clone())
	}
	return clone
}

func addSites(kinds *runtime.Scheme) {
	version := schema.GroupVersion{Group: "example.com", Version: "v1"}
	kinds.AddKnownTypes(version, &Site{}, &SiteList{})
	metav1.AddToGroupVersion(kinds, version)
}
