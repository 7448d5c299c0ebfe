package machineset

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// These types have the fields that are used, of every version of both APIs.
// None is changed after it has been trimmed, so a shallow copy is as good as a deep one.

type object[T any] interface {
	*T
	runtime.Object
	metav1.Object
	trim()
}

type header struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
}

// trimmed drops what is not used. Without its resourceVersion, an object compares equal unless something of use changed.
func trimmed[T any, P object[T]](o P) P {
	o.SetManagedFields(nil)
	o.SetFinalizers(nil)
	o.SetResourceVersion("")
	delete(o.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	o.trim()
	return o
}

func (h *header) trim() {}

// controller is empty for an orphan.
func (h *header) controller() types.UID {
	if owner := metav1.GetControllerOfNoCopy(h); owner != nil {
		return owner.UID
	}
	return ""
}

func (h *header) annotated(key string) bool {
	_, has := h.Annotations[key]
	return has
}

type list[T any] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []T `json:"items"`
}

func (l *list[T]) DeepCopyObject() runtime.Object { return new(*l) }

type labelled struct {
	Labels map[string]string `json:"labels"`
}

type reference struct {
	APIVersion string `json:"apiVersion"`
	APIGroup   string `json:"apiGroup"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

// set is a MachineSet or a MachineDeployment.
type set struct {
	header
	Spec struct {
		Replicas         *int                 `json:"replicas"`
		Selector         metav1.LabelSelector `json:"selector"`
		ClusterName      string               `json:"clusterName"`
		Paused           bool                 `json:"paused"`
		AuthoritativeAPI string               `json:"authoritativeAPI"`
		Template         struct {
			Metadata labelled `json:"metadata"`
			Spec     struct {
				Metadata          labelled       `json:"metadata"`
				Taints            []corev1.Taint `json:"taints"`
				ProviderSpec      providerSpec   `json:"providerSpec"`
				InfrastructureRef reference      `json:"infrastructureRef"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64  `json:"observedGeneration"`
		AuthoritativeAPI   string `json:"authoritativeAPI"`
		conditioned
		// V1Beta2 is where Cluster API's v1beta1 has the newer conditions.
		V1Beta2 conditioned `json:"v1beta2"`
	} `json:"status"`
}

type conditioned struct {
	Conditions []condition `json:"conditions"`
}

type condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Message string `json:"message"`
}

// pausedBy is the condition that the set's controller is paused, or nil.
func (s *set) pausedBy() *condition {
	for _, c := range slices.Concat(s.Status.Conditions, s.Status.V1Beta2.Conditions) {
		if c.Type == "Paused" && c.Status == string(metav1.ConditionTrue) {
			return &c
		}
	}
	return nil
}

func (s *set) trim() {
	paused := s.pausedBy()
	if s.Status.Conditions, s.Status.V1Beta2.Conditions = nil, nil; paused != nil {
		s.Status.Conditions = []condition{*paused}
	}
}

func (s *set) DeepCopyObject() runtime.Object { return new(*s) }

func (s *set) id() string { return s.Namespace + "/" + s.Name }

func (s *set) replicas() int { return ptr.Deref(s.Spec.Replicas, 1) }

type terminalFailure struct {
	FailureReason  string `json:"failureReason"`
	FailureMessage string `json:"failureMessage"`
}

type machine struct {
	header
	Spec struct {
		ProviderID   string `json:"providerID"`
		ProviderSpec struct {
			Value sizing `json:"value"`
		} `json:"providerSpec"`
	} `json:"spec"`
	Status struct {
		Phase   string `json:"phase"`
		NodeRef struct {
			Name string `json:"name"`
		} `json:"nodeRef"`
		// OpenShift's controller counts these as set even when they are empty.
		ErrorReason  *string `json:"errorReason"`
		ErrorMessage *string `json:"errorMessage"`
		terminalFailure
		Deprecated struct {
			V1Beta1 terminalFailure `json:"v1beta1"`
		} `json:"deprecated"`
	} `json:"status"`
}

func (m *machine) DeepCopyObject() runtime.Object { return new(*m) }

func (m *machine) trim() {
	maps.DeleteFunc(m.Annotations, func(key, _ string) bool { return key != markedKey && !openShift.isMark(key) && !clusterAPI.isMark(key) })
	if len(m.Annotations) == 0 {
		m.Annotations = nil
	}
}

// autoscaler is a MachineAutoscaler.
type autoscaler struct {
	header
	Spec struct {
		MinReplicas    int       `json:"minReplicas"`
		MaxReplicas    int       `json:"maxReplicas"`
		ScaleTargetRef reference `json:"scaleTargetRef"`
	} `json:"spec"`
}

func (a *autoscaler) DeepCopyObject() runtime.Object { return new(*a) }

// host is a BareMetalHost.
type host struct {
	header
	Spec struct {
		ConsumerRef reference `json:"consumerRef"`
	} `json:"spec"`
	Status struct {
		Hardware struct {
			CPU struct {
				Count int64  `json:"count"`
				Arch  string `json:"arch"`
			} `json:"cpu"`
			RAMMebibytes int64 `json:"ramMebibytes"`
		} `json:"hardware"`
	} `json:"status"`
}

func (h *host) DeepCopyObject() runtime.Object { return new(*h) }

func (h *host) trim() { h.Annotations = nil }

// infraTemplate is any Cluster API provider's machine template.
type infraTemplate struct {
	header
	Status struct {
		// Each amount is parsed when it is used, so that a bad one does not fail the listing.
		Capacity map[corev1.ResourceName]json.RawMessage `json:"capacity"`
		NodeInfo struct {
			Architecture    string `json:"architecture"`
			OperatingSystem string `json:"operatingSystem"`
		} `json:"nodeInfo"`
	} `json:"status"`
}

func (t *infraTemplate) DeepCopyObject() runtime.Object { return new(*t) }
