package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/outrigger-autoscaler/outrigger/cmd/internal/yamlfile"
	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

// manifest is an object, or a List of them.
type manifest struct {
	APIVersion string         `yaml:"apiVersion"`
	Kind       string         `yaml:"kind"`
	Metadata   metadata       `yaml:"metadata"`
	Spec       yamlfile.Raw   `yaml:"spec"`
	Status     yamlfile.Raw   `yaml:"status"`
	Items      []yamlfile.Raw `yaml:"items"`
}

// metadata names all that a server sets, so that a misspelt namespace is still an error.
type metadata struct {
	Name      string `yaml:"name"`
	Namespace string `yaml:"namespace"`

	Annotations                yamlfile.Raw `yaml:"annotations"`
	ClusterName                yamlfile.Raw `yaml:"clusterName"`
	Continue                   yamlfile.Raw `yaml:"continue"`
	CreationTimestamp          yamlfile.Raw `yaml:"creationTimestamp"`
	DeletionGracePeriodSeconds yamlfile.Raw `yaml:"deletionGracePeriodSeconds"`
	DeletionTimestamp          yamlfile.Raw `yaml:"deletionTimestamp"`
	Finalizers                 yamlfile.Raw `yaml:"finalizers"`
	GenerateName               yamlfile.Raw `yaml:"generateName"`
	Generation                 yamlfile.Raw `yaml:"generation"`
	Labels                     yamlfile.Raw `yaml:"labels"`
	ManagedFields              yamlfile.Raw `yaml:"managedFields"`
	OwnerReferences            yamlfile.Raw `yaml:"ownerReferences"`
	ResourceVersion            yamlfile.Raw `yaml:"resourceVersion"`
	SelfLink                   yamlfile.Raw `yaml:"selfLink"`
	UID                        yamlfile.Raw `yaml:"uid"`
}

func (m *manifest) isList() bool { return strings.HasSuffix(strings.ToLower(m.Kind), "list") }

func (m *manifest) Validate() error {
	group, version, _ := strings.Cut(strings.ToLower(m.APIVersion), "/")
	switch versions := objectVersions[strings.ToLower(m.Kind)]; {
	case m.isList() && m.Spec.Given():
		return errors.New("spec: a List has only items")
	case m.isList():
	case versions == nil:
		return fmt.Errorf("kind: must be ClusterAutoscaler, MachineAutoscaler or List, not %.40q", m.Kind)
	case group != objectGroup || !slices.Contains(versions, version):
		return fmt.Errorf("apiVersion: must be %s/%s for a %s, not %.60q", objectGroup, strings.Join(versions, " or "), m.Kind, m.APIVersion)
	case m.Metadata.Name == "":
		return errors.New("metadata.name: a name is required")
	case m.Items != nil:
		return errors.New("items: only a List has them")
	}
	return nil
}

func decodeObjects(documents []yamlfile.Raw) (settings.Objects, error) {
	objects := settings.Objects{ClusterAutoscalers: map[string]settings.ClusterAutoscaler{}, MachineAutoscalers: map[settings.Name]settings.MachineAutoscaler{}}
	return objects, addObjects(objects, documents, false)
}

func addObjects(objects settings.Objects, documents []yamlfile.Raw, inList bool) error {
	for _, document := range documents {
		var m manifest
		err := yamlfile.DecodeRaw(document, &m)
		switch {
		case err != nil:
		case m.isList() && inList:
			err = errors.New("items: a List may not hold another")
		case m.isList():
			err = addObjects(objects, m.Items, true)
		case strings.EqualFold(m.Kind, "ClusterAutoscaler"):
			err = addSpec(objects.ClusterAutoscalers, m.Metadata.Name, &m)
		default:
			err = addSpec(objects.MachineAutoscalers, settings.NewName(m.Metadata.Namespace, m.Metadata.Name), &m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func addSpec[N comparable, S any](specs map[N]S, name N, m *manifest) error {
	if _, repeated := specs[name]; repeated {
		return fmt.Errorf("%s %v is given twice", m.Kind, name)
	}
	var spec S
	if err := yamlfile.DecodeRaw(m.Spec, &spec); err != nil {
		return fmt.Errorf("%s %v: %w", m.Kind, name, err)
	}
	specs[name] = spec
	return nil
}
