package externalgrpc

// Texts of the stock autoscaler's that are part of the protocol, though its messages do not name them.
const (
	// MadeUpAnnotation is on a node that stands for an instance with no Node, and so is deleted undrained.
	MadeUpAnnotation = "k8s.io/cluster-autoscaler/fake-node-reason"
	// Unregistered and CreateError are that annotation's values.
	Unregistered = "unregistered"
	CreateError  = "create-error"

	// TemplateNamePrefix begins the name of a template node, which goes on GROUP-NUMBER.
	TemplateNamePrefix = "template-node-for-"
)
